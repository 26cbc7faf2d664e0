// A namespace, or with an empty path the catalog itself.
import { h } from "../dom.js";
import { capital } from "../format.js";
import { badge, card, code, empty, entryLink, facts, heading, kinds, properties } from "../parts.js";
import { serverLink } from "../routes.js";
import { paged } from "../widgets.js";
import { firstTable } from "./connect.js";
import { openEntry } from "./entry.js";

async function listing(catalog, kind, path) {
  const list = await paged((token) => catalog.list(kind, path, token), h("ul.names"), (name) => h("li", null, entryLink(catalog, kind, [...path, name], name)));
  return list && card(`${capital(kind)}s`, list);
}

async function rootView(catalog) {
  const { info } = catalog;
  const namespaces = await listing(catalog, "namespace", []);
  const trail = [["Catalogs", serverLink("catalogs")], [catalog.name.split(".")[0], serverLink("catalogs")]];
  return [
    heading({ trail, symbol: "catalog", title: catalog.shortName, badges: badge(`${info.type} catalog`), about: info.comment }),
    namespaces ?? nothingYet(catalog, []),
    card("Settings", facts([
      ["Warehouse", info.location && code(info.location)], ["Default branch", catalog.defaultBranch],
      ["Files are cleaned up by", info.cleanup === "tarn" ? code("tarn gc") : info.cleanup], ["Storage access", info["storage-access"]],
    ])),
    Object.keys(info.properties).length > 0 && properties(info.properties),
  ];
}

function nothingYet(catalog, path) {
  const holdsTables = !kinds.includes(catalog.info.type);
  return holdsTables ? firstTable(catalog, path) : card(null, empty("namespace", "Nothing here yet", "See ", code(`tarn ${path.length ? catalog.info.type : "namespace"} create --help`), "."));
}

export async function namespaceView({ catalog, path }) {
  if (!path.length) return rootView(catalog);
  const [namespace, head] = await openEntry(catalog, "namespace", path, (entry) => entry.properties?.comment);
  const lists = await Promise.all(kinds.map((kind) => listing(catalog, kind, path)));
  const { comment, ...others } = namespace.properties ?? {};
  return [head, lists.some(Boolean) ? lists : nothingYet(catalog, path), Object.keys(others).length > 0 && properties(others)];
}
