import { pagesOf } from "../api.js";
import { h } from "../dom.js";
import { bytes, compact, count, none, plural } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, code, empty, facts, figures, muted, note, properties, table, when } from "../parts.js";
import { pagedTable, tabs } from "../widgets.js";
import { chart } from "./chart.js";
import { connect } from "./connect.js";
import { openEntry } from "./entry.js";
import { columnsCard, columnsOf, historyCard } from "./schema.js";

const currentOf = (metadata, list, id, current) => metadata[list]?.find((item) => item[id] === metadata[current]);

/** Is the current snapshot and those of its ancestors that are kept, oldest first. */
function lineage({ snapshots = [], "current-snapshot-id": current }) {
  const unseen = new Map(snapshots.map((snapshot) => [snapshot["snapshot-id"], snapshot]));
  const found = [];
  for (let at = unseen.get(current); at; at = unseen.get(at["parent-snapshot-id"])) {
    unseen.delete(at["snapshot-id"]);
    found.push(at);
  }
  return found.reverse();
}

function charts(metadata) {
  const series = (key) => lineage(metadata).filter(({ summary }) => /^\d{1,19}$/.test(summary?.[key]))
    .map((snapshot) => ({ time: snapshot["timestamp-ms"], value: Number(snapshot.summary[key]) })).sort((a, b) => a.time - b.time);
  return h("div.pair", null, chart("Rows", series("total-records"), compact, count), chart("Size", series("total-files-size"), bytes, bytes));
}

async function snapshotsCard({ snapshots = [], refs = {} }) {
  const signed = (sign, value, tone) => Number(value) > 0 && h(`span.${tone}`, null, ` ${sign}${count(value)}`);
  const cells = ({ "snapshot-id": id, "timestamp-ms": time, summary = {} }) => [
    [code(id), " ", Object.keys(refs).filter((name) => refs[name]["snapshot-id"] === id).map((name) => badge([icon(refs[name].type), name], "accent"))],
    when(time), summary.operation ?? none, [signed("+", summary["added-records"], "added"), signed("−", summary["deleted-records"], "removed")],
    count(summary["total-records"]), count(summary["total-data-files"]), bytes(summary["total-files-size"]),
  ];
  const newestFirst = snapshots.toReversed().sort((a, b) => b["timestamp-ms"] - a["timestamp-ms"]);
  const list = await pagedTable(pagesOf(newestFirst), ["Snapshot", "Made", "Operation", ">Rows changed", ">Rows", ">Files", ">Size"], cells);
  return list ? card("Snapshots", list, muted(plural(snapshots.length, "snapshot"))) : card(null, empty("commit", "No snapshots", "Nothing has been written to this table yet."));
}

function details({ metadata, "metadata-location": file }, schema, partitioning) {
  const source = (field) => code(columnsOf(schema).find((column) => column.id === field["source-id"])?.path.join(".") ?? `field ${field["source-id"] ?? field["source-ids"]}`);
  const order = currentOf(metadata, "sort-orders", "order-id", "default-sort-order-id")?.fields ?? [];
  return [
    h("div.pair", null,
      card("Partitioning", partitioning.length ? table(["Field", "Transform", "Column"], partitioning.map((f) => [code(f.name), h("code.type", null, f.transform), source(f)])) : note("The table is not partitioned.")),
      card("Sort order", order.length ? table(["Column", "Transform", "Direction"], order.map((f) => [source(f), h("code.type", null, f.transform), `${f.direction}, ${f["null-order"]}`])) : note("The table is not sorted."))),
    properties(metadata.properties),
    card("Storage", facts([["Location", code(metadata.location)], ["Metadata file", code(file)], ["Table UUID", code(metadata["table-uuid"])], ["Format version", metadata["format-version"]]])),
  ];
}

export async function tableView({ catalog, path, query }) {
  const [loaded, head] = await openEntry(catalog, "table", path, (entry) => entry.metadata.properties?.comment);
  const { metadata } = loaded;
  const schema = currentOf(metadata, "schemas", "schema-id", "current-schema-id") ?? metadata.schema;
  const partitioning = currentOf(metadata, "partition-specs", "spec-id", "default-spec-id")?.fields ?? metadata["partition-spec"] ?? [];
  const snapshot = currentOf(metadata, "snapshots", "snapshot-id", "current-snapshot-id");
  const total = (key) => (snapshot ? snapshot.summary?.[`total-${key}`] : 0);
  const partitionMarks = (id) => partitioning.filter((f) => f["source-id"] === id && f.transform !== "void").map((f) => badge(`partition: ${f.transform}`));
  return [
    head,
    figures([["Rows", count(total("records"))], ["Size", bytes(total("files-size"))], ["Data files", count(total("data-files"))],
      ["Snapshots", count(metadata.snapshots?.length ?? 0)], ["Last changed", when(metadata["last-updated-ms"])]]),
    tabs("tab", query, [
      ["overview", "Overview", () => [snapshot && charts(metadata), columnsCard(schema, partitionMarks)]],
      ["history", "Schema history", () => historyCard({ schemas: [schema], ...metadata })],
      ["snapshots", "Snapshots", () => snapshotsCard(metadata)],
      ["details", "Partitioning and properties", () => details(loaded, schema, partitioning)],
      ["connect", "Connect", () => connect(catalog, path, query)],
    ]),
  ];
}
