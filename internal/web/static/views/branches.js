import { h } from "../dom.js";
import { shortID } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, commitLink, heading, muted, note, trailTo, when } from "../parts.js";
import { link } from "../routes.js";
import { paged, pagedTable } from "../widgets.js";
import { emptyCommit, graphPages } from "./graph.js";

/** The graph starts from the default branch, the chosen revision and this many other refs. */
const maxGraphedRefs = 10;

function refCells(catalog, ref) {
  const into = catalog.defaultBranch;
  const to = (view, text, query) => h("a.button.small", { href: link(catalog, view, [], query), "aria-label": `${text} ${ref.name}` }, text);
  return [
    h("a.entry", { href: link(catalog.at(ref.name)) }, icon(ref.kind), h("span", null, ref.name), ref.default && badge("default")),
    muted(ref.kind), ref.head === emptyCommit ? muted("no commits") : commitLink(catalog, ref.head),
    !ref.default && h("div.actions", null, ref.kind === "branch" && to("merge", "Merge", { source: ref.name, into }), to("compare", "Compare", { from: into, to: ref.name })),
  ];
}

function commitRow(catalog, refs, { commit, drawing }) {
  return h("li", null, drawing,
    h("a.subject", { href: link(catalog, "commit", [commit.id]), title: commit.message }, commit.message.split("\n")[0] || shortID(commit.id)),
    h("span.refs", null, refs.filter((ref) => ref.head === commit.id).slice(0, 3).map((ref) => badge([icon(ref.kind), ref.name], ref.kind === "tag" ? "warn" : "accent"))),
    h("span.who", null, commit.author || commit.principal), when(commit.time), h("code.muted", null, shortID(commit.id)));
}

export async function branchesView({ catalog }) {
  const refPages = catalog.pages("refs", "refs");
  const [first, main, chosen] = await Promise.all([
    refPages(), catalog.get(`refs/${encodeURIComponent(catalog.defaultBranch)}`), catalog.ref && catalog.get("log", { ref: catalog.ref, pageSize: 1 }),
  ]);
  const others = ({ items, next }) => ({ items: items.filter((ref) => !ref.default), next });
  const refs = [main, ...others(first).items];
  const graphed = refs.toSorted((a, b) => a.kind.localeCompare(b.kind)).slice(0, 1 + maxGraphedRefs);
  const heads = [...graphed.map((ref) => ref.head), ...(chosen?.commits.map((commit) => commit.id) ?? [])];
  const [list, graph] = await Promise.all([
    pagedTable(async (token) => (token ? others(await refPages(token)) : { items: refs, next: first.next }), ["Name", "Kind", "Head", ">"], (ref) => refCells(catalog, ref)),
    paged(graphPages(catalog, heads), h("ol.graph"), (row) => commitRow(catalog, refs, row)),
  ]);
  return [
    heading({ trail: trailTo(catalog), title: "Branches", actions: h("a.button", { href: link(catalog, "compare") }, "Compare revisions") }),
    card("Branches and tags", h("div.ref-list", null, list)),
    card("Commits", graph ?? note("There are no commits yet."), refs.length > graphed.length && muted("Of the first refs only. Choose another above to add it.")),
  ];
}
