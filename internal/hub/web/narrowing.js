// Finds the partner of a clash that an integration could not single out, by integrating fewer and
// fewer lanes. The first result stays on the page, since it alone has all the lanes that pass.

import { whileBusy } from "./actions.js";
import { integrating, start, stopIntegration, watch } from "./integration.js";
import { changed } from "./state.js";

/** @import {Run} from "./integration.js" */

/**
 * @typedef {object} Narrowing
 * @property {Clash} [found] The narrowest that is known. It may blame the partner, and not the lane that was left out.
 * @property {boolean} [isUnderWay]
 * @property {Run} [run] The integration that it waits for.
 * @property {boolean} [stopped]
 * @property {boolean} [foundNone] Whether the last run ended with no clash, which puts the first result in doubt.
 * @property {string} [problem] Why the last run told nothing.
 */

/** By the clash of the first result. @type {WeakMap<Clash, Narrowing>} */
const narrowings = new WeakMap();

/** @param {Clash} clash @returns {Narrowing} */
export const narrowingOf = (clash) => narrowings.get(clash) ?? {};

/** Reports whether a clash is beyond doubt, as far as it has been narrowed. @param {Clash} clash */
export function isConfirmed(clash) {
  const { found, foundNone } = narrowingOf(clash);
  return !foundNone && (found ?? clash).confirmed;
}

/** @param {Clash} clash */
export const narrow = (clash) =>
  whileBusy(integrating, async () => {
    /** @type {Narrowing} */
    const narrowing = { found: narrowingOf(clash).found, isUnderWay: true };
    narrowings.set(clash, narrowing);
    changed();
    await ruleOut((narrowing.found ?? clash).to_tell_which, narrowing);
    narrowing.isUnderWay = false;
  });

/** Goes on until the partner is known, or a run rules no lane out. @param {string[]} lanes @param {Narrowing} narrowing */
async function ruleOut(lanes, narrowing) {
  while (!narrowing.stopped) {
    const found = await clashAmong(lanes, narrowing);
    if (!found) return;
    narrowing.found = found;
    if (found.exact || found.to_tell_which.length >= lanes.length) return;
    lanes = found.to_tell_which;
  }
}

/** @param {Narrowing} narrowing */
export function stopNarrowing(narrowing) {
  narrowing.stopped = true;
  if (narrowing.run) stopIntegration(narrowing.run);
}

/** Integrates lanes and returns their clash. If there is none, it notes why. @param {string[]} lanes @param {Narrowing} narrowing */
async function clashAmong(lanes, narrowing) {
  /** @type {Run} */
  const run = { id: "", trees: new Map() };
  if (!(await start(run, lanes, false))) return;
  narrowing.run = run;
  if (narrowing.stopped) stopIntegration(run); // the person stopped it between two runs
  await watch(run, () => true);
  narrowing.run = undefined;

  const { report } = run;
  if (!report?.done || report.stopped) return;
  const found = report.result?.clashes.find((clash) => !clash.held);
  if (found) return found;
  narrowing.foundNone = Boolean(report.result) && !report.error;
  narrowing.problem = whyNoClash(report);
}

/** @param {Integration} report */
function whyNoClash({ error, result }) {
  if (error || !result) return error;
  if (result.base_fails) return "The checks now fail without any lane.";
  return result.problem || "These lanes passed together this time. A check may be flaky, or a lane has changed.";
}
