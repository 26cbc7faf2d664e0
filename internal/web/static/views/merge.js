// A merge's preview, from which one can merge.
//
// Invariant: the first dry run pins both heads, and every later request names them. So what
// is merged is what was shown, and a branch that has been written to since refuses the merge.
import { pagesOf } from "../api.js";
import { fill, h } from "../dom.js";
import { dotted, plural, shortRevision } from "../format.js";
import { icon } from "../icons.js";
import { badge, banner, button, card, commitLink, empty, failure, field, heading, muted, note } from "../parts.js";
import { link, refresh } from "../routes.js";
import { author } from "../session.js";
import { action, paged } from "../widgets.js";
import { changeList, detailsTable, diffPages } from "./changes.js";
import { branchesTrail, revisionsForm } from "./diff.js";

const reasons = {
  "both-changed": () => "Both sides changed it.",
  "both-renamed": () => "Both sides renamed it.",
  "dropped-by-us": (ours, theirs) => `${ours} dropped it, and ${theirs} changed it.`,
  "dropped-by-them": (ours, theirs) => `${theirs} dropped it, and ${ours} changed it.`,
  "name-taken": () => "Each side has a different entry under this name.",
  "namespace-gone": (ours, theirs) => `${theirs} put it in a namespace that ${ours} dropped.`,
  "namespace-not-empty": (ours, theirs) => `${theirs} dropped it, and ${ours} has something in it.`,
};

const keyOf = (path) => JSON.stringify(path);
const unsettled = (result) => result.conflicts.filter((conflict) => !conflict.settled).length;

class Merge {
  /** Maps a conflict's key to "ours", "theirs" or "combine". */
  choices = new Map();

  constructor(catalog, source, into) {
    Object.assign(this, { catalog, source, into, heads: { source } });
  }

  chosen(side) { return [...this.choices].filter(([, choice]) => choice === side).map(([key]) => JSON.parse(key)); }

  #send(options) {
    return this.catalog.post("merge", {
      ...this.heads, into: this.into, ours: this.chosen("ours"), theirs: this.chosen("theirs"), "combine-appends": this.chosen("combine").length > 0, author: author(), ...options,
    });
  }

  async preview() {
    const result = await this.#send({ "dry-run": true }).catch((error) => {
      if (error.type !== "MergeConflictException") throw error;
      return error.body;
    });
    this.heads = { source: result.source, "expected-head": result["old-head"] };
    return result;
  }

  apply(message) { return this.#send({ message }); }
}

/** Maps paths to what one side did to them since the base, for the first page of its changes. */
async function detailsSince(catalog, base, head) {
  const { items } = await diffPages(catalog, base, head)();
  return new Map(items.map((change) => [keyOf(change.path), change.details]));
}

function conflictItem(merge, conflict, details, onchange) {
  const key = keyOf(conflict.path);
  const [ours, theirs] = [merge.into, shortRevision(merge.source)];
  const option = (value, text, body) => h("label.option", null,
    h("div.line", null, h("input", { type: "radio", name: key, value, onchange: () => onchange(key, value) }), h("strong", null, text)), body);
  const side = (name) => detailsTable(details[name].get(keyOf(conflict[`${name}-path`]))) || note(conflict[`${name}-path`] ? "As that side has it." : "That side does not have it.");
  return h("li", null, h("fieldset", null,
    h("legend.line", null, h("span.entry", null, icon(conflict.kind), h("span", null, dotted(conflict.path))), badge("conflict", "bad"), muted(reasons[conflict.reason]?.(ours, theirs) ?? conflict.reason)),
    h("div.pair", null, option("ours", `Keep ${ours}`, side("ours")), option("theirs", `Take ${theirs}`, side("theirs"))),
    conflict.combinable && option("combine", "Combine both", note(`Replay the appends of ${theirs} on top of ${ours}.`))));
}

function verdict(result, open) {
  if (open) return banner("warn", h("strong", null, `${plural(open, "conflict")} to settle.`), " Choose a side for each.");
  const settled = result.conflicts.length > 0 && `, with ${plural(result.conflicts.length, "conflict")} settled`;
  return banner("good", h("strong", null, "Ready to merge."), ` ${plural(result.changes.length, "change")} will be applied`, settled, ".");
}

