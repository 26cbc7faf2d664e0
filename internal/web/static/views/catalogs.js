import { enabledCatalogs, metalakes } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, code, empty, heading, muted, note, table } from "../parts.js";
import { link, serverLink } from "../routes.js";

/** Goes straight to the catalog, if there is only one. */
export async function homeView() {
  const catalogs = await enabledCatalogs();
  return { redirect: catalogs.length === 1 ? link(catalogs[0]) : serverLink("catalogs") };
}

export function metalakeCard(metalake) {
  const row = (catalog) => [
    h("a.entry", { href: link(catalog) }, icon("catalog"), h("span", null, catalog.name), !catalog.enabled && badge("disabled", "warn")),
    badge(catalog.type), catalog.comment, code(catalog.location),
  ];
  const settings = Object.entries(metalake.properties ?? {}).map(([key, value]) => badge(`${key} = ${value}`));
  return card([icon("metalake"), metalake.name, !metalake.enabled && badge("disabled", "warn"), muted(metalake.comment), settings],
    metalake.catalogs.length ? h("div.catalogs", null, table(["Catalog", "Type", "Comment", "Warehouse"], metalake.catalogs.map(row))) : note("No catalogs to show."),
    muted(plural(metalake.catalogs.length, "catalog")));
}

export async function catalogsView() {
  const all = await metalakes();
  return [
    heading({ title: "Catalogs", about: "Each metalake on this server, with its catalogs." }),
    all.length ? all.map(metalakeCard) : card(null, empty("catalog", "Nothing to show", "No catalog has been granted to you. An admin can do that with ", code("tarn grant"), ".")),
  ];
}
