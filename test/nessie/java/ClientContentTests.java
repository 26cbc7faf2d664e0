package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static tarn.Repository.API;
import static tarn.Repository.fork;
import static tarn.Repository.head;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.projectnessie.client.api.GetCommitLogBuilder;
import org.projectnessie.client.api.GetEntriesBuilder;
import org.projectnessie.error.NessieBadRequestException;
import org.projectnessie.error.NessieContentNotFoundException;
import org.projectnessie.error.NessieNamespaceAlreadyExistsException;
import org.projectnessie.error.NessieNamespaceNotEmptyException;
import org.projectnessie.error.NessieNamespaceNotFoundException;
import org.projectnessie.error.NessieNotFoundException;
import org.projectnessie.model.Branch;
import org.projectnessie.model.CommitMeta;
import org.projectnessie.model.CommitResponse;
import org.projectnessie.model.Conflict.ConflictType;
import org.projectnessie.model.ContentKey;
import org.projectnessie.model.Detached;
import org.projectnessie.model.FetchOption;
import org.projectnessie.model.IcebergTable;
import org.projectnessie.model.LogResponse.LogEntry;
import org.projectnessie.model.Namespace;
import org.projectnessie.model.Operation.Delete;
import org.projectnessie.model.Operation.Put;
import org.projectnessie.model.Operation.Unchanged;

/** nessie-client's commits, and its reads of contents, entries, logs, diffs and namespaces. */
class ClientContentTests extends ClientFixture {
  @Test
  void aCommitKeepsItsMetadataAndOperations() throws Exception {
    CommitMeta meta =
        CommitMeta.builder()
            .message("rename and add")
            .author("Ada")
            .authorTime(Instant.parse("2020-01-02T03:04:05Z"))
            .signedOffBy("Grace")
            .putProperties("job", "7")
            .build();
    Put rename = Put.of(C, table(base, A));
    CommitResponse response =
        API.commitMultipleOperations()
            .branch(base)
            .commitMeta(meta)
            .operations(List.of(Delete.of(A), rename, create(B)))
            .commitWithResponse();
    Branch next = response.getTargetBranch();
    assertThat(response.toAddedContentsMap()).containsExactly(Map.entry(B, table(next, B).getId()));

    LogEntry entry =
        API.getCommitLog().reference(next).fetch(FetchOption.ALL).get().getLogEntries().get(0);
    assertThat(entry.getParentCommitHash()).isEqualTo(base.getHash());
    assertThat(entry.getOperations())
        .containsExactlyInAnyOrder(Delete.of(A), rename, Put.of(B, table(next, B)));
    assertThat(entry.getCommitMeta())
        .extracting("hash", "message", "author", "authorTime", "signedOffBy", "properties")
        .containsExactly(
            next.getHash(),
            "rename and add",
            "Ada",
            meta.getAuthorTime(),
            "Grace",
            Map.of("job", "7"));
  }

  @Test
  void aStaleCommitConflictsOnlyOnItsOwnKeys() throws Exception {
    commit(base, "first", update(base, A));
    commit(base, "elsewhere", create(B));
    Branch before = head("main");
    ContentKey missing = ContentKey.of("missing");

    assertConflict(
        () -> commit(base, "x", create(C), update(base, A)), ConflictType.VALUE_DIFFERS, A);
    assertConflict(
        () -> commit(base, "x", create(C), Unchanged.of(A)), ConflictType.VALUE_DIFFERS, A);
    assertConflict(() -> commit(base, "x", create(B)), ConflictType.KEY_EXISTS, B);
    assertConflict(() -> commit(before, "x", Delete.of(C)), ConflictType.KEY_DOES_NOT_EXIST, C);
    assertConflict(() -> commit(before, "x", Delete.of(NS)), ConflictType.NAMESPACE_NOT_EMPTY, NS);
    assertConflict(
        () -> commit(before, "x", create(ContentKey.of("missing", "t"))),
        ConflictType.NAMESPACE_ABSENT,
        missing);
    assertThat(head("main")).isEqualTo(before);
  }

  @Test
  void pointersAreChecked() throws Exception {
    String file = ((IcebergTable) create(B).getContent()).getMetadataLocation();
    for (IcebergTable bad :
        List.of(
            IcebergTable.of(
                System.getProperty("tarn.files") + "-forbidden/1.metadata.json", -1, 0, 0, 0),
            IcebergTable.of(repository.warehouse + "/absent.metadata.json", -1, 0, 0, 0),
            IcebergTable.of(file, 42, 0, 0, 0),
            IcebergTable.of(file, -1, 42, 0, 0),
            IcebergTable.of(file, -1, 0, 42, 0),
            IcebergTable.of(file, -1, 0, 0, 42))) {
      assertThatThrownBy(() -> commit(base, "bad", Put.of(B, bad)), "%s", bad)
          .isInstanceOf(NessieBadRequestException.class);
    }
    assertThat(head("main")).isEqualTo(base);
  }

