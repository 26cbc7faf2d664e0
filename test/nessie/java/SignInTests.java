package tarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.projectnessie.client.NessieClientBuilder;
import org.projectnessie.client.api.NessieApiV2;
import org.projectnessie.client.rest.NessieNotAuthorizedException;

/** Nessie's client against a server with sign-in, set up as docs/sign-in.md says. */
class SignInTests {
  static final String URL = System.getProperty("tarn.url");

  static NessieApiV2 connect(Map<String, String> more) {
    Map<String, String> settings = new HashMap<>(more);
    settings.put("nessie.uri", URL + "/api/v2");
    return NessieClientBuilder.createClientBuilderFromSystemSettings(settings::get)
        .build(NessieApiV2.class);
  }

  @Test
  void signsInWithASecret() throws Exception {
    String secret = Files.readString(Path.of(System.getProperty("tarn.secret"))).strip();
    try (NessieApiV2 api =
        connect(
            Map.of(
                "nessie.authentication.type", "OAUTH2",
                "nessie.authentication.oauth2.token-endpoint", URL + "/v1/oauth/tokens",
                "nessie.authentication.oauth2.client-id", "admin",
                "nessie.authentication.oauth2.client-secret", secret))) {
      assertThat(api.getDefaultBranch().getName()).isEqualTo("main");
    }
  }

  @Test
  void aStrangerIsToldToSignIn() {
    assertThatThrownBy(() -> connect(Map.of()).getDefaultBranch())
        .isInstanceOf(NessieNotAuthorizedException.class)
        .hasMessageContaining("Sign in");
  }
}
