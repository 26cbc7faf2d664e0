// In Iceberg's package, to build clients exactly as the kit does.
package org.apache.iceberg.rest;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Java client's own table cache gets 304s, as Tarn's metrics count them. */
class CacheTests {
  private static final Schema SCHEMA =
      new Schema(Types.NestedField.required(1, "id", Types.LongType.get()));
  private static final TableIdentifier TABLE = TableIdentifier.of("cached", "orders");

  @ParameterizedTest
  @ValueSource(strings = {"ALL", "REFS"})
  void unchangedTablesAreNotSentAgain(String snapshots) throws IOException {
    try (RESTCatalog reader = RCKUtils.initCatalogClient(Map.of("snapshot-loading-mode", snapshots));
        RESTCatalog writer = RCKUtils.initCatalogClient()) {
      writer.createNamespace(Namespace.of("cached"));
      var written = writer.createTable(TABLE, SCHEMA);
      long full = loads(200);
      long unchanged = loads(304);

      for (int i = 0; i < 4; i++) {
        assertThat(reader.loadTable(TABLE).properties()).doesNotContainKey("k");
      }
      awaitLoads(full + 1, unchanged + 3);

      written.updateProperties().set("k", "v").commit(); // This refreshes the table, with no tag.
      for (int i = 0; i < 3; i++) {
        assertThat(reader.loadTable(TABLE).properties()).containsEntry("k", "v");
      }
      awaitLoads(full + 3, unchanged + 5);

      writer.dropTable(TABLE, false);
      writer.dropNamespace(Namespace.of("cached"));
    }
  }

  /** Tarn counts a request just after it has answered. */
  private static void awaitLoads(long full, long unchanged) {
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(List.of(loads(200), loads(304))).containsExactly(full, unchanged));
  }

  private static long loads(int status) throws IOException {
    String series =
        "tarn_request_duration_seconds_count{operation=\"load_table\",status=\"" + status + "\"} ";
    try (InputStream page = URI.create(System.getProperty("uri") + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), StandardCharsets.UTF_8)
          .lines()
          .filter(line -> line.startsWith(series))
          .mapToLong(line -> Long.parseLong(line.substring(series.length())))
          .sum();
    }
  }
}
