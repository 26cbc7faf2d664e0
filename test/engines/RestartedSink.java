import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.util.Collector;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.FlinkSink;
import org.apache.iceberg.flink.sink.IcebergSink;

/**
 * Streams the ids from 0 into a table, and fails once on the way. Prints the first id of each attempt.
 *
 * <p>Arguments: URL TABLE FlinkSink|IcebergSink ROWS ROWS_PER_CHECKPOINT FAILING_ID. System
 * properties configure Flink.
 */
public final class RestartedSink {
  // The MiniCluster runs its tasks in this process, so they all see this map.
  private static final Map<Integer, Long> FIRST_IDS = new ConcurrentSkipListMap<>();

  public static void main(String[] args) throws Exception {
    var settings = new Configuration();
    System.getProperties().forEach((key, value) -> settings.setString((String) key, (String) value));
    var env = StreamExecutionEnvironment.createLocalEnvironment(1, settings);

    // The source waits for a checkpoint after each batch, so some are complete before the failure.
    var ids =
        new DataGeneratorSource<Long>(
            id -> id,
            Long.parseLong(args[3]),
            RateLimiterStrategy.perCheckpoint(Integer.parseInt(args[4])),
            Types.LONG);
    DataStream<RowData> rows =
        env.fromSource(ids, WatermarkStrategy.noWatermarks(), "ids")
            .flatMap(new FailOnce(Long.parseLong(args[5])), InternalTypeInfo.ofFields(new BigIntType()));

    var catalog =
        CatalogLoader.rest("lake", new org.apache.hadoop.conf.Configuration(), Map.of("uri", args[0]));
    var table = TableLoader.fromCatalog(catalog, TableIdentifier.parse(args[1]));
    switch (args[2]) {
      case "FlinkSink" -> FlinkSink.forRowData(rows).tableLoader(table).writeParallelism(2).append();
      case "IcebergSink" -> IcebergSink.forRowData(rows).tableLoader(table).writeParallelism(2).append();
      default -> throw new IllegalArgumentException("no such sink: " + args[2]);
    }
    env.execute();
    System.out.println(FIRST_IDS.values());
  }

  /** Fails after it has passed a row on, so that the sink is always given that row twice. */
  private static final class FailOnce extends RichFlatMapFunction<Long, RowData> {
    private final long failingId;

    FailOnce(long failingId) {
      this.failingId = failingId;
    }

    @Override
    public void flatMap(Long id, Collector<RowData> out) {
      int attempt = getRuntimeContext().getTaskInfo().getAttemptNumber();
      FIRST_IDS.putIfAbsent(attempt, id);
      out.collect(GenericRowData.of(id));
      if (attempt == 0 && id == failingId) {
        throw new IllegalStateException("the forced failure");
      }
    }
  }
}
