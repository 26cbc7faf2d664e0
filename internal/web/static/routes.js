// An address is #/VIEW or #/METALAKE.CATALOG/VIEW/NAME/NAME..., and then a query. It holds
// all that a view shows, so it can be shared. Opening one never writes.
import { queryString } from "./api.js";

export function currentRoute() {
  const [, address, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const levels = address.split("/").filter(Boolean).map(decodeURIComponent);
  const catalog = levels[0]?.includes(".") ? levels.shift() : undefined;
  const view = levels.shift() ?? (catalog ? "namespace" : "home");
  return { catalog, view, path: levels, query: Object.fromEntries(new URLSearchParams(query)) };
}

const address = (levels, query) => `#/${levels.map(encodeURIComponent).join("/")}${queryString(query)}`;

/** Is the address of a view of the whole server. */
export const serverLink = (view, query) => address([view], query);

/** Is the address of a view of a catalog, at its revision. */
export const link = (catalog, view = "namespace", path = [], query = {}) =>
  address(view === "namespace" && !path.length ? [catalog.name] : [catalog.name, view, ...path], { ref: catalog.ref, ...query });

/** Is the current address, with some of its query changed. */
export function linkWith(changes) {
  const { catalog, view, path, query } = currentRoute();
  const kept = Object.fromEntries(Object.entries(query).filter(([key]) => /^\w+$/.test(key)));
  return address([catalog, view, ...path].filter(Boolean), { ...kept, ...changes });
}

/** Draws the current address again, with fresh data. */
export const refresh = () => dispatchEvent(new Event("hashchange"));

export function go(hash) {
  if (hash === location.hash) refresh();
  else location.hash = hash;
}
