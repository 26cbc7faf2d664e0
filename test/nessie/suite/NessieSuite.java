package tarn;

import java.net.URI;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.projectnessie.client.ext.NessieClientResolver;
import org.projectnessie.jaxrs.tests.BaseTestNessieRest;

/** The tests that Nessie runs on its own server, on both versions of the API. */
@ExtendWith(NessieSuite.Server.class)
class NessieSuite extends BaseTestNessieRest {
  static final class Server extends NessieClientResolver {
    @Override
    protected URI getBaseUri(ExtensionContext context) {
      return URI.create(System.getProperty("tarn.url") + "/");
    }
  }
}
