// Finds the partner of a clash that an integration could not single out, by integrating fewer and
// fewer lanes. The first result stays on the page, since it alone has all the lanes that pass.

import { failure, say, whileBusy } from "./actions.js";
import { post } from "./api.js";
import { integrating, stopIntegration, watch } from "./integration.js";
import { changed } from "./state.js";

/** @import {Run} from "./integration.js" */

/**
 * @typedef {object} Narrowing
 * @property {Clash} [found] The narrowest that is known. It may blame the partner, and not the lane that was left out.
 * @property {boolean} [isUnderWay]
 * @property {Run} [run] The integration that it waits for.
 * @property {boolean} [stopped]
 * @property {string} [problem] Why the last run told nothing.
 */

/** By the clash of the first result. @type {WeakMap<Clash, Narrowing>} */
const narrowings = new WeakMap();

/** @param {Clash} clash @returns {Narrowing} */
export const narrowingOf = (clash) => narrowings.get(clash) ?? {};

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
  try {
    run.id = (await post("/integrations", { lanes, apply: false })).id;
  } catch (error) {
    return say(failure(error));
  }
  narrowing.run = run;
  if (narrowing.stopped) stopIntegration(run); // the person stopped it between two runs
  await watch(run, () => true);
  narrowing.run = undefined;

  const { report } = run;
  if (!report?.done || report.stopped) return;
  const found = report.result?.clashes.find((clash) => !clash.held);
  if (!found) narrowing.problem = whyNoClash(report);
  return found;
}

/** @param {Integration} report */
function whyNoClash({ error, result }) {
  if (error || !result) return error;
  if (result.base_fails) return "The checks now fail without any lane.";
  return result.problem || "These lanes passed together this time. A check may be flaky, or a lane has changed.";
}
