import { h } from "../dom.js";
import { capital, dotted, moment, shortRevision } from "../format.js";
import { icon } from "../icons.js";
import { badge, button, card, empty, field, heading, kinds, note, trailTo, when } from "../parts.js";
import { go, link } from "../routes.js";
import { author } from "../session.js";
import { action, dialog, pagedTable } from "../widgets.js";

function confirmUndrop(catalog, { kind, path, id }) {
  const problem = h("div");
  const name = h("input", { name: "name", value: path.at(-1), required: true, spellcheck: "false" });
  const onsubmit = action(problem, async () => {
    const as = name.value === path.at(-1) ? undefined : [...path.slice(0, -1), name.value];
    const back = await catalog.post("undrop", { kind, path, id, as, ref: catalog.ref, author: author() });
    box.close();
    go(link(catalog, kind, back.path));
  });
  const box = dialog(`Undrop ${dotted(path)}`, h("form.stack", { onsubmit },
    note(`The ${kind} comes back on ${shortRevision(catalog.revision)}, with its owner, labels and grants.`), field("Name", name), problem,
    h("div.actions", null, button("Cancel", () => box.close()), h("button.button.primary", null, "Undrop"))));
}

async function listing(catalog, kind) {
  const cells = (entry) => [
    h("span.entry", null, icon(kind), h("span", null, dotted(entry.path)),
      entry.unregistered && badge("unregistered"), entry["held-until"] && badge(`purged, held until ${moment(entry["held-until"])}`, "warn")),
    when(entry.dropped), entry["dropped-by"],
    h("button.button.small", { type: "button", "aria-label": `Undrop ${dotted(entry.path)}`, onclick: () => confirmUndrop(catalog, entry) }, "Undrop"),
  ];
  const list = await pagedTable(catalog.pages("dropped", "dropped", { kind, ref: catalog.ref }), ["Name", "Dropped", "By", ">"], cells);
  return list && card(`${capital(kind)}s`, h("div.hits", null, list));
}

export async function droppedView({ catalog }) {
  const lists = await Promise.all(kinds.map((kind) => listing(catalog, kind)));
  return [
    heading({ trail: trailTo(catalog), title: "Dropped", about: `What was dropped on ${shortRevision(catalog.revision)}, and can be brought back.` }),
    lists.some(Boolean) ? lists : card(null, empty("dropped", "Nothing to bring back", "A dropped table waits here until it is purged.")),
  ];
}
