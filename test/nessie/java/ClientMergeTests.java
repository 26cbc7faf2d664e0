package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static tarn.Repository.API;
import static tarn.Repository.fork;
import static tarn.Repository.head;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.projectnessie.client.api.MergeReferenceBuilder;
import org.projectnessie.client.api.TransplantCommitsBuilder;
import org.projectnessie.error.NessieBadRequestException;
import org.projectnessie.error.NessieNotFoundException;
import org.projectnessie.model.Branch;
import org.projectnessie.model.CommitMeta;
import org.projectnessie.model.Conflict.ConflictType;
import org.projectnessie.model.Content;
import org.projectnessie.model.MergeBehavior;
import org.projectnessie.model.MergeKeyBehavior;
import org.projectnessie.model.MergeResponse;

/** nessie-client's merges and transplants. The branch dev adds ns.b, and then changes ns.a. */
class ClientMergeTests extends ClientFixture {
  private Branch added;
  private Branch dev;

  @BeforeEach
  void commitOnDev() throws Exception {
    added = commit(fork("dev"), "add b", create(B));
    dev = commit(added, "change a", update(added, A));
  }

  private MergeReferenceBuilder merge() throws NessieNotFoundException {
    return API.mergeRefIntoBranch().branch(head("main")).fromRef(dev);
  }

  private TransplantCommitsBuilder transplant() throws NessieNotFoundException {
    return API.transplantCommitsIntoBranch()
        .branch(head("main"))
        .fromRefName("dev")
        .hashesToTransplant(List.of(added.getHash(), dev.getHash()));
  }

  private Branch changeAOnMain() throws Exception {
    return commit(base, "rival", update(base, A));
  }

  @Test
  void aMergeIsOneCommitWithTwoParentsAndIsRepeatable() throws Exception {
    Branch before = commit(base, "add c", create(C));
    MergeResponse dry = merge().dryRun(true).merge();
    assertThat(dry).extracting("wasSuccessful", "wasApplied").containsExactly(true, false);
    assertThat(head("main")).isEqualTo(before);

    MergeResponse response = merge().commitMeta(CommitMeta.fromMessage("publish")).merge();
    Branch after = head("main");
    assertThat(response)
        .extracting("wasApplied", "commonAncestor", "effectiveTargetHash", "resultantTargetHash")
        .containsExactly(true, base.getHash(), before.getHash(), after.getHash());
    assertThat(keys("main")).containsExactly(NS, A, B, C);
    assertThat(table(after, A)).isEqualTo(table(dev, A));
    CommitMeta meta =
        API.getCommitLog().reference(after).get().getLogEntries().get(0).getCommitMeta();
    assertThat(meta.getMessage()).isEqualTo("publish");
    assertThat(meta.getParentCommitHashes()).containsExactly(before.getHash(), dev.getHash());
    assertThat(API.getEntries().refName("main").hashOnRef("^2").stream()).hasSize(3);

    assertThat(merge().merge().wasApplied()).isFalse();
    assertThat(head("main")).isEqualTo(after);
  }

  @Test
  void aConflictAppliesNothing() throws Exception {
    Branch before = changeAOnMain();
    assertConflict(() -> merge().merge(), ConflictType.VALUE_DIFFERS, A);
    assertConflict(() -> transplant().transplant(), ConflictType.VALUE_DIFFERS, A);

    MergeResponse response = merge().returnConflictAsResult(true).merge();
    assertThat(response).extracting("wasSuccessful", "wasApplied").containsExactly(false, false);
    assertThat(response.getDetails())
        .filteredOn(detail -> detail.getConflict() != null)
        .map(detail -> detail.getKey())
        .containsExactly(A);
    assertThat(head("main")).isEqualTo(before);
  }

  @Test
  void forceTakesTheSource() throws Exception {
    changeAOnMain();
    merge().defaultMergeMode(MergeBehavior.FORCE).merge();
    assertThat(table(head("main"), A)).isEqualTo(table(dev, A));
  }

  @Test
  void dropKeepsTheTarget() throws Exception {
    Branch before = changeAOnMain();
    assertThatThrownBy(
            () -> merge().mergeMode(A, MergeBehavior.DROP).mergeMode(C, MergeBehavior.DROP).merge())
        .as("a key that the merge does not touch")
        .isInstanceOf(NessieBadRequestException.class);
    merge().mergeMode(A, MergeBehavior.DROP).merge();
    assertThat(table(head("main"), A)).isEqualTo(table(before, A));
    assertThat(keys("main")).containsExactly(NS, A, B);
  }

  @Test
  void aClientMayResolveAConflict() throws Exception {
    Branch before = changeAOnMain();
    Content resolved = update(before, A).getContent();
    merge()
        .mergeKeyBehavior(MergeKeyBehavior.of(A, MergeBehavior.NORMAL, table(before, A), resolved))
        .merge();
    assertThat(table(head("main"), A)).isEqualTo(resolved);
  }

  @Test
  void aTransplantReplaysEachCommit() throws Exception {
    commit(base, "add c", create(C));
    MergeResponse response = transplant().transplant();
    assertThat(response.getResultantTargetHash()).isEqualTo(head("main").getHash());
    assertThat(API.getCommitLog().refName("main").stream())
        .map(entry -> entry.getCommitMeta().getMessage())
        .containsExactly("change a", "add b", "add c", "base");
    assertThat(table(head("main"), A)).isEqualTo(table(dev, A));
  }
}
