// Who is at the keyboard. The browser keeps their token, and never their secret.
import { get, send, serverURL, token } from "./api.js";

/** `ways` says how to sign in, and `who` is null until that is done. */
export const session = { ways: null, who: null };

export async function loadSession() {
  session.ways ??= await get("sign-in");
  if (session.ways.required && !token.get()) session.who = null;
  else session.who ??= await get("whoami");
}

/** Is what the page claims as the author of a write. */
export const author = () => (session.who["signed-in"] ? session.who.name : "web page");

export async function signInWithToken(bearer) {
  if (!/^[!-~]+$/.test(bearer)) throw new Error("A token is printable ASCII, without spaces.");
  session.who = await send(`${serverURL}/tarn/v1/whoami`, { headers: { Authorization: `Bearer ${bearer}` } });
  token.set(bearer);
}

export async function signInWithSecret(name, secret) {
  const body = new URLSearchParams({ grant_type: "client_credentials", client_secret: secret, ...(name && { client_id: name }) });
  await signInWithToken((await send(`${serverURL}/v1/oauth/tokens`, { method: "POST", body })).access_token);
}
