package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static tarn.Repository.API;
import static tarn.Repository.EMPTY;
import static tarn.Repository.fork;
import static tarn.Repository.head;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.projectnessie.error.NessieBadRequestException;
import org.projectnessie.error.NessieReferenceAlreadyExistsException;
import org.projectnessie.error.NessieReferenceConflictException;
import org.projectnessie.error.NessieReferenceNotFoundException;
import org.projectnessie.model.Branch;
import org.projectnessie.model.FetchOption;
import org.projectnessie.model.GarbageCollectorConfig;
import org.projectnessie.model.NessieConfiguration;
import org.projectnessie.model.Reference;
import org.projectnessie.model.ReferenceHistoryResponse;
import org.projectnessie.model.ReferenceMetadata;
import org.projectnessie.model.ReferencesResponse;
import org.projectnessie.model.RepositoryConfig;
import org.projectnessie.model.Tag;

/** nessie-client's operations on the configuration, branches and tags. */
class ClientRefTests extends ClientFixture {
  @Test
  void config() throws Exception {
    NessieConfiguration config = API.getConfig();
    assertThat(config.getDefaultBranch()).isEqualTo("main");
    assertThat(config.getActualApiVersion()).isEqualTo(2);
    assertThat(config.getNoAncestorHash()).isEqualTo(EMPTY);
    assertThat(API.getDefaultBranch()).isEqualTo(base);
  }

  @Test
  void repositoryConfig() throws Exception {
    RepositoryConfig first = GarbageCollectorConfig.builder().defaultCutoffPolicy("P30D").build();
    RepositoryConfig second = GarbageCollectorConfig.builder().defaultCutoffPolicy("10").build();
    assertThat(API.updateRepositoryConfig().repositoryConfig(first).update().getPrevious())
        .isNull();
    assertThat(API.updateRepositoryConfig().repositoryConfig(second).update().getPrevious())
        .isEqualTo(first);
    assertThat(API.getRepositoryConfig().type(first.getType()).get().getConfigs())
        .containsExactly(second);
  }

  @Test
  void createAndList() throws Exception {
    Branch dev = fork("team/dev");
    Reference tag = Repository.create(Tag.of("v1", base.getHash()));
    assertThat(dev).isEqualTo(Branch.of("team/dev", base.getHash()));
    assertThat(API.getReference().refName("v1").get()).isEqualTo(Tag.of("v1", base.getHash()));

    ReferencesResponse page = API.getAllReferences().maxRecords(2).get();
    assertThat(page.getReferences()).containsExactly(base, dev);
    assertThat(API.getAllReferences().pageToken(page.getToken()).get().getReferences()).containsExactly(tag);
    assertThat(API.getAllReferences().filter("ref.name.startsWith('team/')").stream())
        .containsExactly(dev);
    assertThat(API.getAllReferences().filter("refType == 'TAG'").stream()).containsExactly(tag);
  }

  @Test
  void distanceFromTheDefaultBranch() throws Exception {
    commit(commit(fork("dev"), "one", create(B)), "two", create(C));
    commit(base, "three", update(base, A));

    ReferenceMetadata dev =
        API.getReference().refName("dev").fetch(FetchOption.ALL).get().getMetadata();
    assertThat(dev.getNumCommitsAhead()).isEqualTo(2);
    assertThat(dev.getNumCommitsBehind()).isEqualTo(1);
    assertThat(dev.getNumTotalCommits()).isEqualTo(3);
    assertThat(dev.getCommonAncestorHash()).isEqualTo(base.getHash());
    assertThat(dev.getCommitMetaOfHEAD().getMessage()).isEqualTo("two");
  }

  @Test
  void assignAndDeleteNeedTheCurrentHash() throws Exception {
    Branch next = commit(base, "next", create(B));
    for (Reference old : List.of(Branch.of("dev", base.getHash()), Tag.of("v1", base.getHash()))) {
      Repository.create(old);
      Reference moved = API.assignReference().reference(old).assignTo(next).assignAndGet();
      assertThat(moved.getHash()).isEqualTo(next.getHash());
      assertThat(keys(old.getName())).containsExactly(NS, A, B);

      assertThatThrownBy(() -> API.assignReference().reference(old).assignTo(base).assign())
          .isInstanceOf(NessieReferenceConflictException.class);
      assertThatThrownBy(() -> API.deleteReference().reference(old).delete())
          .isInstanceOf(NessieReferenceConflictException.class);
      assertThat(API.deleteReference().reference(moved).getAndDelete()).isEqualTo(moved);
    }
    assertThat(API.getAllReferences().stream()).containsExactly(next);
  }

  @Test
  @SuppressWarnings("deprecation")
  void assignAndDeleteByType() throws Exception {
    Branch dev = fork("dev");
    Tag tag = (Tag) Repository.create(Tag.of("v1", base.getHash()));
    Branch next = commit(base, "next", create(B));
    dev = API.assignBranch().branch(dev).assignTo(next).assignAndGet();
    tag = API.assignTag().tag(tag).assignTo(next).assignAndGet();
    assertThat(API.deleteBranch().branch(dev).getAndDelete())
        .isEqualTo(Branch.of("dev", next.getHash()));
    assertThat(API.deleteTag().tag(tag).getAndDelete()).isEqualTo(Tag.of("v1", next.getHash()));
    assertThat(API.getAllReferences().stream()).containsExactly(next);
  }

  @Test
  void recentChanges() throws Exception {
    Branch next = commit(fork("dev"), "next", create(B));

    ReferenceHistoryResponse history = API.referenceHistory().refName("dev").get();
    assertThat(history.current().commitHash()).isEqualTo(next.getHash());
    assertThat(history.previous()).map(head -> head.commitHash()).containsExactly(base.getHash());
  }

  @Test
  void recentChangesGoBackPastAnAssignment() throws Exception {
    Branch next = commit(fork("dev"), "next", create(B));
    API.assignReference().reference(next).assignTo(base).assign();

    ReferenceHistoryResponse history = API.referenceHistory().refName("dev").get();
    assertThat(history.current().commitHash()).isEqualTo(base.getHash());
    assertThat(history.previous())
        .as("earlier heads")
        .map(head -> head.commitHash())
        .containsExactly(next.getHash(), base.getHash());
  }

  @Test
  void badRefs() throws Exception {
    fork("dev");
    Repository.create(Tag.of("v1", base.getHash()));
    assertThatThrownBy(() -> fork("dev")).isInstanceOf(NessieReferenceAlreadyExistsException.class);
    assertThatThrownBy(() -> head("absent")).isInstanceOf(NessieReferenceNotFoundException.class);
    assertThatThrownBy(() -> Repository.create(Branch.of("lost", "0123456789abcdef")))
        .isInstanceOf(NessieReferenceNotFoundException.class);
    assertThatThrownBy(() -> API.deleteReference().reference(base).delete())
        .isInstanceOf(NessieBadRequestException.class);
    assertThatThrownBy(() -> commit(Branch.of("v1", base.getHash()), "to a tag", create(B)))
        .isInstanceOf(NessieBadRequestException.class);
    assertThat(keys("v1")).containsExactly(NS, A);
  }
}