  @Test
  void contentsAtAHash() throws Exception {
    ContentKey odd = ContentKey.of("ns", "a.b/c%d *é");
    Put put = update(base, A);
    Branch next = commit(base, "next", put, create(odd));

    assertThat(table(next, A)).isEqualTo(put.getContent());
    assertThat(table(Detached.of(base.getHash()), A))
        .isEqualTo(table(base, A))
        .isNotEqualTo(table(next, A));
    assertThat(API.getContent().refName("main").keys(List.of(A, B, odd)).forWrite(true).get())
        .isEqualTo(Map.of(A, put.getContent(), odd, table(next, odd)));
    assertThat(API.getContent().refName("main").key(A).getWithResponse().getEffectiveReference())
        .isEqualTo(next);
    assertThatThrownBy(() -> table(base, odd)).isInstanceOf(NessieContentNotFoundException.class);
  }

  private static Stream<ContentKey> names(GetEntriesBuilder entries)
      throws NessieNotFoundException {
    return entries.refName("main").stream().map(entry -> entry.getName());
  }

  @Test
  void entries() throws Exception {
    ContentKey other = ContentKey.of("ns2");
    commit(base, "more", create(B), create(C), Put.of(other, Namespace.of(other)));

    assertThat(API.getEntries().refName("main").maxRecords(2).get().getEntries()).hasSize(2);
    assertThat(names(API.getEntries().maxRecords(2))).containsExactly(NS, A, B, C, other);
    assertThat(names(API.getEntries().prefixKey(NS))).containsExactly(NS, A, B, C);
    assertThat(names(API.getEntries().minKey(B).maxKey(C))).containsExactly(B, C);
    assertThat(names(API.getEntries().key(A).key(other))).containsExactly(A, other);
    assertThat(names(API.getEntries().filter("entry.contentType == 'NAMESPACE'")))
        .containsExactly(NS, other);
    assertThat(API.getEntries().refName("main").key(A).withContent(true).stream())
        .map(entry -> entry.getContent())
        .containsExactly(table(base, A));
    assertThatThrownBy(() -> names(API.getEntries().filter("entry.(")).toList())
        .isInstanceOf(NessieBadRequestException.class);
  }

  private static Stream<String> messages(GetCommitLogBuilder log) throws NessieNotFoundException {
    return log.refName("main").stream().map(entry -> entry.getCommitMeta().getMessage());
  }

  @Test
  void logAndRelativeHashes() throws Exception {
    Branch two = commit(base, "two", create(B));
    Branch three = commit(two, "three", create(C));
    Instant time =
        API.getCommitLog()
            .reference(two)
            .get()
            .getLogEntries()
            .get(0)
            .getCommitMeta()
            .getCommitTime();

    assertThat(messages(API.getCommitLog().maxRecords(1))).containsExactly("three", "two", "base");
    assertThat(messages(API.getCommitLog().untilHash(two.getHash())))
        .containsExactly("three", "two");
    assertThat(messages(API.getCommitLog().hashOnRef("~2"))).containsExactly("base");
    assertThat(messages(API.getCommitLog().hashOnRef(three.getHash() + "^1")))
        .containsExactly("two", "base");
    assertThat(messages(API.getCommitLog().hashOnRef("*" + time))).containsExactly("two", "base");
    assertThat(
            messages(
                API.getCommitLog()
                    .filter("operations.exists(op, op.key == 'ns.b')")
                    .fetch(FetchOption.ALL)))
        .containsExactly("two");
    assertThat(
            messages(
                API.getCommitLog()
                    .filter("timestamp(commit.commitTime) > timestamp('" + time + "')")))
        .containsExactly("three");
  }

  @Test
  void diff() throws Exception {
    Branch main = commit(base, "more", create(B));
    Branch dev = commit(fork("dev"), "change", update(main, A), Delete.of(B), create(C));

    assertThat(API.getDiff().fromRef(main).toRefName("dev").maxRecords(1).stream())
        .map(entry -> tuple(entry.getKey(), entry.getFrom(), entry.getTo()))
        .containsExactly(
            tuple(A, table(main, A), table(dev, A)),
            tuple(B, table(main, B), null),
            tuple(C, null, table(dev, C)));
    assertThat(API.getDiff().fromRef(main).toRef(dev).minKey(B).filter("key.name != 'c'").stream())
        .map(entry -> entry.getKey())
        .containsExactly(B);
  }

  @Test
  void namespaces() throws Exception {
    Namespace child =
        API.createNamespace().refName("main").namespace("ns.child").property("a", "1").create();
    API.updateProperties()
        .refName("main")
        .namespace(child)
        .updateProperty("b", "2")
        .removeProperty("a")
        .update();
    assertThat(API.getNamespace().refName("main").namespace(child).get().getProperties())
        .isEqualTo(Map.of("b", "2"));
    assertThat(
            API.getMultipleNamespaces()
                .refName("main")
                .namespace("ns")
                .onlyDirectChildren(true)
                .get()
                .getNamespaces())
        .map(Namespace::name)
        .containsExactly("ns.child");

    assertThatThrownBy(() -> API.createNamespace().refName("main").namespace("ns").create())
        .isInstanceOf(NessieNamespaceAlreadyExistsException.class);
    assertThatThrownBy(() -> API.deleteNamespace().refName("main").namespace("ns").delete())
        .isInstanceOf(NessieNamespaceNotEmptyException.class);
    API.deleteNamespace().refName("main").namespace(child).delete();
    assertThatThrownBy(() -> API.getNamespace().refName("main").namespace(child).get())
        .isInstanceOf(NessieNamespaceNotFoundException.class);
  }
}
