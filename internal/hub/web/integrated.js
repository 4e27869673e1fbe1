// An integration: its progress, who clashes with whom, and what can be applied.

import { isStale } from "./card.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { baseName, capitalised, count, duration } from "./format.js";
import { current, integrate, integrating, linkOf, outcomeOf, stopIntegration } from "./integration.js";
import { isConfirmed, narrow, narrowingOf, stopNarrowing } from "./narrowing.js";
import { backLink, finding, icon, notice, panel } from "./parts.js";
import { linkTo, listed, state } from "./state.js";

/** @import {Child} from "./dom.js" */
/** @import {Run} from "./integration.js" */

/** Leads from the list back to the latest integration. */
export function integrationRow() {
  if (!current) return null;
  const { mark, title } = outcomeOf(current, isConfirmed);
  return h("a.row.integration", { href: linkOf(current), "aria-current": !state.open && state.view === "integration" && "page" },
    icon(mark), h("span.name", null, "Integration"), h("span.note", null, title));
}

export function integrationView() {
  const run = current;
  if (!run) return null;
  const { report } = run;
  const result = report?.result;
  const { mark, title } = outcomeOf(run, isConfirmed);
  return h("div.sheet.integration", { key: run.id },
    backLink(),
    h("header", null,
      h("h1", { "aria-live": "polite" }, icon(mark), title),
      !report?.done && control("button.stop", "Stop", run.id, () => stopIntegration(run))),
    h("p.lead", null, result ? whatWasDone(result) : report?.done ? "" : "The lanes are merged onto your latest commit, and the checks run on the result."),
    report?.error && h("div.panel.error", null, finding(mark, capitalised(report.error))),
    result && [...result.clashes.map((clash) => clashPanel(clash, result)), remarksPanel(result), passingPanel(result)],
    result?.applied && run.leftOut?.map((clash) => clashPanel(clash, result)),
    result && checksPanel(result),
    report && progress(report),
    result?.log && (result.status === "failed" || result.flaky.length > 0) && h("p.help", null, "All the output is in ", h("code", null, result.log)),
    report?.done && nextStep(run, result));
}

/** @param {Integrated} result */
function whatWasDone({ applied, repo, base_commit: base, check_runs: runs }) {
  if (applied) return `The changes are in ${baseName(repo)}, uncommitted. Review and commit them there.`;
  return `On ${base.slice(0, 10)} of ${baseName(repo)}${runs > 0 ? `, with ${count(runs, "run")} of the checks` : ""}. Your checkout is unchanged.`;
}

/** @param {string} id */
const laneLink = (id) => h("a", { href: linkTo(id) }, id);

/** Returns "a, b and c", with links. @param {string[]} ids @returns {Child[]} */
const laneLinks = (ids) => ids.flatMap((id, i) => [i > 0 && (i === ids.length - 1 ? " and " : ", "), laneLink(id)]);

/** @param {Reason} reason */
const reasonRow = ({ detail, output }) => finding("failed", [h("p", null, detail), output && h("pre.output", { tabindex: 0 }, output)]);

/** @param {Clash} clash @returns {Child[]} */
function howItClashes({ with: others, exact, confirmed, held, detail }) {
  return exact && confirmed && !held && others.length > 0 ? [" clashes with ", ...laneLinks(others)] : [` ${detail}`];
}

/** Says what to do about a clash, in terms of this page where it has the buttons. @param {Clash} clash @param {Integrated} result */
function remedyOf({ lane_id: id, with: others, confirmed, held, dirty, withheld, fix }, { in_checkout: inCheckout, applied }) {
  if (!confirmed || held || withheld.length > 0 || inCheckout.includes(id)) return [`${capitalised(fix)}.`];
  const first = others.length > 0 ? `${applied ? "Commit" : "Apply and commit"} the lanes that pass. Then open `
    : dirty ? "It started from uncommitted work. If your last commit lacks that, commit it. Otherwise open " : "Open ";
  return [first, laneLink(id), ", rebase it, and send it a revision."];
}

/** Says what to do about a clash that a flaky check could explain. @param {Clash} clash @param {boolean} foundNone */
function remedyInDoubt({ with: others, withheld, fix }, foundNone) {
  // The hub's words have advice of their own for a lane that fails alone, or that ran without its flags.
  if (!foundNone && (others.length === 0 || withheld.length > 0)) return `${capitalised(fix)}.`;
  return "Integrate again to see whether the failure comes back. Runs that passed are not repeated.";
}

/** @param {string[]} ids */
const again = (ids) => control("button.again", "Integrate again", integrating, () => integrate(ids, false));

