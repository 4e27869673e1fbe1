// Starts an integration, which judges lanes together, and follows it. integrated.js shows it.

import { failure, say, whileBusy } from "./actions.js";
import { HubError, get, post, remove, sleep } from "./api.js";
import { count } from "./format.js";
import { changed, links, listed, state } from "./state.js";
import { refresh } from "./sync.js";

/** The subject in state.busy while an integration is being started. */
export const integrating = "an integration";

/**
 * @typedef {object} Run An integration that the page follows.
 * @property {string} id
 * @property {boolean} [applies] Whether it was asked to apply. That is not known of one that another page started.
 * @property {Map<string, string>} trees The judged tree of each lane, when the page first knew of it.
 * @property {string[]} [lanes] Those that this page asked for.
 * @property {Clash[]} [leftOut] What the run before this one found, if this one applies the rest.
 * @property {Integration} [report]
 */

/** The latest. @type {Run | undefined} */
export let current;

/** @param {Run} run */
export const linkOf = (run) => `${links.integration}/${encodeURIComponent(run.id)}`;

/** @param {Run} run */
const pathOf = (run) => `/integrations/${encodeURIComponent(run.id)}`;

/** @param {Run} run @param {string[]} ids */
function noteTrees(run, ids) {
  for (const id of ids) {
    const card = listed(id)?.card;
    if (card && !run.trees.has(id)) run.trees.set(id, card.judged_tree);
  }
}

/** Has the hub start a run, and gives that its id. If the hub refuses, it says why. @param {Run} run @param {string[]} lanes @param {boolean} apply */
export async function start(run, lanes, apply) {
  try {
    run.id = (await post("/integrations", { lanes, apply })).id;
    return true;
  } catch (error) {
    // The hub's hint for this is a route of its API.
    const isBusy = error instanceof HubError && error.status === 409;
    say(isBusy ? { ...failure(error), hint: "It was started before a reload, or on another page. Try again when it has ended." } : failure(error));
    return false;
  }
}

/** Starts an integration, and shows it. @param {string[]} lanes @param {boolean} apply @param {Clash[]} [leftOut] */
export const integrate = (lanes, apply, leftOut) =>
  whileBusy(integrating, async () => {
    /** @type {Run} */
    const run = { id: "", applies: apply, lanes, leftOut, trees: new Map() };
    noteTrees(run, lanes);
    if (!(await start(run, lanes, apply))) return;
    current = run;
    follow(run);
    location.assign(linkOf(run));
  });

/** @param {Run} run */
export const stopIntegration = (run) => remove(pathOf(run)).catch((error) => say(failure(error)));

/** Follows the integration that the address names. @param {string} id */
export function followIntegration(id) {
  if (current?.id === id) return;
  current = { id, trees: new Map() };
  follow(current);
}

/** @param {Run} run */
async function follow(run) {
  await watch(run, () => current === run);
  if (run.report?.done) await finished(run);
  else if (state.session === "signed-out" && current === run) current = undefined;
}

/** Keeps a run's report up to date until it is done, or is no longer wanted. @param {Run} run @param {() => boolean} isWanted */
export async function watch(run, isWanted) {
  while (isWanted() && state.session !== "signed-out") {
    try {
      run.report = await get(pathOf(run));
    } catch (error) {
      // Any other error is the connection's, which may come back.
      if (error instanceof HubError && error.status === 404) run.report = forgotten;
    }
    changed();
    if (run.report?.done) return;
    await sleep(400);
  }
}

/** @type {Integration} */
const forgotten = {
  done: true, stopped: false, progress: [], result: null,
  error: "The hub no longer knows this integration, and may have been restarted. The list shows which lanes are applied.",
};

/** @param {Run} run */
async function finished(run) {
  const { mark, title } = outcomeOf(run);
  if (state.view !== "integration") say({ text: title, failed: mark === "failed" });
  await refresh();
  noteTrees(run, run.report?.result?.lanes ?? []);
}

/**
 * Says in a line how an integration stands.
 * @param {Run} run
 * @param {(clash: Clash) => boolean} [isConfirmed] For a caller that knows of later runs.
 * @returns {{mark: "running" | "failed" | "completed" | "caution" | "skipped", title: string}}
 */
export function outcomeOf({ report, applies }, isConfirmed = (clash) => clash.confirmed) {
  if (!report?.done) return { mark: "running", title: applies ? "Applying…" : "Integrating…" };
  const { result } = report;
  if (report.stopped) return { mark: "skipped", title: "Stopped" };
  if (!result || report.error) return { mark: "failed", title: "The integration did not finish" };
  const lanes = count(result.lanes.length, "lane");
  const one = result.lanes.length === 1;
  if (result.lanes.length === 0) return { mark: "caution", title: "There was nothing to integrate" };
  if (result.base_fails) return { mark: "failed", title: "The checks fail without any lane" };
  if (result.clashes.length > 0 && !result.clashes.some(isConfirmed)) return { mark: "caution", title: "The checks failed, and may be flaky" };
  if (result.clashes.length > 0) return { mark: "failed", title: one ? `${result.lanes[0]} does not pass` : `${lanes} do not pass together` };
  if (result.status === "failed") return { mark: "failed", title: applies ? "Nothing was applied" : "The integration failed" };
  const unchecked = result.nothing_checked;
  if (result.applied) return { mark: unchecked ? "caution" : "completed", title: `Applied ${lanes}${unchecked ? ", but nothing was checked" : ""}` };
  if (unchecked) return { mark: "caution", title: `${lanes} ${one ? "merges" : "merge"}, but nothing was checked` };
  return { mark: "completed", title: one ? `${result.lanes[0]} passes` : `${lanes} pass together` };
}