async function previewOf(merge) {
  const { catalog, source, into } = merge;
  const first = await merge.preview();
  if (first.base === first.source) return card(null, empty("check", "Nothing to merge", `${into} already has every commit of ${shortRevision(source)}.`));
  const [theirs, ours] = await Promise.all([first.source, ...(first.conflicts.length ? [first["old-head"]] : [])].map((head) => detailsSince(catalog, first.base, head)));

  const [status, problem, conflicts, changes] = [h("div"), h("div"), h("div.stack"), h("div")];
  const message = h("input", { name: "message", value: `Merge ${shortRevision(source)} into ${into}`, required: true });
  const submit = h("button.button.primary", null, icon("merge"), "Merge");
  const offered = new Set();
  let previews = 0;

  const again = (error) => (error.type === "StaleHeadException"
    ? banner("bad", h("strong", null, `${into} has changed since this preview, so nothing was merged.`), " ", button("Preview again", refresh, "small")) : failure(error));

  // A choice can bring further conflicts to light. Those already offered stay, and so does the focus.
  async function show(result, current = () => true) {
    const fresh = result.conflicts.filter((conflict) => !offered.has(keyOf(conflict.path)));
    const incoming = result.changes.map((change) => ({ ...change, details: merge.choices.has(keyOf(change.path)) ? null : theirs.get(keyOf(change.path)) }));
    const [newConflicts, list] = await Promise.all([
      paged(pagesOf(fresh), h("ol.changes"), (conflict) => conflictItem(merge, conflict, { ours: ours ?? new Map(), theirs }, choose)),
      changeList(pagesOf(incoming), catalog.at(first.source)),
    ]);
    if (!current()) return;
    fresh.forEach((conflict) => offered.add(keyOf(conflict.path)));
    if (newConflicts) conflicts.append(card("Conflicts", newConflicts));
    fill(changes, list && card(`Changes to ${into}`, list, muted(plural(incoming.length, "change"))));
    // Combining covers every table that can be combined, but each must have been chosen.
    // They are counted, since the source may have renamed one: its conflict then has another path.
    const open = unsettled(result) + Math.max(0, (result.combined?.length ?? 0) - merge.chosen("combine").length);
    fill(status, verdict(result, open));
    submit.disabled = open > 0;
  }
  async function choose(key, choice) {
    const mine = ++previews;
    merge.choices.set(key, choice);
    submit.disabled = true;
    try {
      await show(await merge.preview(), () => mine === previews);
    } catch (error) {
      if (mine === previews) fill(status, again(error));
    }
  }
  const onsubmit = action(problem, async () => {
    try {
      const { head } = await merge.apply(message.value);
      const done = banner("good", h("strong", null, "Merged."), ` ${into} is now at `, commitLink(catalog, head), ". ", h("a", { href: link(catalog, "branches") }, "Back to the branches"));
      fill(whole, done, changes).querySelector("a").focus();
    } catch (error) {
      if (error.type !== "StaleHeadException") throw error;
      submit.disabled = true;
      fill(status, again(error)).querySelector("button").focus();
    }
  });
  const whole = h("div.stack", null, status, conflicts, changes, card(null, h("form.stack.padded", { onsubmit }, problem,
    h("div.revisions", null, field("Commit message", message), submit),
    note("This merges ", commitLink(catalog, first.source), ` into ${into}, only while that is at `, commitLink(catalog, first["old-head"]), "."))));
  await show(first);
  return whole;
}

export async function mergeView({ catalog, query }) {
  const { source = catalog.revision, into = catalog.defaultBranch } = query;
  const [form, preview] = await Promise.all([
    revisionsForm(catalog, "merge", "Preview", [["source", "Merge", source], ["into", "Into", into]]),
    previewOf(new Merge(catalog, source, into)).catch(failure),
  ]);
  return [heading({ trail: branchesTrail(catalog), title: `Merge ${shortRevision(source)} into ${into}` }), form, preview];
}
