import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Runs each argument as Flink SQL, and prints the rows of the last. System properties configure Flink. */
public final class RunSql {
  public static void main(String[] statements) throws Exception {
    var settings = new Configuration();
    System.getProperties().forEach((key, value) -> settings.setString((String) key, (String) value));
    var env = StreamTableEnvironment.create(StreamExecutionEnvironment.createLocalEnvironment(1, settings));

    int last = statements.length - 1;
    for (int i = 0; i < last; i++) {
      env.executeSql(statements[i]).await();
    }
    env.executeSql(statements[last]).collect().forEachRemaining(System.out::println);
  }
}
