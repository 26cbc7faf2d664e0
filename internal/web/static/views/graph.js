// The commit graph. The API's log follows first parents, so this walks several logs at once.
import { svg } from "../dom.js";

/** Is the parent of every catalog's first commit. */
export const emptyCommit = "2e1cfa82b035c26cbbbdae632cea070514eb8b773f616aaeaf668e2f0be8f10d";

const pageSize = 30;

/** Returns a source of pages of all that some heads reach: newest first, and each commit before its parents. */
function walk(catalog, heads) {
  const waiting = new Map(), listed = new Set([emptyCommit]);
  const frontier = new Set(heads.filter((id) => !listed.has(id)));

  async function fetchFrom(id) {
    const { commits } = await catalog.get("log", { ref: id, pageSize });
    for (const commit of commits) if (!listed.has(commit.id)) waiting.set(commit.id, commit);
  }
  async function next() {
    await Promise.all([...frontier].filter((id) => !waiting.has(id)).map(fetchFrom));
    const parents = new Set([...waiting.values()].flatMap((commit) => commit.parents));
    const [commit] = [...frontier].map((id) => waiting.get(id)).sort((a, b) => parents.has(a.id) - parents.has(b.id) || new Date(b.time) - new Date(a.time));
    frontier.delete(commit.id);
    waiting.delete(commit.id);
    listed.add(commit.id);
    const open = commit.parents.filter((id) => !listed.has(id));
    open.forEach((id) => frontier.add(id));
    return { commit, open };
  }
  const items = []; // It outlasts a failed request, so that trying again skips nothing.
  return async () => {
    while (frontier.size && items.length < pageSize) items.push(await next());
    return { items: items.splice(0), next: frontier.size > 0 };
  };
}

const [rowHeight, laneWidth, colours] = [44, 16, 6];
const x = (lane) => 8 + lane * laneWidth;
const colour = (lane) => `lane-${lane % colours}`;

function edge(lane, from, top, to, bottom) {
  const middle = (top + bottom) / 2;
  return svg("path", { class: colour(lane), d: `M${x(from)} ${top}C${x(from)} ${middle} ${x(to)} ${middle} ${x(to)} ${bottom}` });
}

/** Returns a source of pages of {commit, drawing}. The first head keeps the leftmost lane. */
export function graphPages(catalog, heads) {
  const source = walk(catalog, heads);
  const lanes = []; // Each holds the commit that its line runs down to, or null if it is free.
  const drawings = [];
  const freeLane = (id) => {
    const first = id === heads[0] || heads[0] === emptyCommit || drawings.some((drawn) => drawn.id === heads[0]) ? 0 : 1;
    for (let lane = first; ; lane++) if (!lanes[lane]) return lane;
  };
  function draw({ commit, open }) {
    const middle = rowHeight / 2;
    const own = lanes.includes(commit.id) && commit.id !== heads[0] ? lanes.indexOf(commit.id) : freeLane(commit.id);
    const edges = lanes.map((id, lane) => id && (id === commit.id ? edge(lane, lane, 0, own, middle) : edge(lane, lane, 0, lane, rowHeight)));
    lanes.forEach((id, lane) => id === commit.id && (lanes[lane] = null));
    open.forEach((id, i) => {
      const lane = i === 0 ? own : lanes.includes(id) ? lanes.indexOf(id) : freeLane(id);
      lanes[lane] = id;
      edges.push(edge(lane, own, middle, lane, rowHeight));
    });
    lanes[own] ??= null;
    const dot = svg("circle", { class: `${colour(own)}${commit.parents.length > 1 ? " hollow" : ""}`, cx: x(own), cy: middle, r: 4 });
    const drawing = svg("svg", { class: "lanes", height: rowHeight, "aria-hidden": "true" }, edges, dot);
    drawings.push({ id: commit.id, drawing });
    return { commit, drawing };
  }
  return async () => {
    const { items, next } = await source();
    const rows = items.map(draw);
    for (const { drawing } of drawings) drawing.setAttribute("width", x(lanes.length - 1) + 8);
    return { items: rows, next };
  };
}
