// What the views of all kinds of entry share.
import { unlessRefused } from "../api.js";
import { dotted } from "../format.js";
import { icon } from "../icons.js";
import { badge, heading, trailTo } from "../parts.js";

function labelBadge({ label, values, on }, path) {
  const element = badge([icon("tag"), label, values?.length > 0 && `: ${values.join(", ")}`], "accent");
  if (on.path.length < path.length) element.title = `Inherited from ${dotted(on.path) || "the catalog"}`;
  return element;
}

/** Loads an entry, and makes its heading, with its owner and labels. */
export async function openEntry(catalog, kind, path, commentOf) {
  const entry = await catalog.load(kind, path);
  const [owner, applied] = await Promise.all(["owner", "labels"].map((route) => catalog.read(route, { path }).catch(unlessRefused)));
  const badges = [badge(kind), owner?.name && owner.name !== "anonymous" && badge([icon("person"), `Owner: ${owner.name}`]), applied?.labels.map((label) => labelBadge(label, path))];
  return [entry, heading({ trail: trailTo(catalog, path.slice(0, -1)), symbol: kind, title: path.at(-1), badges, about: commentOf(entry) })];
}
