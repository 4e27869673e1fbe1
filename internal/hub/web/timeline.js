// The phases of each time that a lane ran, as bars on one scale.

import { h } from "./dom.js";
import { duration, moment } from "./format.js";

/** @typedef {{began: string, attempt: number, phases: {name: string, from: number, ms: number}[], ms: number, ended?: Status}} Run */

/** What it says of a run that the lane came to rest in each of these states. */
const endings = { completed: "completed", failed: "failed", waiting_approval: "asked you", pending: "stopped before its verdict" };

/** Splits a timeline at the states in which the lane rested. @param {Phase[]} timeline */
function runsOf(timeline) {
  /** @type {Run[]} */
  const runs = [];
  timeline.forEach(({ name, attempt, began }, i) => {
    let run = runs.at(-1);
    if (name in endings) {
      if (run) run.ended ??= /** @type {Status} */ (name);
      return;
    }
    if (!run || run.ended || run.attempt !== attempt) runs.push((run = { began, attempt, phases: [], ms: 0 }));
    const ms = Math.max(0, (i + 1 < timeline.length ? Date.parse(timeline[i + 1].began) : Date.now()) - Date.parse(began));
    run.phases.push({ name, from: run.ms, ms });
    run.ms += ms;
  });
  return runs;
}

/** @param {Run} run @param {...string} names */
const has = (run, ...names) => run.phases.some(({ name }) => names.includes(name));

/** Names a run so that it differs from the earlier ones of its attempt. @param {Run} run @param {Run[]} earlier */
function titleOf(run, earlier) {
  const ofItsAttempt = earlier.filter(({ attempt }) => attempt === run.attempt);
  const wasJudged = ofItsAttempt.some(({ ended }) => ended !== "pending");
  const name = `Attempt ${run.attempt}`;
  if (run.attempt === 0) return has(run, "evidence") ? "Check" : "Start";
  if (ofItsAttempt.length === 0) return name;
  if (wasJudged && !has(run, "agent")) return has(run, "evidence") ? `${name}, judged again` : "Start"; // it has the last attempt's number until its own begins
  return ofItsAttempt.length === 1 ? `${name}, resumed` : `${name}, resumed ${ofItsAttempt.length} times`;
}

/** @param {Run} run @param {boolean} isLatest @param {Lane} lane */
function outcomeOf(run, isLatest, lane) {
  if (isLatest && lane.trouble) return "could not run";
  if (isLatest && lane.waits_until && has(run, "agent")) return "turned away by the API";
  const verdict = lane.history.findLast(({ kind, attempt }) => kind === "verdict" && attempt === run.attempt);
  if (run.ended === "waiting_approval" && verdict?.outcome === "over_budget") return "reached its budget";
  if (run.ended && run.ended !== "running") return endings[run.ended];
  if (isLatest) return "running";
  // It went straight on to another attempt.
  return verdict?.outcome === "failed" ? "failed, and went on" : "went on with your revision";
}

/** @param {Lane} lane */
export function timeline(lane) {
  const runs = runsOf(lane.timeline);
  if (runs.length === 0) return [h("p.finding.quiet", null, "It has not run yet.")];
  const scale = Math.max(1, ...runs.map((run) => run.ms)) / 100;
  return runs.map((run, i) =>
    h("div.run", { key: run.began },
      h("h3", { title: moment(run.began) }, titleOf(run, runs.slice(0, i)),
        h("span.quiet", null, `${outcomeOf(run, i === runs.length - 1, lane)} · ${duration(run.ms)}`)),
      run.phases.map(({ name, from, ms }) =>
        h("div.phase", null,
          h("span", null, name),
          h("span.track", null, h("span.bar", { "data-phase": name, css: `left: ${from / scale}%; width: ${ms / scale}%` })),
          h("span.took", null, duration(ms)))))).reverse();
}
