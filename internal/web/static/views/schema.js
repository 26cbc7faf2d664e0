// An Iceberg schema's columns, and how they changed from one schema to the next.
import { h } from "../dom.js";
import { plural } from "../format.js";
import { badge, card, code, muted, note, table, when } from "../parts.js";
import { detailsTable } from "./changes.js";

function childrenOf(type) {
  if (type.type === "list") return [{ id: type["element-id"], name: "element", type: type.element, required: type["element-required"] }];
  if (type.type !== "map") return type.fields ?? [];
  return [{ id: type["key-id"], name: "key", type: type.key, required: true }, { id: type["value-id"], name: "value", type: type.value, required: type["value-required"] }];
}

/** Lists the columns at every depth, each after its parent, with its path and the name of its type. */
export function columnsOf(type, parent = []) {
  return childrenOf(type).flatMap((child) => {
    const path = [...parent, child.name];
    return [{ ...child, path, type: child.type.type ?? child.type }, ...columnsOf(child.type, path)];
  });
}

const nullability = (column) => (column.required ? "required" : "optional");

/** Compares by field id, and answers in the form of a diff's details. */
function differences(older, newer) {
  const [before, after] = [older, newer].map((schema) => new Map(columnsOf(schema).map((column) => [column.id, column])));
  const whole = (column) => column && `${column.type} ${nullability(column)}`;
  const parts = { name: (c) => c.name, type: (c) => c.type, nullability, doc: (c) => c.doc, default: (c) => JSON.stringify(c["write-default"]) };
  const details = [...new Set([...after.keys(), ...before.keys()])].flatMap((id) => {
    const [was, is] = [before.get(id), after.get(id)];
    const name = (is ?? was).path.join(".");
    if (!was || !is) return [{ subject: "column", name, before: whole(was), after: whole(is) }];
    return Object.entries(parts).map(([part, of]) => ({ subject: `column-${part}`, name, before: of(was), after: of(is) }));
  });
  const names = (ids, columns) => ids.map((id) => columns.get(id)?.path.join(".")).join(", ") || null;
  const shared = (ours, theirs) => [...ours.keys()].filter((id) => theirs.has(id));
  for (const [subject, was, is] of [["column-order", shared(before, after), shared(after, before)], ["identifier-fields", identifiers(older), identifiers(newer)]]) {
    if (was.join() !== is.join()) details.push({ subject, before: names(was, before), after: names(is, after) });
  }
  return details.filter((detail) => detail.before !== detail.after);
}

const identifiers = (schema) => schema["identifier-field-ids"] ?? [];

/** `marks` gives further badges for a column's id. */
export function columnsCard(schema, marks = () => null) {
  const rows = columnsOf(schema).map((column) => [
    [column.path.length > 1 && muted(code(`${column.path.slice(0, -1).join(".")}.`)), h("code.strong", null, column.name), " ",
      identifiers(schema).includes(column.id) && badge("identifier", "accent"), marks(column.id)],
    h("code.type", null, column.type), column.required ? "required" : muted("optional"), column.doc, muted(column.id),
  ]);
  return card("Columns", table(["Name", "Type", "Nulls", "Comment", ">Field id"], rows), muted(plural(schema.fields.length, "column")));
}

export function historyCard({ schemas, snapshots = [], "current-schema-id": current }) {
  const ordered = schemas.toSorted((a, b) => a["schema-id"] - b["schema-id"]);
  const steps = ordered.map((schema, i) => {
    const id = schema["schema-id"];
    const written = snapshots.find((snapshot) => snapshot["schema-id"] === id)?.["timestamp-ms"];
    return h("li", null,
      h("div.line", null, h("strong", null, `Schema ${id}`), id === current && badge("current", "good"), written && muted("first written ", when(written))),
      i ? detailsTable(differences(ordered[i - 1], schema)) : note(`The oldest that is kept, with ${plural(schema.fields.length, "column")}.`));
  });
  return card("How the schema changed", steps.length > 1 ? h("ol.changes", null, steps.reverse()) : note("The table has this one schema."));
}
