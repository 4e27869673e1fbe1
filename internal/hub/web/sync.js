// Keeps the state in step with the hub.

import { HubError, changes, get, lanePath } from "./api.js";
import { loadChanges } from "./diff.js";
import { doubtHub, storePass } from "./identity.js";
import { changed, state } from "./state.js";

/** @import {Open} from "./state.js" */

/** How many characters of a log the page holds. */
const maxLog = 400_000;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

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
  Object.assign(state, { session: "signed-out", signInProblem: why, groups: undefined, toolCalls: [], open: undefined, filter: "" });
  changed();
}

export const loadBoard = serial(async () => {
  const limits = Object.entries(state.limits).map(([status, n]) => [status, String(n)]);
  const filter = state.filter.trim();
  const board = await get(`/board?${new URLSearchParams([["q", filter], ...limits])}`);
  Object.assign(state, { groups: board.groups, groupsFilter: filter, toolCalls: board.tool_calls });
});

export const loadLane = serial(async () => {
  const { open } = state;
  if (!open) return;
  try {
    const lane = await get(lanePath(open.id));
    if (lane.created_at !== open.lane?.created_at) open.log = open.attempt = undefined; // an id can be used again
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
      for await (const ids of changes(mine.signal)) {
        state.session = "live";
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

/** Loads what makes no event: a running lane's output and connections. Its patch takes more reading. */
export async function poll() {
  for (;;) {
    await sleep(state.tab === "changes" ? 5000 : 1000);
    if (document.hidden || state.session !== "live") continue;
    if (state.open?.lane?.status === "running") await loadTab();
    changed(); // the clocks move on
  }
}
