import { Catalog, enabledCatalogs, get, pagesOf, unlessRefused } from "../api.js";
import { h } from "../dom.js";
import { bytes, count, dotted, duration, none, plural } from "../format.js";
import { badge, banner, button, card, code, figures, heading, muted, note, table, when } from "../parts.js";
import { link, refresh } from "../routes.js";
import { pagedTable } from "../widgets.js";

const tones = { serving: "good", done: "good", draining: "warn", canceled: "plain", waiting: "plain", lost: "bad", fenced: "bad", failed: "bad" };
const state = (name) => badge(name, tones[name] ?? "accent");

function nodesPart({ nodes, format, blocking, "target-format": target }) {
  const versions = new Set(nodes.map((node) => node.version));
  const row = (node) => [
    [h("strong", null, node.name), " ", node.leader && badge("leader", "accent"), h("div", null, muted(node.url))], state(node.state), code(node.version), node.reads,
    when(node.started), [plural(node["lag-commits"], "commit"), muted(` (${duration(node["lag-ms"])})`)], `${duration(node["heartbeat-age-ms"])} ago`,
  ];
  return [
    figures([
      ["Nodes serving", `${nodes.filter((node) => node.state === "serving").length} of ${nodes.length}`], ["Versions", count(versions.size)],
      ["Greatest lag", plural(Math.max(0, ...nodes.map((node) => node["lag-commits"])), "commit")], ["Stored format", format],
    ]),
    target > format && banner("warn", h("strong", null, `The upgrade to format ${target} is not finalized.`), blocking.length > 0 && ` It waits for ${blocking.join(", ")}.`),
    card("Nodes", table(["Node", "State", "Version", "Reads", "Started", ">Lag", ">Last seen"], nodes.map(row))),
  ];
}

async function jobsCard() {
  const jobsOf = async (info) => (await new Catalog(info).get("jobs").catch(unlessRefused))?.jobs.map((job) => ({ ...job, catalog: info })) ?? [];
  const jobs = (await Promise.all((await enabledCatalogs()).map(jobsOf))).flat().sort((a, b) => new Date(b.created) - new Date(a.created));
  const cells = ({ gc, ...job }) => [
    [h("strong", null, job.kind), " ", gc["dry-run"] && badge("dry run"), job.scheduled && badge("scheduled"), job.error && h("div.removed", null, job.error)],
    [h("a", { href: link(job.catalog) }, job.catalog.name), gc.path?.length > 0 && muted(` ${dotted(gc.path)}`)], state(job.state), when(job.created), job.node ?? none,
    [count(gc.tables), gc["skipped-count"] > 0 && muted(` (${count(gc["skipped-count"])} skipped)`)], count(gc["expired-snapshots"]), count(gc.files), bytes(gc.bytes),
  ];
  const list = await pagedTable(pagesOf(jobs), ["Job", "Catalog", "State", "Queued", "Node", ">Tables", ">Expired snapshots", ">Files", ">Freed"], cells);
  return card("Jobs", list ?? note("No catalog that you manage has run a job. ", code("tarn gc"), " starts one."));
}

export async function clusterView() {
  const [upgrade, jobs] = await Promise.all([get("upgrade").catch(unlessRefused), jobsCard()]);
  return [
    heading({ title: "Cluster", about: "The nodes that share this store, each as of its last heartbeat.", actions: button("Refresh", refresh) }),
    upgrade ? nodesPart(upgrade) : card("Nodes", note("Only an admin may see the nodes.")),
    jobs,
  ];
}
