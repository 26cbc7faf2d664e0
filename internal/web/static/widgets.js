// The parts that answer to the keyboard and the mouse.
import { fill, h } from "./dom.js";
import { button, failure, grid } from "./parts.js";
import { linkWith } from "./routes.js";

/** Wraps a handler: it runs once at a time, and its failure shows in the place given. */
export function action(place, run) {
  let running = false;
  return async (event) => {
    event?.preventDefault();
    if (running) return;
    running = true;
    fill(place).setAttribute("aria-busy", "true");
    try {
      await run(event);
    } catch (error) {
      fill(place, failure(error));
    } finally {
      running = false;
      place.removeAttribute("aria-busy");
    }
  };
}

/**
 * Fills a list from a source of pages: the first now, and each later one on request. Gives
 * the frame around the list, with its button, or null if there is nothing to list.
 */
export async function paged(source, list, render, frame = list) {
  let next;
  async function load() {
    let items;
    do ({ items, next } = await source(next ?? undefined));
    while (!items.length && next); // A filtered page may be empty and not the last.
    const added = items.map(render);
    list.append(...added);
    return added[0];
  }
  if (!(await load())) return null;
  const problem = h("div");
  const more = h("div.more", null, problem, button("Show more", action(problem, async () => {
    const first = (await load()) ?? list.lastElementChild;
    first.tabIndex = -1;
    (first.querySelector("a") ?? first).focus({ preventScroll: true });
    if (!next) more.remove();
  })));
  return h("div", null, frame, next && more);
}

export function pagedTable(source, titles, cells) {
  const { element, body, row } = grid(titles);
  return paged(source, body, (item) => row(cells(item)), element);
}

let tabLists = 0;

/** Shows one of several [key, title, render] panels, and keeps the choice in the address under a parameter. */
export function tabs(parameter, query, panels) {
  const id = `tabs-${++tabLists}`;
  const panel = h("div.stack", { role: "tabpanel", id });
  const buttons = panels.map(([, title], i) => h("button", { role: "tab", type: "button", id: `${id}-${i}`, "aria-controls": id, onclick: () => choose(i) }, title));
  let shown;

  async function show(i) {
    shown = i;
    buttons.forEach((tab, j) => Object.assign(tab, { tabIndex: i === j ? 0 : -1 }).setAttribute("aria-selected", i === j));
    panel.setAttribute("aria-labelledby", buttons[i].id);
    const content = await Promise.resolve().then(panels[i][2]).catch(failure);
    if (shown === i) fill(panel, content);
  }
  function choose(i) {
    history.replaceState(null, "", linkWith({ [parameter]: i ? panels[i][0] : null }));
    buttons[i].focus();
    show(i);
  }
  function onkeydown(event) {
    const to = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose((to + panels.length) % panels.length);
  }
  show(Math.max(0, panels.findIndex(([key]) => key === query[parameter])));
  return h("div.tabs", null, h("div", { role: "tablist", onkeydown }, buttons), panel);
}

/** Shows code with a button that copies it. Where the browser forbids that, the button selects it. */
export function snippet(text) {
  const block = h("pre", { tabindex: 0 }, text);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(block);
      copy.textContent = "Selected";
    }
  }, "small");
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  return h("div.snippet", null, block, copy);
}

/** Opens a modal dialog. Escape or a click outside closes it, and the browser puts the focus back. */
export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove(), onmousedown: (event) => event.target === element && element.close() },
    h("div.stack", null, h("h2", null, title), children));
  document.body.append(element);
  element.showModal();
  return element;
}
