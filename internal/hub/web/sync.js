// Keeps the state in step with the hub.

import { doubtListedAnswers, loadAnswers, loadListedAnswers } from "./answers.js";
import { HubError, changes, get, lanePath, sleep } from "./api.js";
import { forgetSent } from "./comments.js";
import { loadChanges } from "./diff.js";
import { loadDraft } from "./drafts.js";
import { doubtHub, storePass } from "./identity.js";
import { changed, listedCards, state } from "./state.js";
import { hasRunOut } from "./wait.js";

/** @import {Open} from "./state.js" */

/** How many characters of a log the page holds. */
const maxLog = 400_000;

/**
 * Wraps a load so that one runs at a time, which keeps replies in order, and
 * calls that come meanwhile share one more run.
 * @param {() => Promise<void>} load
 */
function serial(load) {
  let last = Promise.resolve();
  let waiting = false;
  return () => {
    if (waiting) return last;
    waiting = true;
    return (last = last.then(() => {
      waiting = false;
      return state.session === "signed-out" ? undefined : load().catch(lost).finally(changed);
    }));
  };
}

/** @param {unknown} error */
function lost(error) {
  if (error instanceof HubError && error.status === 401) signOut("The hub no longer accepts this browser’s sign-in.");
  else if (state.session !== "signed-out") state.session = "offline";
  stream.abort();
}

/** Returns the hub's reason for refusing, and throws any other error. @param {unknown} error */
function refusal(error) {
  if (error instanceof HubError && error.status !== 401) return error.message;
  throw error;
}

export function signOut(why = "") {
  storePass(null);
  stream.abort();
  Object.assign(state, { session: "signed-out", signInProblem: why, sections: undefined, toolCalls: [], open: undefined, filter: "" });
  changed();
}

export const loadBoard = serial(async () => {
  const limits = Object.entries(state.limits).map(([status, n]) => [status, String(n)]);
  const filter = state.filter.trim();
  const board = await get(`/board/sections?${new URLSearchParams([["q", filter], ...limits])}`);
  // The answers come first, so that nothing is typed over one.
  await loadListedAnswers(board.sections.flatMap((/** @type {Section} */ section) => section.lanes));
  Object.assign(state, { sections: board.sections, sectionsFilter: filter, toolCalls: board.tool_calls });
  for (const card of listedCards()) state.repos.add(card.repo);
});

export const loadLane = serial(async () => {
  const { open } = state;
  if (!open) return;
  try {
    const lane = await get(lanePath(open.id));
    if (lane.created_at !== open.lane?.created_at) open.log = open.attempt = undefined; // an id can be used again
    // The drafts come first, so that nothing is typed over them. The Changes tab reports a refusal.
    await Promise.all([loadDraft(lane), loadAnswers(lane)]).catch(refusal);
    forgetSent(lane);
    Object.assign(open, { lane, problem: undefined });
    loadTab();
  } catch (error) {
    Object.assign(open, { lane: undefined, problem: refusal(error) });
  }
});

export const loadTab = serial(async () => {
  const { open, tab } = state;
  if (!open?.lane) return;
  try {
    if (tab === "log") await extendLog(open, open.attempt ?? open.lane.attempts_begun);
    else if (tab === "changes") await loadChanges(open);
    else open.network = await get(`${lanePath(open.id)}/network`);
    open.tabProblem = undefined;
  } catch (error) {
    open.tabProblem = refusal(error);
  }
});

/** @param {Open} open @param {number} attempt */
async function extendLog(open, attempt) {
  const log = open.log?.attempt === attempt ? open.log : { attempt, chunks: [], partial: "", next: 0, skipped: false };
  /** @type {Excerpt} */
  const more = await get(`${lanePath(open.id)}/log/tail?attempt=${attempt}&from=${log.next}`);
  if (more.skipped) Object.assign(log, { chunks: [], skipped: true });
  if (more.lines) log.chunks.push({ at: more.next, text: more.lines });
  for (let held = log.chunks.reduce((sum, chunk) => sum + chunk.text.length, 0); held > maxLog; log.skipped = true) {
    held -= log.chunks.shift()?.text.length ?? held;
  }
  open.log = Object.assign(log, { partial: more.partial, next: more.next });
}

