// The changes in a diff, down to columns.
import { h } from "../dom.js";
import { capital, count, dotted } from "../format.js";
import { icon } from "../icons.js";
import { badge, code, entryLink, muted, note } from "../parts.js";
import { paged } from "../widgets.js";

const tones = { added: "good", dropped: "bad", changed: "warn", renamed: "accent" };
const counted = ["rows", "snapshot-count", "position-deletes", "equality-deletes"];

export function detailsTable(details) {
  const row = ({ subject, name, before, after }) => {
    const value = (tag, text) => text != null && h(tag, null, counted.includes(subject) ? count(text) : text || '""');
    return h("tr", null, h("th", { scope: "row" }, subject === "sql" ? "SQL" : capital(subject.replaceAll("-", " "))), h("td", null, name && code(name)),
      h("td", null, h("div.line", null, value("del", before), before != null && after != null && icon("arrow"), value("ins", after))));
  };
  return details?.length > 0 && h("table.details", null, h("tbody", null, details.map(row)));
}

/** `after` is the catalog at the revision that has the change. */
function changeItem(after, change) {
  const { action, kind, path } = change;
  const name = action === "dropped" ? h("span.entry", null, icon(kind), h("span", null, dotted(path))) : entryLink(after, kind, path);
  return h("li", null,
    h("div.line", null, name, badge(action, tones[action]), change["old-path"] && muted(`from ${dotted(change["old-path"])}`)),
    detailsTable(change.details),
    change.incomplete && note("A metadata file could not be read, so this is only what the catalog knows."));
}

/** Gives null if there are no changes. */
export const changeList = (source, after) => paged(source, h("ol.changes"), (change) => changeItem(after, change));

export const diffPages = (catalog, from, to) => catalog.pages("diff", "changes", { from, to });
