// A lane's verdict, and how it came about.

import { h } from "./dom.js";
import { baseName, commandLine, count, duration, moment, unmarked } from "./format.js";
import { blockedHosts, contact } from "./network.js";
import { command, finding, lineCounts, notice, panel } from "./parts.js";
import { linkTo } from "./state.js";
import { timeline } from "./timeline.js";

/** @import {Child} from "./dom.js" */
/** @import {Open} from "./state.js" */

/** @param {Lane} lane @param {Open} open */
export function summary(lane, open) {
  const blocked = blockedHosts(open.network?.hosts ?? [], 5);
  const checks = lane.checks.length > 0 && panel("Checks", lane.checks.map(check));
  const checked = lane.checks.some(({ status }) => status !== "skipped");
  const judged = lane.status !== "pending" && lane.status !== "running";
  return [
    h("div.findings", null,
      lane.held_by && !lane.stopped && notice(`Not started yet: ${lane.held_by}`),
      lane.stale && notice(`The worktree has changed since this verdict. To judge it again: laneward check ${lane.lane_id}`),
      lane.reasons.length > 0 && panel("Why it failed", lane.reasons.map(reason)),
      judged && lane.changed_tests.length > 0 && panel("Its own tests", changedTests(lane)),
      judged && lane.nothing_checked && panel("Checks", finding("caution",
        [h("p", null, "Nothing was checked"), h("p.quiet", null, "The settings declare no check. To have some proposed: laneward init")])),
      judged && lane.changed_settings.length > 0 && notice(`Changed in the settings since the lane was added: ${lane.changed_settings.join(", ")}`),
      checked && lane.empty_submodules.length > 0 &&
        panel("Empty in a lane, so a test that needs them fails or is skipped", finding("caution", paths(lane.empty_submodules))),
      judged && lane.ignored_paths.length > 0 && panel("Not in the change, since git ignores them", finding("caution", paths(lane.ignored_paths))),
      blocked.length > 0 && panel("Blocked hosts", blocked.map((host) => contact(lane, host, 3))),
      checked && checks,
      panel("Timeline", timeline(lane)),
      lane.git_refusals.length > 0 && panel("Git refusals", lane.git_refusals.map(refusal)),
      lane.decisions.length > 0 && panel("Decisions", lane.decisions.map(decision)),
      !checked && checks),
    facts(lane),
  ];
}

/** @param {OnBase | undefined} result How a failed check does without the lane's change. */
const onBase = (result) => (result === "failed" ? "; it also fails on the base" : result === "passed" ? "; it passes on the base" : "");

/** @param {Reason} reason */
const reason = ({ kind, detail, output, on_base, fix }) =>
  finding("failed", [
    h("p", null, detail + onBase(on_base)),
    output && h("pre.output", { tabindex: 0 }, output),
    fix && h("p.fix", null, h("span.quiet", null, "To let it pass:"), command(fix)),
  ], h("span.tag", null, kind));

/** @param {Lane["checks"][number]} check */
const check = ({ name, status, duration_ms: ms, on_base }) =>
  finding(status === "passed" ? "completed" : status, name, status === "skipped" ? "not run" : `${status} in ${duration(ms)}${onBase(on_base)}`);

/** How many paths a finding names. */
const maxPaths = 50;

/** @param {string[]} all */
const paths = (all) => [
  ...all.slice(0, maxPaths).map((path) => h("p", null, h("code", null, path))),
  all.length > maxPaths && h("p.quiet", null, `and ${all.length - maxPaths} more`),
];

/** Lists the lane's edits to its tests, and how it does without them. @param {Lane} lane */
function changedTests({ status, changed_tests, base_tests, base_test_reasons, accepted }) {
  /** @param {"completed" | "skipped" | "caution"} mark @param {string} text */
  const listed = (mark, text) => finding(mark, [h("p", null, text), ...paths(changed_tests)]);
  if (base_tests === "passed") return [listed("completed", "It changed these, and passes without those edits too.")];
  const isAccepted = accepted.includes("tests") || (base_tests === "failed" && status === "completed");
  if (isAccepted) return [listed("skipped", "It changed these, which you have accepted.")];
  if (base_tests === "") return [listed("skipped", "It changed these.")];
  return [listed("caution", "It fails without its edits to these:"), ...base_test_reasons.map(reason)];
}

/** @param {Lane["git_refusals"][number]} refusal */
const refusal = ({ argv, read_intent }) =>
  finding(read_intent ? "skipped" : "blocked", h("code", null, commandLine(["git", ...argv]).slice(0, 500)), read_intent ? "a read" : "a write");

/** @param {Lane["decisions"][number]} decision */
const decision = ({ question, approved, decision: answer, resolved_by: by }) =>
  finding(approved ? "completed" : "failed",
    [h("p.quiet", null, unmarked(question)), h("p", null, answer || (approved ? "Approved." : "Rejected."))], `by ${by}`);

/** @param {Lane} lane */
function facts(lane) {
  /** @param {string} text */
  const code = (text) => h("code", null, text);
  /** @type {Record<string, Child[]>} */
  const all = {
    Changes: [lane.changed_paths.length > 0 &&
      h("a", { href: linkTo(lane.lane_id, "changes") }, count(lane.changed_paths.length, "file"), " ", lineCounts(lane))],
    Owns: lane.read_only ? ["nothing: it is read-only"] : lane.owned_paths.map(code),
    Agent: [lane.agent || (lane.command.length > 0 && h("code.clamp", null, commandLine(lane.command).slice(0, 500)))],
    After: lane.after.map((id) => h("a", { href: linkTo(id) }, id)),
    Published: lane.published.map(({ port, url }) => h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, `${port} at ${url}`)),
    Repository: [h("span", { title: lane.repo }, baseName(lane.repo))],
    Branch: [code(lane.branch)],
    Base: [code(lane.base_commit.slice(0, 10))],
    Created: [moment(lane.created_at)],
    "Limits not enforced": [lane.limits_not_enforced.join(", ")],
  };
  return h("dl.facts", null, Object.entries(all).filter(([, values]) => values[0]).map(([name, values]) =>
    h("div", { key: name }, h("dt", null, name), values.map((value) => h("dd", null, value)))));
}
