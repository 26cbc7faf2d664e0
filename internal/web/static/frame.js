// What surrounds every view: the side bar, the choice of ref, and the search box.
import { token } from "./api.js";
import { fill, h } from "./dom.js";
import { shortRevision } from "./format.js";
import { icon } from "./icons.js";
import { badge, kinds, note } from "./parts.js";
import { go, link, linkWith, serverLink } from "./routes.js";
import { session } from "./session.js";
import { action, dialog } from "./widgets.js";

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("tarn-theme") ?? "";

/** A choice that matches the system's is forgotten, so the page follows the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem("tarn-theme", root.dataset.theme);
}

function signOut() {
  token.clear();
  dispatchEvent(new Event("signed-out"));
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select, dialog")) return;
  event.preventDefault();
  document.querySelector("#search")?.select();
});

const maxOfferedRefs = 50;

function chooseRef(catalog) {
  const at = (name) => linkWith({ ref: catalog.at(name).ref });
  const list = h("ul.choices");
  const problem = h("div");
  let refs = [];
  const offer = () => {
    const found = refs.filter((ref) => ref.name.toLowerCase().includes(input.value.trim().toLowerCase()));
    fill(list, found.slice(0, maxOfferedRefs).map((ref) => h("li", null,
      h("a.entry", { href: at(ref.name), onclick: () => box.close() }, icon(ref.kind), h("span", null, ref.name), ref.default && badge("default")))));
  };
  const input = h("input", { "aria-label": "Revision", placeholder: "Branch, tag or commit", spellcheck: "false", oninput: offer });
  const onsubmit = (event) => {
    event.preventDefault();
    box.close();
    go(at(input.value.trim()));
  };
  const box = dialog("Browse at a revision", h("form", { onsubmit }, input), list, problem, note("Enter opens what you typed, such as a commit's id or main~3."));
  action(problem, async () => {
    refs = (await catalog.get("refs", { pageSize: 1000 })).refs.sort((a, b) => b.default - a.default);
    offer();
  })();
}

function sideBar(route, catalog) {
  const item = (symbol, text, href, views) => h("a", { href, "aria-current": views.includes(route.view) && "page" }, icon(symbol), h("span", null, text));
  return h("nav.side", { "aria-label": "Main" },
    h("a.brand", { href: "#/" }, h("img", { src: "web/logo.svg", alt: "" }), "Tarn"),
    catalog && h("div.group", null, h("p", { title: catalog.name }, catalog.name),
      item("namespace", "Browse", link(catalog), kinds),
      item("branch", "Branches", link(catalog, "branches"), ["branches", "commit", "compare", "merge"]),
      item("dropped", "Dropped", link(catalog, "dropped"), ["dropped"])),
    h("div.group", null, h("p", null, "Server"),
      item("catalog", "Catalogs", serverLink("catalogs"), ["catalogs"]),
      item("cluster", "Cluster", serverLink("cluster"), ["cluster"])),
    h("div.group.last", null,
      h("button", { type: "button", onclick: switchTheme }, icon("theme"), h("span", null, "Light or dark")),
      session.who["signed-in"] && h("button", { type: "button", onclick: signOut }, icon("person"), h("span", null, `Sign out ${session.who.name}`))));
}

function topBar(route, catalog) {
  const label = catalog ? `Search ${catalog.name}` : "Search every catalog";
  const input = h("input", { id: "search", type: "search", required: true, placeholder: label, "aria-label": label, spellcheck: "false", value: route.query.text });
  const onsubmit = (event) => {
    event.preventDefault();
    go(catalog ? link(catalog, "search", [], { text: input.value }) : serverLink("search", { text: input.value }));
  };
  const followsRef = catalog && !["commit", "compare", "merge"].includes(route.view);
  return h("header.top", null,
    followsRef && h("button.button.ref", { type: "button", title: "Browse at another branch, tag or commit", "aria-haspopup": "dialog", onclick: () => chooseRef(catalog) },
      icon("branch"), h("span", null, shortRevision(catalog.revision ?? "")), icon("down")),
    h("form.search", { role: "search", onsubmit }, icon("search"), input, h("kbd", { "aria-hidden": "true" }, "/")));
}

// The side bar keeps the last catalog at hand on views of the whole server, for whoever opened it.
let last = {};

export function showFrame(route, catalog, content) {
  if (catalog || last.who !== session.who) last = { catalog, who: session.who };
  const skip = h("button.button.skip", { type: "button", onclick: () => document.querySelector("h1").focus() }, "Skip to content");
  fill(document.body, h("div.frame", null, skip, sideBar(route, last.catalog), h("div.column", null, topBar(route, catalog), h("main.stack", null, content))));
}
