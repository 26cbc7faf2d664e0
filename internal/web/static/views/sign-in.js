import { h } from "../dom.js";
import { field, note } from "../parts.js";
import { refresh } from "../routes.js";
import { signInWithSecret, signInWithToken } from "../session.js";
import { action } from "../widgets.js";

export function signInView() {
  const problem = h("div");
  const form = (signIn, ...children) => h("form.stack", { onsubmit: action(problem, () => signIn().then(refresh)) }, children);
  const name = h("input", { name: "name", autocomplete: "username", autofocus: true, spellcheck: "false" });
  const secret = h("input", { name: "secret", type: "password", autocomplete: "current-password", required: true });
  const bearer = h("input", { name: "token", type: "password", autocomplete: "off", required: true });
  return h("div.stack.sign-in", null,
    h("img", { src: "web/logo.svg", alt: "" }),
    h("h1", { tabindex: -1 }, "Sign in to Tarn"),
    problem,
    form(() => signInWithSecret(name.value.trim(), secret.value.trim()),
      field("Principal", name), field("Secret", secret), h("button.button.primary", null, "Sign in")),
    h("details", null, h("summary", null, "Use a token instead"),
      form(() => signInWithToken(bearer.value.trim()), field("Bearer token", bearer), h("button.button", null, "Use this token"))),
    note("A new server writes the secret of admin to the file admin-secret in its data directory."));
}
