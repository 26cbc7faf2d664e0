package tarn;

import static tarn.Repository.API;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.hadoop.HadoopOutputFile;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.projectnessie.error.BaseNessieClientServerException;
import org.projectnessie.error.NessieNotFoundException;
import org.projectnessie.error.NessieReferenceConflictException;
import org.projectnessie.model.Branch;
import org.projectnessie.model.CommitMeta;
import org.projectnessie.model.Conflict.ConflictType;
import org.projectnessie.model.ContentKey;
import org.projectnessie.model.IcebergTable;
import org.projectnessie.model.Namespace;
import org.projectnessie.model.Operation;
import org.projectnessie.model.Operation.Put;
import org.projectnessie.model.Reference;

/** What the tests of nessie-client share. Each begins with the namespace ns and the table ns.a. */
abstract class ClientFixture {
  static final ContentKey NS = ContentKey.of("ns");
  static final ContentKey A = ContentKey.of("ns", "a");
  static final ContentKey B = ContentKey.of("ns", "b");
  static final ContentKey C = ContentKey.of("ns", "c");

  @RegisterExtension final Repository repository = new Repository();
  Branch base;

  @BeforeEach
  void commitBase() throws Exception {
    base = commit(Repository.head("main"), "base", Put.of(NS, Namespace.of(NS)), create(A));
  }

  static Branch commit(Branch branch, String message, Operation... operations)
      throws BaseNessieClientServerException {
    return API.commitMultipleOperations()
        .branch(branch)
        .commitMeta(CommitMeta.fromMessage(message))
        .operations(List.of(operations))
        .commit();
  }

  static IcebergTable table(Reference ref, ContentKey key) throws NessieNotFoundException {
    return (IcebergTable) API.getContent().reference(ref).getSingle(key).getContent();
  }

  static List<ContentKey> keys(String ref) throws NessieNotFoundException {
    return API.getEntries().refName(ref).stream().map(entry -> entry.getName()).toList();
  }

  static void assertConflict(ThrowingCallable write, ConflictType type, ContentKey key) {
    Assertions.assertThatThrownBy(write)
        .isInstanceOfSatisfying(
            NessieReferenceConflictException.class,
            e ->
                Assertions.assertThat(e.getErrorDetails().conflicts())
                    .map(conflict -> Assertions.tuple(conflict.conflictType(), conflict.key()))
                    .containsExactly(Assertions.tuple(type, key)));
  }

  /** Writes a new table's metadata file, and returns the operation that points key at it. */
  Put create(ContentKey key) {
    String location = repository.warehouse + "/" + UUID.randomUUID();
    return pointer(
        key,
        null,
        TableMetadata.newTableMetadata(
            Rows.SCHEMA, PartitionSpec.unpartitioned(), location, Map.of("gc.enabled", "false")));
  }

  /**
   * Writes the next metadata file of the table at key, and returns the operation that moves to it.
   */
  static Put update(Reference ref, ContentKey key) throws NessieNotFoundException {
    IcebergTable current = table(ref, key);
    TableMetadata metadata =
        TableMetadataParser.read(
            HadoopInputFile.fromLocation(current.getMetadataLocation(), Repository.HADOOP));
    Map<String, String> change = Map.of("change", UUID.randomUUID().toString());
    return pointer(
        key, current.getId(), TableMetadata.buildFrom(metadata).setProperties(change).build());
  }

  private static Put pointer(ContentKey key, String id, TableMetadata metadata) {
    String file = metadata.location() + "/metadata/" + UUID.randomUUID() + ".metadata.json";
    TableMetadataParser.write(metadata, HadoopOutputFile.fromLocation(file, Repository.HADOOP));
    return Put.of(key, IcebergTable.of(file, -1, 0, 0, 0).withId(id));
  }
}
