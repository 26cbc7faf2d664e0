// One commit, and the difference between any two revisions.
import { APIError } from "../api.js";
import { h } from "../dom.js";
import { moment, plural, shortID, shortRevision } from "../format.js";
import { icon } from "../icons.js";
import { card, code, commitLink, empty, facts, field, heading, muted, note, trailTo } from "../parts.js";
import { go, link } from "../routes.js";
import { changeList, diffPages } from "./changes.js";
import { emptyCommit } from "./graph.js";

export const branchesTrail = (catalog) => [...trailTo(catalog), ["Branches", link(catalog, "branches")]];

/** Is a form for two revisions, each a [parameter, label, value], that reopens a view with them. */
export async function revisionsForm(catalog, view, verb, sides) {
  const { refs } = await catalog.get("refs", { pageSize: 1000 });
  const onsubmit = (event) => {
    event.preventDefault();
    go(link(catalog, view, [], Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()]))));
  };
  const [first, second] = sides.map(([name, label, value]) => field(label, h("input", { name, value, list: "refs", required: true, autocomplete: "off", spellcheck: "false" })));
  return h("form.revisions", { onsubmit }, first, icon("arrow"), second, h("button.button", null, verb),
    h("datalist", { id: "refs" }, refs.map((ref) => h("option", { value: ref.name }))));
}

export async function commitView({ catalog, path: [id] }) {
  const [commit] = (await catalog.get("log", { ref: id, pageSize: 1 })).commits;
  if (!commit) throw new APIError(404, { error: { message: "That is the empty commit, with which every catalog starts." } });
  const parents = commit.parents.filter((parent) => parent !== emptyCommit);
  const [subject, ...body] = commit.message.split("\n");
  const changes = commit.pruned ? note("This commit is below the horizon, so its changes are no longer known.")
    : await changeList(diffPages(catalog, commit.parents[0], commit.id), catalog.at(commit.id));
  return [
    heading({
      trail: branchesTrail(catalog), symbol: "commit", title: subject || shortID(commit.id), about: body.join("\n").trim(),
      actions: h("a.button", { href: link(catalog.at(commit.id)) }, "Browse at this commit"),
    }),
    card(null, facts([
      ["Commit", code(commit.id)], ["Parents", parents.length > 0 && h("div.line", null, parents.map((parent) => commitLink(catalog, parent)))],
      ["Author", commit.author || null], ["Principal", commit.principal], ["Time", moment(commit.time)],
    ])),
    card("Changes", changes ?? note("No changes to show."), !commit.pruned && muted(plural(commit["change-count"], "change"))),
  ];
}

export async function compareView({ catalog, query }) {
  const { from = catalog.defaultBranch, to = catalog.revision } = query;
  const [form, changes] = await Promise.all([
    revisionsForm(catalog, "compare", "Compare", [["from", "From", from], ["to", "To", to]]),
    changeList(diffPages(catalog, from, to), catalog.at(to)),
  ]);
  return [
    heading({ trail: branchesTrail(catalog), title: `Compare ${shortRevision(from)} with ${shortRevision(to)}`, about: "What differs between the two, whichever side changed it." }),
    form,
    changes ? card("Changes", changes) : card(null, empty("check", "No differences", "Both revisions have the same entries.")),
  ];
}
