// Searches one catalog at its revision, or else every catalog, and the names of the catalogs too.
import { Catalog, metalakes } from "../api.js";
import { h } from "../dom.js";
import { shortRevision } from "../format.js";
import { badge, card, code, empty, entryLink, heading, muted } from "../parts.js";
import { serverLink } from "../routes.js";
import { pagedTable } from "../widgets.js";
import { metalakeCard } from "./catalogs.js";

async function hits(catalog, text) {
  const named = (what, names) => names?.length > 0 && h("span", null, muted(what), names.map((name) => [" ", code(name)]));
  const cells = (hit) => [entryLink(catalog, hit.kind, hit.path), badge(hit.kind),
    h("div.line", null, hit["in-name"] && muted("name"), hit["in-comment"] && muted("comment"), named("columns", hit.columns), named("labels", hit.labels))];
  const list = await pagedTable(catalog.pages("search", "hits", { text, ref: catalog.ref, pageSize: 50 }), ["Name", "Kind", "Found in"], cells);
  return list && card(`In ${catalog.name}`, h("div.hits", null, list));
}

async function everywhere(text) {
  const all = await metalakes();
  const matches = ({ name }) => name.toLowerCase().includes(text.trim().toLowerCase());
  const named = all.map((metalake) => ({ ...metalake, catalogs: metalake.catalogs.filter(matches) })).filter((metalake) => matches(metalake) || metalake.catalogs.length);
  const catalogs = all.flatMap((metalake) => metalake.catalogs).filter((catalog) => catalog.enabled);
  return [...named.map(metalakeCard), ...await Promise.all(catalogs.map((info) => hits(new Catalog(info), text)))];
}

export async function searchView({ catalog, query: { text = "" } }) {
  const found = catalog ? [await hits(catalog, text)] : await everywhere(text);
  return [
    heading({
      title: `Results for “${text}”`,
      about: catalog ? `In ${catalog.name}, at ${shortRevision(catalog.revision)}.` : "In every catalog, on its default branch.",
      actions: catalog && h("a.button", { href: serverLink("search", { text }) }, "Search every catalog"),
    }),
    found.some(Boolean) ? found : card(null, empty("search", "Nothing found", "Each word must start a word of a name, a column, a comment or a label.")),
  ];
}
