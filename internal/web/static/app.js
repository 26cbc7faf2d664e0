// Draws the view that the address names. A view is an async function from a route to its elements.
import { APIError, Catalog, token } from "./api.js";
import { fill, h } from "./dom.js";
import { showFrame } from "./frame.js";
import { button, card, failure, heading, trailTo } from "./parts.js";
import { currentRoute, refresh } from "./routes.js";
import { loadSession, session } from "./session.js";
import { assetView } from "./views/asset.js";
import { branchesView } from "./views/branches.js";
import { catalogsView, homeView } from "./views/catalogs.js";
import { clusterView } from "./views/cluster.js";
import { commitView, compareView } from "./views/diff.js";
import { droppedView } from "./views/dropped.js";
import { mergeView } from "./views/merge.js";
import { namespaceView } from "./views/namespace.js";
import { searchView } from "./views/search.js";
import { signInView } from "./views/sign-in.js";
import { tableView } from "./views/table.js";
import { sqlView } from "./views/view.js";

const serverViews = new Map(Object.entries({ home: homeView, catalogs: catalogsView, cluster: clusterView, search: searchView }));

const catalogViews = new Map(Object.entries({
  namespace: namespaceView, table: tableView, view: sqlView, fileset: assetView, topic: assetView, model: assetView,
  search: searchView, branches: branchesView, commit: commitView, compare: compareView, merge: mergeView, dropped: droppedView,
}));

const needsPath = ["table", "view", "fileset", "topic", "model", "commit"];

function errorView(error, catalog) {
  if (error instanceof TypeError) console.error(error);
  const title = { 403: "Not allowed", 404: "Not found" }[error.status] ?? "That did not work";
  return [heading({ trail: catalog ? trailTo(catalog) : [["Catalogs", "#/catalogs"]], title, actions: button("Try again", refresh) }), failure(error)];
}

async function load() {
  let route = { query: {} }, catalog;
  try {
    await loadSession();
    if (!session.who) return { content: signInView() };
    route = currentRoute();
    catalog = route.catalog && await Catalog.open(route.catalog, route.query.ref);
    const view = (catalog ? catalogViews : serverViews).get(route.view);
    if (!view || needsPath.includes(route.view) && !route.path.length) throw new APIError(404, { error: { message: "The page has no such address." } });
    return { route, catalog, content: await view({ ...route, catalog }) };
  } catch (error) {
    return { route, catalog, content: errorView(error, catalog) };
  }
}

let draws = 0;

async function draw() {
  const mine = ++draws;
  document.body.setAttribute("aria-busy", "true");
  const { route, catalog, content } = await load();
  if (mine !== draws) return; // A later address has overtaken this one.
  if (content.redirect) return location.replace(content.redirect);
  const first = !document.body.querySelector("main");
  if (session.who) showFrame(route, catalog, content);
  else fill(document.body, h("main.alone", null, card(null, content)));
  const title = document.querySelector("h1");
  document.title = [title.textContent, catalog?.name, "Tarn"].filter(Boolean).join(" · ");
  scrollTo(0, 0);
  (document.querySelector("[autofocus]") ?? (first ? null : title))?.focus({ preventScroll: true });
  document.body.removeAttribute("aria-busy");
}

function changePerson() {
  session.who = null;
  draw();
}

addEventListener("hashchange", draw);
addEventListener("signed-out", changePerson);
token.watch(changePerson);
draw();