export const loadAll = () => Promise.all([loadBoard(), loadLane()]);

let stream = new AbortController();

/** How long the stream has been silent. The hub sends something every two seconds. */
let silentSeconds = 0;

const maxSilentSeconds = 5;

/** Notices a hub that holds the stream open and says nothing, as one does that is suspended or behind a dead tunnel. */
export function watchSilence() {
  // Ticks are counted, and not the clock's seconds, so that a page that was itself held up does not blame the hub.
  setInterval(() => {
    silentSeconds = document.hidden || state.session !== "live" ? 0 : silentSeconds + 1;
    if (silentSeconds > maxSilentSeconds) lost(new Error("the hub is silent"));
  }, 1000);
}

/**
 * Follows the hub's events, and reconnects. A hidden tab only polls: a browser
 * allows an origin six connections, which forgotten tabs would use up.
 */
export async function follow() {
  stream.abort();
  const mine = (stream = new AbortController());
  try {
    if (document.hidden) await loadBoard();
    else {
      for await (const ids of changes(mine.signal, () => (silentSeconds = 0))) {
        state.session = "live";
        if (ids.length === 0) doubtListedAnswers();
        loadBoard();
        // What holds a pending lane is other lanes.
        if (ids.length === 0 || ids.includes(state.open?.id ?? "") || state.open?.lane?.status === "pending") loadLane();
      }
      throw new Error("the hub has stopped");
    }
  } catch (error) {
    if (!mine.signal.aborted) lost(error);
  }
  doubtHub(); // with no stream open, it could go unnoticed
  changed();
  await sleep(document.hidden ? 10_000 : 1000);
  if (stream === mine && state.session !== "signed-out") follow();
}

/** The most lanes that one glance asks about. */
const maxGlanced = 50;

/** Finds out about edits to worktrees, applies and commits, which make no event. */
export const glance = serial(async () => {
  const { open, glances } = state;
  const reviewed = new Set(listedCards().filter((card) => card.judged_tree && !card.dismissed).map((card) => card.lane_id));
  const unseen = [...reviewed].filter((id) => !glances.has(id));
  const seen = [...glances.keys()].filter((id) => reviewed.has(id));
  const ids = [...new Set([...(open?.lane ? [open.id] : []), ...unseen, ...seen])].slice(0, maxGlanced);
  if (ids.length === 0) return;

  /** @type {{lanes: Glance[]}} */
  const { lanes } = await get(`/board/glance?${new URLSearchParams({ lanes: ids.join() })}`);
  for (const found of lanes) {
    glances.delete(found.lane_id);
    glances.set(found.lane_id, found);
  }
  const now = lanes.find((found) => found.lane_id === open?.id);
  if (!open?.lane || !now) return;
  // The report costs a reading of every file, so it is loaded only once for each thing that a glance finds.
  const finding = JSON.stringify(now);
  const differs = now.stale !== open.lane.stale || now.applied !== open.lane.applied || now.behind !== open.lane.behind;
  if (differs && finding !== open.reloadedFor) await loadLane();
  open.reloadedFor = differs ? finding : undefined;
});

/** Loads all that may have changed with no event. */
export const refresh = () => Promise.all([loadBoard(), glance()]);

/** Refreshes again and again, and rests for longer where that is costly. */
export async function keepFresh() {
  for (let rest = 500; ; ) {
    await sleep(rest);
    const began = performance.now();
    if (!document.hidden && state.session === "live") await refresh();
    const took = performance.now() - began;
    rest = Math.min(Math.max(2000, 15 * took), 10_000);
  }
}

/** Loads what makes no event: a running lane's output and connections, and the end of a wait. A patch takes more reading. */
export async function poll() {
  for (;;) {
    await sleep(state.tab === "changes" ? 5000 : 1000);
    if (document.hidden || state.session !== "live") continue;
    if (state.open?.lane?.status === "running") await loadTab();
    if (state.open?.lane && hasRunOut(state.open.lane)) await loadLane();
    changed(); // the clocks move on
  }
}
