package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static tarn.Repository.fork;
import static tarn.Repository.head;
import static tarn.Rows.append;
import static tarn.Rows.read;

import java.io.IOException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.nessie.NessieCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.projectnessie.model.Branch;

/**
 * NessieCatalog reads metadata files itself, so it never sees the properties that Tarn adds to a
 * load. Only a refused commit keeps it from deleting what another branch needs.
 */
class CleanupTests {
  private static final TableIdentifier ORDERS = TableIdentifier.of("sales", "orders");

  @RegisterExtension final Repository repository = new Repository();
  private final NessieCatalog nessie = repository.nessie("main");
  private DataFile firstFile;
  private String firstHash;

  /**
   * Main ends with row 2 alone; row 1 is in the commit before, and in a snapshot that may expire.
   */
  @BeforeEach
  void replaceARow() throws IOException {
    nessie.createNamespace(ORDERS.namespace());
    Table table =
        nessie.buildTable(ORDERS, Rows.SCHEMA).withProperty("gc.enabled", "true").create();
    firstFile = Rows.write(table, 1);
    table.newAppend().appendFile(firstFile).commit();
    firstHash = head("main").getHash();
    table.newOverwrite().deleteFile(firstFile).addFile(Rows.write(table, 2)).commit();
    // Iceberg deletes a file only when the snapshot that removed it expires too.
    table.newAppend().commit();
  }

  private void expire() {
    nessie.loadTable(ORDERS).expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
  }

  @Test
  void anExpiryOnTheOnlyBranchRaisesTheHorizon() throws Exception {
    expire();

    Table table = nessie.loadTable(ORDERS);
    assertThat(table.snapshots()).hasSize(1);
    assertThat(table.io().newInputFile(firstFile.location()).exists()).isFalse();
    assertThatThrownBy(() -> Repository.create(Branch.of("old", firstHash)))
        .hasMessageContaining("horizon");
  }

  @Test
  void anExpiryBesideAnotherBranchIsRefused() throws Exception {
    Repository.create(Branch.of("old", firstHash));
    Branch before = head("main");

    assertThatThrownBy(this::expire).hasStackTraceContaining("tarn gc");

    assertThat(head("main")).isEqualTo(before);
    assertThat(read(nessie.loadTable(ORDERS))).containsExactly(2);
    assertThat(read(repository.nessie("old").loadTable(ORDERS))).containsExactly(1);
  }

  @Test
  void aPurgeLeavesTheOtherBranchItsFiles() throws Exception {
    fork("dev");
    assertThat(nessie.dropTable(ORDERS, true)).isTrue();
    assertThat(read(repository.rest("dev").loadTable(ORDERS))).containsExactly(2);
  }

  @Test
  void deletingOldMetadataBesideAnotherBranchIsRefused() throws Exception {
    nessie.loadTable(ORDERS).updateProperties().set("gc.enabled", "false").commit();
    fork("dev");
    append(nessie.loadTable(ORDERS), 3);

    assertThatThrownBy(
            () ->
                nessie
                    .loadTable(ORDERS)
                    .updateProperties()
                    .set("write.metadata.delete-after-commit.enabled", "true")
                    .set("write.metadata.previous-versions-max", "1")
                    .commit())
        .hasStackTraceContaining("tarn gc");

    assertThat(read(repository.nessie("dev").loadTable(ORDERS))).containsExactly(2);
  }
}
