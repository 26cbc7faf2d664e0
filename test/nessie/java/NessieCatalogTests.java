package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static tarn.Repository.API;
import static tarn.Repository.fork;
import static tarn.Repository.head;
import static tarn.Rows.SCHEMA;
import static tarn.Rows.append;
import static tarn.Rows.read;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.nessie.NessieCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.view.View;
import org.apache.iceberg.view.ViewBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.projectnessie.model.Tag;

/** Iceberg's NessieCatalog on branches, and beside its RESTCatalog. */
class NessieCatalogTests {
  private static final Namespace SALES = Namespace.of("sales");
  private static final TableIdentifier ORDERS = TableIdentifier.of(SALES, "orders");
  private static final TableIdentifier OTHER = TableIdentifier.of(SALES, "other");

  @RegisterExtension final Repository repository = new Repository();
  private final NessieCatalog nessie = repository.nessie("main");
  private final RESTCatalog rest = repository.rest("main");

  @BeforeEach
  void createNamespace() {
    nessie.createNamespace(SALES, Map.of("team", "north"));
  }

  private Catalog via(String protocol) {
    return protocol.equals("rest") ? rest : nessie;
  }

  @Test
  void aMergePublishesTwoTablesAtOnce() throws Exception {
    append(nessie.createTable(ORDERS, SCHEMA), 1);
    fork("etl/night");
    NessieCatalog etl = repository.nessie("etl/night");
    append(etl.loadTable(ORDERS), 2);
    append(etl.createTable(OTHER, SCHEMA), 3);
    assertThat(nessie.listTables(SALES)).containsExactly(ORDERS);
    assertThat(read(nessie.loadTable(ORDERS))).containsExactly(1);
    assertThat(read(repository.rest("etl/night").loadTable(ORDERS))).containsExactly(1, 2);

    API.mergeRefIntoBranch().branch(head("main")).fromRef(head("etl/night")).merge();

    for (Catalog catalog : List.of(nessie, rest)) {
      assertThat(read(catalog.loadTable(ORDERS))).containsExactly(1, 2);
      assertThat(read(catalog.loadTable(OTHER))).containsExactly(3);
    }
  }

  @Test
  void aTableNameMayHoldATagOrAHash() throws Exception {
    append(nessie.createTable(ORDERS, SCHEMA), 1);
    String hash = head("main").getHash();
    Repository.create(Tag.of("v1", hash));
    append(nessie.loadTable(ORDERS), 2);

    for (String name : List.of("orders@v1", "orders@main#" + hash)) {
      assertThat(read(nessie.loadTable(TableIdentifier.of(SALES, name)))).containsExactly(1);
    }
    assertThat(read(nessie.loadTable(ORDERS))).containsExactly(1, 2);
  }

  @ParameterizedTest(name = "created through {0}, format {1}, forked {2}")
  @CsvSource({"nessie,1,false", "nessie,2,true", "nessie,3,false", "rest,2,false", "rest,3,true"})
  void bothProtocolsWriteOneTableInTurn(String creator, String format, boolean forked)
      throws Exception {
    via(creator).buildTable(ORDERS, SCHEMA).withProperty("format-version", format).create();
    if (forked) {
      fork("dev");
    }
    append(nessie.loadTable(ORDERS), 1);
    long first = rest.loadTable(ORDERS).currentSnapshot().snapshotId();
    append(rest.loadTable(ORDERS), 2);
    nessie.loadTable(ORDERS).updateSchema().addColumn("a", Types.StringType.get()).commit();
    rest.loadTable(ORDERS).updateSchema().addColumn("b", Types.StringType.get()).commit();
    rest.loadTable(ORDERS).updateSpec().addField("a").commit();
    rest.loadTable(ORDERS).updateSpec().removeField("a").commit();
    rest.loadTable(ORDERS).replaceSortOrder().asc("id").commit();
    rest.loadTable(ORDERS).manageSnapshots().createTag("first", first).commit();
    nessie.loadTable(ORDERS).updateProperties().set("by", "nessie").commit();
    rest.renameTable(ORDERS, OTHER);
    nessie.loadTable(OTHER).newDelete().deleteFile(Rows.write(rest.loadTable(OTHER), 9)).commit();
    nessie.renameTable(OTHER, ORDERS);

    for (Catalog catalog : List.of(nessie, rest)) {
      Table table = catalog.loadTable(ORDERS);
      assertThat(read(table)).containsExactly(1, 2);
      assertThat(read(table.newScan().useRef("first"))).containsExactly(1);
      assertThat(table.snapshots()).hasSize(3);
      assertThat(table.schema().columns()).map(c -> c.name()).containsExactly("id", "a", "b");
      assertThat(table.sortOrder().fields()).hasSize(1);
      assertThat(table.properties()).containsEntry("by", "nessie");
      assertThat(catalog.listTables(SALES)).containsExactly(ORDERS);
    }
    assertThat(nessie.dropTable(ORDERS, false)).isTrue();
    assertThat(rest.tableExists(ORDERS)).isFalse();
  }

