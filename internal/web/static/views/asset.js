// A fileset, a topic or a model.
import { pagesOf } from "../api.js";
import { h } from "../dom.js";
import { bytes } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, code, facts, failure, note, properties, when } from "../parts.js";
import { linkWith } from "../routes.js";
import { pagedTable } from "../widgets.js";
import { openEntry } from "./entry.js";

const unnamedLocation = "unknown";

async function files(catalog, path, query) {
  const levels = (query.file ?? "").split("/").filter(Boolean);
  const directory = (to, text) => h("a.entry", { href: linkWith({ file: to.join("/") || null }) }, icon("namespace"), h("span", null, text));
  const cells = (file) => [
    file.directory ? directory([...levels, file.name], file.name) : h("span.entry", null, icon("fileset"), h("span", null, file.name)),
    when(file.modified), !file.directory && bytes(file.bytes),
  ];
  const list = await catalog.read("files", { path, file: query.file, location: query.location })
    .then((reply) => pagedTable(pagesOf(reply.files), ["Name", "Modified", ">Size"], cells), (error) => h("div.padded", null, failure(error)));
  return card(["Files", levels.length > 0 && code(levels.join("/"))], list ?? note("There are no files here."), levels.length > 0 && directory(levels.slice(0, -1), "Up"));
}

async function versions(catalog, path) {
  const pairs = (values) => Object.entries(values ?? {}).map(([key, value]) => h("div", null, code(`${key} = ${value}`)));
  const cells = (v) => [[h("strong", null, v.number), " ", v.aliases?.map((alias) => badge(alias, "accent"))], pairs(v.uris), [v.comment, pairs(v.properties)], when(v.created)];
  const all = (await catalog.read("versions", { path })).versions.reverse();
  return card("Versions", await pagedTable(pagesOf(all), ["Version", "URIs", "About", "Added"], cells) ?? note("The model has no versions yet."));
}

export async function assetView({ catalog, view: kind, path, query }) {
  const [asset, head] = await openEntry(catalog, kind, path, (entry) => entry.comment);
  const { storage } = asset;
  const locations = Object.entries(storage?.locations ?? {}).map(([name, uri]) =>
    [name === unnamedLocation ? "Location" : `Location ${name}`, h("a", { href: linkWith({ location: name, file: null }) }, code(uri))]);
  return [
    head,
    kind === "fileset" && await files(catalog, path, query),
    kind === "model" && await versions(catalog, path),
    card("About", facts([["Storage", storage && (storage.managed ? "Managed by Tarn" : "External")], ...locations, ["Created", when(asset.created)], ["Changed", asset.updated && when(asset.updated)]])),
    properties(asset.properties),
  ];
}