/** Shows a clash, as far as it has been narrowed. @param {Clash} first @param {Integrated} result */
function clashPanel(first, result) {
  const narrowing = narrowingOf(first);
  const { found, foundNone = false, run, problem } = narrowing;
  const clash = found?.lane_id === first.lane_id ? found : first;
  const { lane_id: id, conflicts, reasons } = clash;
  const isInDoubt = !isConfirmed(first) && !first.held && !result.applied;
  const canNarrow = !(found ?? first).exact && !foundNone && !result.applied;
  return h("section.panel.clash", { key: id },
    h("h2", null, laneLink(id), howItClashes(clash)),
    found && found !== clash && finding("failed", h("p", null, laneLink(found.lane_id), howItClashes(found))),
    conflicts.map((path) => finding("failed", h("code", null, path), "conflict")),
    reasons.filter((reason) => reason.kind !== "conflict" || conflicts.length === 0).map(reasonRow),
    problem && finding("caution", capitalised(problem)),
    narrowing.isUnderWay
      ? h("div.remedy", null, h("p", { role: "status" }, `Finding out which… ${run?.report?.progress.at(-1) ?? ""}`),
        control("button.stop", "Stop", `narrowing ${id}`, () => stopNarrowing(narrowing)))
      : h("div.remedy", null, h("p", null, isInDoubt ? remedyInDoubt(clash, foundNone) : remedyOf(clash, result)),
        isInDoubt && again(result.lanes),
        canNarrow && control("button.narrow", "Tell which", integrating, () => narrow(first), { title: "Run the checks again on fewer lanes" })));
}

/** The most paths that one line names. */
const maxPaths = 10;

/** Lists what else bears on the result. @param {Integrated} result */
function remarksPanel({ problem, base_fails: baseFails, reasons, flaky, skipped, in_checkout: inCheckout, checkout_differs: paths, blocked, withheld }) {
  const named = paths.slice(0, maxPaths).join(", ") + (paths.length > maxPaths ? ` and ${paths.length - maxPaths} more` : "");
  const rows = [
    problem && finding("failed", problem),
    ...(baseFails ? reasons.map(reasonRow) : []),
    ...flaky.flatMap(({ detail, reasons: failures }) => [finding("caution", ["A check is flaky", h("p.quiet", null, capitalised(detail))]), ...failures.map(reasonRow)]),
    ...skipped.map(({ lane_id: id, why }) => finding("skipped", [laneLink(id), h("p.quiet", null, `Left out: ${why}`)])),
    inCheckout.length > 0 && finding("completed", [...laneLinks(inCheckout), h("p.quiet", null, "Applied earlier and not yet committed, so judged with these.")]),
    paths.length > 0 && finding("caution", ["Your checkout has edits that the checks did not see", h("p.quiet", null, named)]),
    withheld.length > 0 && finding("caution", ["The checks ran without flags that the lanes do not share",
      h("p.quiet", null, withheld.map(({ flag, lanes }) => `${flag} (${lanes.join(", ")})`).join(", "))]),
    blocked.length > 0 && finding("blocked", ["Blocked hosts", h("p.quiet", null, [...new Set(blocked.map(({ host }) => host))].join(", "))]),
  ];
  return rows.some(Boolean) && h("div.panel.remarks", null, rows);
}

/** @param {Integrated} result */
const isInCheckout = ({ passing, applied }) => applied || passing.every((id) => listed(id)?.card.applied);

/** Lists the lanes that pass together. @param {Integrated} result */
function passingPanel(result) {
  const { passing, status, nothing_checked: unchecked } = result;
  if (passing.length === 0) return null;
  const title = isInCheckout(result) ? "In your checkout" : status === "passed" ? "Lanes" : passing.length === 1 ? "This one passes" : "These pass together";
  return h("div.passing", null,
    panel(title, passing.map((id) => finding(unchecked ? "caution" : "completed", [laneLink(id), h("p.quiet", null, listed(id)?.card.title)]))));
}

/** Offers to apply the lanes that pass, or to start again. @param {Run} run @param {Integrated | null | undefined} result */
function nextStep(run, result) {
  if (!result || run.report?.error) return run.lanes && h("div.finish", null, again(run.lanes));
  if (result.base_fails) return h("div.finish", null, h("p.help", null, "Mend that and commit it first, unless the check is flaky."), again(result.lanes));
  if (isInCheckout(result)) return null;

  const { passing, clashes } = result;
  // What the person would apply must be what they have read of here.
  const outdated = passing.filter((id) => {
    const card = listed(id)?.card;
    return card && (isStale(card) || card.judged_tree !== (run.trees.get(id) ?? card.judged_tree));
  });
  if (outdated.length > 0) return h("div.finish", null, notice(`Changed since: ${outdated.join(", ")}.`), again(passing));
  const what = clashes.length === 0 ? "the result" : passing.length === 1 ? "the lane that passes" : "the lanes that pass";
  return h("div.finish", null,
    h("p.help", null, `Applying copies ${what} into your checkout, uncommitted.`),
    control("button.primary.apply", `Apply ${count(passing.length, "lane")}`, integrating, () => integrate(passing, true, clashes)));
}

/** @param {Integrated} result */
function checksPanel({ checks, status }) {
  if (checks.length === 0) return null;
  return panel(status === "passed" ? "Checks" : "Checks with every lane that merged", checks.map((check) =>
    finding(check.status === "passed" ? "completed" : check.status, check.name, check.status === "skipped" ? "skipped" : duration(check.duration_ms))));
}

/** Shows the steps as they happen, and folds them away at the end. @param {Integration} report */
function progress({ done, progress: lines }) {
  if (lines.length === 0) return null;
  const steps = h("ol.progress-lines", null, lines.map((line) => h("li", null, line)));
  return done ? h("details.progress", null, h("summary", null, count(lines.length, "step")), steps) : h("div.panel", null, steps);
}
