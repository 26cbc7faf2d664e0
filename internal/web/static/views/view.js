// An Iceberg view.
import { h } from "../dom.js";
import { dotted } from "../format.js";
import { badge, card, code, facts, properties, when } from "../parts.js";
import { snippet } from "../widgets.js";
import { openEntry } from "./entry.js";
import { columnsCard } from "./schema.js";

export async function sqlView({ catalog, path }) {
  const [{ metadata }, head] = await openEntry(catalog, "view", path, (entry) => entry.metadata.properties?.comment);
  const version = metadata.versions.find((v) => v["version-id"] === metadata["current-version-id"]);
  return [
    head,
    version.representations.filter((r) => r.type === "sql").map(({ sql, dialect }) => card("Query", h("div.padded", null, snippet(sql)), badge(dialect))),
    columnsCard(metadata.schemas.find((schema) => schema["schema-id"] === version["schema-id"])),
    card("About", facts([
      ["Version", version["version-id"]], ["Changed", when(version["timestamp-ms"])],
      ["Default namespace", code(dotted(version["default-namespace"] ?? []))], ["Location", code(metadata.location)],
    ])),
    properties(metadata.properties),
  ];
}
