// A lane's verdict, and how it came about.

import { judgeAgain, rebase } from "./actions.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { baseName, capitalised, commandLine, count, moment, tokens } from "./format.js";
import { blockedHosts, contact, remedy, remedyFor } from "./network.js";
import { panel, unbroken } from "./parts.js";
import { beginRevision } from "./revise.js";
import { linkTo } from "./state.js";
import { timeline } from "./timeline.js";
import { usagePanel } from "./usage.js";
import { verdictRow } from "./verdict.js";

/** @import {Child} from "./dom.js" */
/** @import {Open} from "./state.js" */

/** How many blocked hosts are shown here while a lane has no verdict. The Network tab has all. */
const maxHosts = 20;

/** @param {Lane} lane @param {Open} open */
export function summary(lane, open) {
  const judged = lane.status !== "pending" && lane.status !== "running";
  // The question, a wait and the urgent rows stand above every tab, and the usage has a panel of its own.
  const rows = lane.verdict.rows.filter((row) => !row.urgent && !["answer", "wait", "usage"].includes(row.action ?? ""));
  const { text, badge } = lane.verdict.headline;
  return [
    h("div.findings", null,
      rows.length > 0 && h("section.panel.verdict", { class: lane.stale && "stale" },
        h("h2", null, judged ? capitalised(text) : badge),
        rows.map((row) => verdictRow(row, offer(row, lane, open)))),
      !judged && blockedSoFar(lane, open),
      judged && lane.summary && panel("The agent’s last message", h("p.message.last", { tabindex: 0 }, lane.summary)),
      usagePanel(lane),
      panel("Timeline", timeline(lane))),
    facts(lane),
  ];
}

/** Returns the button or the link that stands for a row's command, if the page has one. @param {VerdictRow} row @param {Lane} lane @param {Open} open */
function offer(row, lane, open) {
  const id = lane.lane_id;
  switch (row.action) {
    case "diff": return h("a.button", { href: linkTo(id, "changes") }, "Review");
    case "logs": return h("a.button", { href: linkTo(id, "log") }, "Log");
    case "network": return h("a.button", { href: linkTo(id, "network") }, "Network");
    case "revise": return h("button", { onclick: () => beginRevision(lane) }, "Write");
    case "accept": return control("button.accept", "Accept", id, () => judgeAgain(id, row.accepts));
    case "rebase": return control("button.rebase", "Rebase", id, () => rebase(id));
    case "allow": {
      const found = remedyFor(open.network, row.entry);
      return found && remedy(lane, found);
    }
    default: return null;
  }
}

/** @param {Lane} lane @param {Open} open */
function blockedSoFar(lane, open) {
  const hosts = blockedHosts(open.network?.hosts ?? []);
  return hosts.length > 0 && panel("Blocked hosts",
    hosts.slice(0, maxHosts).map((host) => contact(lane, host, 3)),
    hosts.length > maxHosts && h("p.finding.quiet", null, `and ${count(hosts.length - maxHosts, "more host")}, under Network`));
}

/** @param {Lane} lane */
function facts(lane) {
  /** @param {string} text */
  const code = (text) => h("code", null, text);
  /** @type {Record<string, Child[]>} */
  const all = {
    Owns: lane.read_only ? ["nothing: it is read-only"] : lane.owned_paths.map((path) => (path === "." ? "the whole repository" : code(path))),
    Agent: [lane.agent || (lane.command.length > 0 && h("code.clamp", null, commandLine(lane.command).slice(0, 500)))],
    Cluster: [lane.job?.context],
    Namespace: [lane.job?.namespace],
    Job: [lane.job && code(lane.job.name)],
    Pod: [lane.job?.pod && code(lane.job.pod)],
    Budget: [lane.budget && `${tokens(lane.budget.tokens)} tokens`],
    After: lane.after.map((id) => h("a", { href: linkTo(id) }, id)),
    Published: lane.published.map(({ port, url }) => h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, unbroken(`${port} at ${url}`))),
    Repository: [h("span", { title: lane.repo }, baseName(lane.repo))],
    Branch: [code(lane.branch)],
    Base: [code(lane.base_commit.slice(0, 10))],
    Created: [moment(lane.created_at)],
    "Limits not enforced": [lane.limits_not_enforced.join(", ")],
  };
  return h("dl.facts", null, Object.entries(all).filter(([, values]) => values[0]).map(([name, values]) =>
    h("div", { key: name }, h("dt", null, name), values.map((value) => h("dd", null, value)))));
}
