package tarn;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.nessie.NessieCatalog;
import org.apache.iceberg.rest.RESTCatalog;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.api.NessieApiV2;
import org.projectnessie.error.BaseNessieClientServerException;
import org.projectnessie.error.NessieNotFoundException;
import org.projectnessie.model.Branch;
import org.projectnessie.model.Reference;

/** One test's clients. The test leaves the server with one empty branch, cleaned up by engines. */
final class Repository implements AfterEachCallback {
  static final String URL = System.getProperty("tarn.url");
  static final String EMPTY = "2e1cfa82b035c26cbbbdae632cea070514eb8b773f616aaeaf668e2f0be8f10d";
  static final Configuration HADOOP = new Configuration();
  static final NessieApiV2 API =
      NessieClientBuilder.createClientBuilder("HTTP", null)
          .withUri(URL + "/api/v2")
          .build(NessieApiV2.class);

  final String warehouse = System.getProperty("tarn.files") + "/" + UUID.randomUUID();
  private final List<AutoCloseable> clients = new ArrayList<>();

  /** Returns a NessieCatalog that speaks the version of the API which this run tests. */
  NessieCatalog nessie(String name, Map<String, String> properties) {
    Map<String, String> all = new HashMap<>();
    all.put("uri", URL + "/api/" + System.getProperty("tarn.api"));
    all.put("warehouse", warehouse);
    all.putAll(properties);
    return open(NessieCatalog.class, name, all);
  }

  NessieCatalog nessie(String ref) {
    return nessie("nessie", Map.of("ref", ref));
  }

  RESTCatalog rest(String ref) {
    return open(RESTCatalog.class, "rest", Map.of("uri", URL, "warehouse", "lake@" + ref));
  }

  private <C extends Catalog & AutoCloseable> C open(
      Class<C> type, String name, Map<String, String> properties) {
    C catalog = type.cast(CatalogUtil.loadCatalog(type.getName(), name, properties, HADOOP));
    clients.add(catalog);
    return catalog;
  }

  static Branch head(String branch) throws NessieNotFoundException {
    return (Branch) API.getReference().refName(branch).get();
  }

  /** Makes the ref at its hash, which must be on main. */
  static Reference create(Reference ref) throws BaseNessieClientServerException {
    return API.createReference().sourceRefName("main").reference(ref).create();
  }

  static Branch fork(String name) throws BaseNessieClientServerException {
    return (Branch) create(Branch.of(name, head("main").getHash()));
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (AutoCloseable client : clients) {
      client.close();
    }
    List<Reference> refs = API.getAllReferences().get().getReferences();
    for (Reference ref : refs) {
      if (ref.getName().equals("main")) {
        API.assignReference().reference(ref).assignTo(Branch.of("main", EMPTY)).assign();
      } else {
        API.deleteReference().reference(ref).delete();
      }
    }
    if (refs.size() > 1) {
      tarn("catalog", "set", "--cleanup", "engines");
    }
  }

  private static void tarn(String... arguments) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(System.getProperty("tarn.binary"), "--server", URL));
    command.addAll(List.of(arguments));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes());
    assertThat(process.waitFor()).as("%s printed %s", command, output).isZero();
  }
}
