// Calls Tarn's HTTP APIs. Every URL is relative to the page, so a proxy may serve Tarn under a path.

export const serverURL = new URL(".", location.href).href.slice(0, -1);

export class APIError extends Error {
  constructor(status, body) {
    super(body?.error?.message ?? body?.error_description ?? `The server answered with status ${status}.`);
    Object.assign(this, { status, type: body?.error?.type, body });
  }
}

const tokenKey = `tarn-token ${serverURL}`;

export const token = {
  get: () => localStorage.getItem(tokenKey),
  set: (value) => localStorage.setItem(tokenKey, value),
  clear: () => localStorage.removeItem(tokenKey),
  /** Calls back when another tab signs in or out. */
  watch: (changed) => addEventListener("storage", (event) => event.key === tokenKey && changed()),
};

/** Is JSON.parse, except that an integer which a double would round, as a snapshot's id, stays a string. */
function parse(text) {
  const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
  return JSON.parse(text.replace(stringOrNumber, (found) => (/^-?\d+$/.test(found) && !Number.isSafeInteger(Number(found)) ? `"${found}"` : found)));
}

/** Is fetch, with the reply parsed and every failure thrown as an error that people can read. */
export async function send(url, options) {
  let reply, text;
  try {
    reply = await fetch(url, { cache: "no-store", ...options });
    text = await reply.text();
  } catch (cause) {
    throw new Error(`There is no answer from ${new URL(url).host}.`, { cause });
  }
  const body = reply.headers.get("Content-Type")?.includes("json") ? parse(text) : null;
  if (!reply.ok) throw new APIError(reply.status, body);
  return body;
}

async function call(path, options = {}) {
  const bearer = token.get();
  try {
    return await send(`${serverURL}/${path}`, { ...options, headers: { ...options.headers, ...(bearer && { Authorization: `Bearer ${bearer}` }) } });
  } catch (error) {
    if (error.status === 401 && bearer && bearer === token.get()) {
      token.clear();
      dispatchEvent(new Event("signed-out"));
    }
    throw error;
  }
}

/** A list repeats its parameter. Spaces are %20, since a plus means a plus to Iceberg REST. */
export function queryString(query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value ?? []].flat().map((item) => `${key}=${encodeURIComponent(item)}`));
  return pairs.length ? `?${pairs.join("&")}` : "";
}

export const get = (route, query) => call(`tarn/v1/${route}${queryString(query)}`);

/** Gives nothing in place of a part that the caller may not see. */
export function unlessRefused(error) {
  if (error.status !== 403) throw error;
}

/** Lists the metalakes that the caller can see, each with its catalogs. */
export async function metalakes() {
  const all = (await get("metalakes")).metalakes;
  const catalogsOf = async ({ name }) => (await get(`metalakes/${encodeURIComponent(name)}/catalogs`).catch(unlessRefused))?.catalogs ?? [];
  return Promise.all(all.map(async (metalake) => ({ ...metalake, catalogs: metalake.enabled ? await catalogsOf(metalake) : [] })));
}

export const enabledCatalogs = async () => (await metalakes()).flatMap((metalake) => metalake.catalogs).filter((catalog) => catalog.enabled);

const pageSize = 100;

/** A catalog at a revision. Without one, that is the head of its default branch. */
export class Catalog {
  constructor(info, ref) {
    Object.assign(this, { info, name: info.name, ref: ref || undefined });
  }

  static async open(name, ref) {
    return new Catalog(await get(`catalogs/${encodeURIComponent(name)}`), ref);
  }

  get shortName() { return this.name.slice(this.name.indexOf(".") + 1); }
  get defaultBranch() { return this.info["default-branch"]; }
  get revision() { return this.ref ?? this.defaultBranch; }
  get warehouse() { return this.ref ? `${this.name}@${this.ref}` : this.name; }

  at(ref) { return new Catalog(this.info, ref === this.defaultBranch ? undefined : ref); }

  get(route, query) { return get(`catalogs/${encodeURIComponent(this.name)}/${route}`, query); }

  /** Is get for a route that takes a ref. */
  read(route, query) { return this.get(route, { ...query, ref: this.ref }); }

  post(route, body) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    return call(`tarn/v1/catalogs/${encodeURIComponent(this.name)}/${route}`, options);
  }

  #iceberg(segments, query) {
    return call(`v1/${[this.warehouse, "namespaces", ...segments].map(encodeURIComponent).join("/")}${queryString(query)}`);
  }

  load(kind, path) {
    if (kind === "namespace") return this.#iceberg([path.join("\x1f")]);
    if (kind === "table" || kind === "view") return this.#iceberg([path.slice(0, -1).join("\x1f"), `${kind}s`, path.at(-1)]);
    return this.read("asset", { kind, path });
  }

  /** Gives one page of the names of a kind in a namespace. */
  async list(kind, path, pageToken) {
    const paging = { pageSize, pageToken: pageToken ?? "" };
    if (kind === "namespace") {
      const reply = await this.#iceberg([], { ...paging, parent: path.length ? path.join("\x1f") : null });
      return page(reply, reply.namespaces.map((child) => child.at(-1)));
    } else if (kind === "table" || kind === "view") {
      const reply = await this.#iceberg([path.join("\x1f"), `${kind}s`], paging);
      return page(reply, reply.identifiers.map((identifier) => identifier.name));
    }
    const reply = await this.read("assets", { kind, path, pageSize, pageToken });
    return page(reply, reply.names);
  }

  /** Returns a source of pages for a list of Tarn's own API. */
  pages(route, member, query) {
    return async (pageToken) => {
      const reply = await this.get(route, { pageSize, ...query, pageToken });
      return page(reply, reply[member]);
    };
  }
}

const page = (reply, items) => ({ items, next: reply["next-page-token"] });

/** Returns a source of pages for a list that has come whole. */
export const pagesOf = (all) => async (from = 0) => ({ items: all.slice(from, from + pageSize), next: from + pageSize < all.length ? from + pageSize : null });