  private static ViewBuilder selecting(ViewBuilder view, int number) {
    return view.withSchema(SCHEMA)
        .withDefaultNamespace(SALES)
        .withQuery("spark", "select " + number);
  }

  @Test
  void bothProtocolsReplaceOneViewInTurn() throws Exception {
    selecting(nessie.buildView(ORDERS), 1).create();
    fork("dev");
    selecting(rest.buildView(ORDERS), 2).replace();
    assertThat(nessie.loadView(ORDERS).sqlFor("spark").sql()).isEqualTo("select 2");
    selecting(nessie.buildView(ORDERS), 3).replace();

    View view = rest.loadView(ORDERS);
    assertThat(view.sqlFor("spark").sql()).isEqualTo("select 3");
    assertThat(view.versions()).hasSize(3);
    assertThat(repository.nessie("dev").loadView(ORDERS).sqlFor("spark").sql())
        .isEqualTo("select 1");
    assertThat(rest.listTables(SALES)).isEmpty();
    assertThat(nessie.listViews(SALES)).containsExactly(ORDERS);
  }

  @Test
  void bothProtocolsShareNamespaces() {
    Namespace dotted = Namespace.of("sales", "a.b c");
    rest.createNamespace(dotted);
    rest.setProperties(SALES, Collections.singletonMap("by", "rest"));
    assertThat(nessie.listNamespaces(SALES)).containsExactly(dotted);
    nessie.removeProperties(SALES, Set.of("team"));
    assertThat(rest.loadNamespaceMetadata(SALES))
        .containsEntry("by", "rest")
        .doesNotContainKey("team");
    assertThat(nessie.dropNamespace(dotted)).isTrue();
    assertThat(rest.listNamespaces(SALES)).isEmpty();
  }

  @ParameterizedTest(name = "against {0}")
  @ValueSource(strings = {"nessie", "rest"})
  void twoRacingAppendsBothLand(String rival) throws Exception {
    append(nessie.createTable(ORDERS, SCHEMA), 1);
    CyclicBarrier barrier = new CyclicBarrier(2);
    AtomicInteger attempts = new AtomicInteger();
    Table one = meeting(repository.nessie("main").loadTable(ORDERS), barrier, attempts);
    Table two = meeting(via(rival).loadTable(ORDERS), barrier, attempts);

    ExecutorService pool = Executors.newFixedThreadPool(2);
    for (Future<Void> done : pool.invokeAll(List.of(appending(one, 2), appending(two, 3)))) {
      done.get();
    }
    pool.shutdown();

    assertThat(attempts).as("one writer loses, once").hasValue(3);
    assertThat(read(rest.loadTable(ORDERS))).containsExactly(1, 2, 3);
  }

  private static Callable<Void> appending(Table table, int id) {
    return () -> {
      append(table, id);
      return null;
    };
  }

  /** Holds the first two commits until both are ready, so that both begin from the same state. */
  private static Table meeting(Table table, CyclicBarrier barrier, AtomicInteger attempts) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit") && attempts.incrementAndGet() <= 2) {
            barrier.await(1, TimeUnit.MINUTES);
          }
          try {
            return method.invoke(((BaseTable) table).operations(), arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    Class<?>[] types = {TableOperations.class};
    Object operations = Proxy.newProxyInstance(types[0].getClassLoader(), types, handler);
    return new BaseTable((TableOperations) operations, table.name());
  }

  @Test
  void aWarehouseOutsideTheAllowedLocationsIsRefused() {
    String outside = System.getProperty("tarn.files") + "-forbidden";
    NessieCatalog stray = repository.nessie("stray", Map.of("warehouse", outside));
    assertThatThrownBy(() -> stray.createTable(ORDERS, SCHEMA)).hasMessageContaining("outside the allowed prefixes");
    assertThat(rest.listTables(SALES)).isEmpty();
  }
}
