package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each statement of Nessie's Spark SQL extensions, over each kind of catalog that they take. */
class SparkExtensionTests {
  private static final String URL = System.getProperty("tarn.url");
  private static final String FILES = System.getProperty("tarn.files");
  private static final Map<String, Map<String, String>> CATALOGS =
      Map.of(
          "v1", Map.of("type", "nessie", "uri", URL + "/api/v1", "ref", "main", "warehouse", FILES),
          "v2",
              Map.of(
                  "type", "nessie",
                  "uri", URL + "/api/v2",
                  "client-api-version", "2",
                  "ref", "main",
                  "warehouse", FILES),
          "rest", Map.of("type", "rest", "uri", URL + "/iceberg/main"));

  private static SparkSession spark;
  private String catalog;

  @BeforeAll
  static void start() {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.log.level", "OFF")
            .config("spark.sql.warehouse.dir", FILES)
            .config(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
                    + "org.projectnessie.spark.extensions.NessieSparkSessionExtensions");
    CATALOGS.forEach(
        (name, properties) -> {
          String prefix = "spark.sql.catalog." + name;
          builder.config(prefix, "org.apache.iceberg.spark.SparkCatalog");
          builder.config(prefix + ".cache-enabled", false);
          properties.forEach((key, value) -> builder.config(prefix + "." + key, value));
        });
    spark = builder.getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  /** Runs a statement in which $ stands for the catalog's name, and returns one of its columns. */
  private List<String> sql(String statement, int column) {
    return spark.sql(statement.replace("$", catalog)).collectAsList().stream()
        .map(row -> String.valueOf(row.get(column)).replace(catalog + "_", "$_"))
        .toList();
  }

  private List<String> sql(String statement) {
    return sql(statement, 0);
  }

  private String head() {
    return sql("SHOW REFERENCE IN $", 2).get(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2", "rest"})
  void writeAuditPublish(String name) {
    catalog = name;
    String orders = "SELECT id FROM $.$_shop.orders";
    sql("CREATE NAMESPACE $.$_shop");
    sql("CREATE TABLE $.$_shop.orders (id int) USING iceberg");
    sql("INSERT INTO $.$_shop.orders VALUES (1)");
    String first = head();

    assertThat(sql("CREATE BRANCH $_etl IN $ FROM main", 2)).containsExactly(first);
    assertThat(sql("CREATE BRANCH IF NOT EXISTS $_etl IN $", 2)).containsExactly(first);
    assertThatThrownBy(() -> sql("CREATE BRANCH $_etl IN $")).hasMessageContaining("already exists");
    sql("CREATE TAG $_before IN $ FROM main");
    assertThat(sql("LIST REFERENCES IN $", 1)).contains("$_before", "$_etl", "main");

    sql("USE REFERENCE $_etl IN $");
    assertThat(sql("SHOW REFERENCE IN $", 1)).containsExactly("$_etl");
    sql("INSERT INTO $.$_shop.orders VALUES (2)");
    String second = head();
    assertThat(sql("SHOW LOG $_etl IN $", 2)).startsWith(second, first);
    sql("USE REFERENCE main IN $");
    assertThat(sql(orders)).containsExactly("1");

    sql("MERGE BRANCH $_etl INTO main IN $");
    assertThat(sql(orders)).containsExactlyInAnyOrder("1", "2");

    sql("USE REFERENCE $_before IN $");
    assertThat(sql(orders)).containsExactly("1");
    sql("USE REFERENCE $_etl AT `" + first + "` IN $");
    assertThat(sql(orders)).containsExactly("1");
    sql("USE REFERENCE $_etl AT `2999-01-01T00:00:00Z` IN $");
    assertThat(sql(orders)).containsExactlyInAnyOrder("1", "2");

    sql("USE REFERENCE main IN $");
    assertThat(sql("ASSIGN TAG $_before TO main IN $", 2)).containsExactly(head());
    assertThat(sql("ASSIGN BRANCH $_etl TO main AT `" + first + "` IN $", 2)).containsExactly(first);
    sql("DROP BRANCH $_etl IN $");
    sql("DROP TAG $_before IN $");
    sql("DROP BRANCH IF EXISTS $_etl IN $");
    assertThat(sql("LIST REFERENCES IN $", 1)).doesNotContain("$_before", "$_etl");
  }
}
