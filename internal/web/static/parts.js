// The parts that views are made of. They hold no state; widgets.js has those that do.
import { h } from "./dom.js";
import { ago, dotted, moment, none, shortID } from "./format.js";
import { icon } from "./icons.js";
import { link } from "./routes.js";

export const kinds = ["namespace", "table", "view", "fileset", "topic", "model"];

/** A tone is "good", "warn", "bad" or "accent". */
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, null, text);

export const code = (text) => h("code", null, text);

export const muted = (...children) => h("span.muted", null, children);

export const when = (time) => (time ? h("time", { title: moment(time) }, ago(time)) : none);

export const button = (text, onclick, style = "plain") => h(`button.button.${style}`, { type: "button", onclick }, text);

export const entryLink = (catalog, kind, path, text = dotted(path)) => h("a.entry", { href: link(catalog, kind, path) }, icon(kind), h("span", null, text));

export const commitLink = (catalog, id) => h("a.id", { href: link(catalog, "commit", [id]) }, shortID(id));

export const field = (label, control) => h("label.field", null, h("span", null, label), control);

/** Starts a view. A trail is a list of [text, address]. */
export function heading({ trail = [], symbol, title, badges, about, actions }) {
  return h("header.heading", null,
    trail.length > 0 && h("nav.trail", { "aria-label": "Breadcrumb" }, trail.map(([text, href]) => h("a", { href }, text))),
    h("div.title", null, symbol && icon(symbol), h("h1", { tabindex: -1 }, title), badges, h("div.actions", null, actions)),
    about && h("p.about", null, about));
}

/** Is the trail down to a namespace. */
export const trailTo = (catalog, path = []) => [[catalog.name, link(catalog)], ...path.map((level, i) => [level, link(catalog, "namespace", path.slice(0, i + 1))])];

export const card = (title, body, aside) => h("section.card", null, title && h("header", null, h("h2", null, title), aside), body);

export const note = (...children) => h("p.note", null, children);

export const empty = (symbol, title, ...text) => h("div.empty", null, icon(symbol), h("h2", null, title), h("p", null, text));

export const banner = (tone, ...children) =>
  h(`div.banner.${tone}`, { role: tone === "bad" ? "alert" : "status" }, icon(tone === "good" ? "check" : "warning"), h("div", null, children));

export const failure = (error) => banner("bad", error.message);

/** Makes a table. A column's title that starts with ">" is for numbers. */
export function grid(titles, rows = []) {
  const align = (i) => (titles[i].startsWith(">") ? ".number" : "");
  const row = (cells) => h("tr", null, cells.map((cell, i) => h(`td${align(i)}`, null, cell)));
  const body = h("tbody", null, rows.map(row));
  const head = h("thead", null, h("tr", null, titles.map((title, i) => h(`th${align(i)}`, { scope: "col" }, title.replace(">", "")))));
  return { element: h("div.scroll", null, h("table", null, head, body)), body, row };
}

export const table = (titles, rows) => grid(titles, rows).element;

/** Lists [name, value] pairs, without those that have no value. */
export const facts = (pairs) => h("dl.facts", null, pairs.filter(([, value]) => value != null && value !== false).map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))));

export const figures = (pairs) => h("dl.figures", null, pairs.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))));

export function properties(values = {}) {
  const keys = Object.keys(values).sort();
  return card("Properties", keys.length ? facts(keys.map((key) => [code(key), code(values[key])])) : note("None are set."));
}
