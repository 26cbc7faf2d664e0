// Runs npm's oidc-provider on loopback, prints its URL, and ends when stdin does.
// The routes under /test/ stand for its operator and for a person at a browser.
import { generateKeyPairSync, randomBytes, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

console.info = console.warn = () => {}; // Notices about its defaults.
const installed = createRequire(`${process.argv[2]}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(installed));

const AUDIENCE = "urn:tarn";
const state = { claims: {}, ttl: 3600, down: false, keyFetches: 0, refreshes: 0 };

function newKey(alg) {
  const pair = alg === "ES256" ? generateKeyPairSync("ec", { namedCurve: "P-256" }) : generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...pair.privateKey.export({ format: "jwk" }), kid: randomUUID(), alg, use: "sig" };
}

function newProvider(issuer, keys) {
  const noBrowser = { redirect_uris: [], response_types: [], id_token_signed_response_alg: keys[0].alg };
  const provider = new Provider(issuer, {
    jwks: { keys },
    cookies: { keys: [randomUUID()] },
    clients: [
      { ...noBrowser, client_id: "service", client_secret: "secret", grant_types: ["client_credentials"], token_endpoint_auth_method: "client_secret_post" },
      { ...noBrowser, client_id: "cli", grant_types: ["urn:ietf:params:oauth:grant-type:device_code", "refresh_token"], token_endpoint_auth_method: "none" },
    ],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    formats: { customizers: { jwt: (_, __, jwt) => void Object.assign(jwt.payload, state.claims) } },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      deviceFlow: { enabled: true },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: (_, resource) => ({
          scope: "",
          audience: resource === "urn:hs256" ? AUDIENCE : resource,
          accessTokenFormat: "jwt",
          accessTokenTTL: state.ttl,
          jwt: { sign: resource === "urn:hs256" ? { alg: "HS256", key: randomBytes(32) } : { alg: keys[0].alg, kid: keys[0].kid } },
        }),
      },
    },
  });
  provider.use(async (ctx, next) => {
    await next();
    if (ctx.oidc?.route === "device_authorization") ctx.body.interval = 1; // Else a client polls every 5 seconds.
    if (ctx.oidc?.params?.grant_type === "refresh_token") state.refreshes++;
  });
  return provider;
}

let provider, handle, issuer;
let keys = [newKey("RS256")];

function useKeys(next) {
  keys = next;
  provider = newProvider(issuer, keys);
  handle = provider.callback();
}

const controls = {
  set: (changes) => Object.assign(state, changes),
  rotate: () => useKeys([newKey("ES256"), ...keys]),
  withdraw: () => useKeys(keys.slice(0, 1)),
  async confirm({ code, account }) {
    const device = await provider.DeviceCode.findByUserCode(code.replace("-", ""));
    if (!account) {
      Object.assign(device, { error: "access_denied", errorDescription: "the person said no" });
      return device.save();
    }
    const { scope, resource } = device.params;
    const grant = new provider.Grant({ accountId: account, clientId: "cli" });
    grant.addOIDCScope(scope);
    Object.assign(device, { accountId: account, grantId: await grant.save(), scope, resource });
    return device.save();
  },
};

const server = createServer(async (request, reply) => {
  if (request.url.startsWith("/test/")) {
    const body = Buffer.concat(await request.toArray());
    await controls[request.url.slice("/test/".length)](JSON.parse(body));
    return reply.end(JSON.stringify(state));
  }
  if (state.down) return reply.writeHead(503).end();
  if (request.url === "/jwks") state.keyFetches++;
  return handle(request, reply);
});
server.listen(0, "127.0.0.1", () => {
  issuer = `http://127.0.0.1:${server.address().port}`;
  useKeys(keys);
  console.log(issuer);
});
process.stdin.on("end", () => process.exit()).resume();
