// What the person can do to a lane.

import { answerTo, setAnswer } from "./answers.js";
import { HubError, lanePath, post, remove, whyFailed } from "./api.js";
import { findRow } from "./dom.js";
import { tokens } from "./format.js";
import { changed, state } from "./state.js";
import { loadAll } from "./sync.js";

/** @import {Question, Toast} from "./state.js" */

/** @type {Record<Status, string>} */
const stateOf = {
  completed: "it has completed", failed: "it has failed", waiting_approval: "it waits for your answer",
  running: "it was started again", pending: "it is queued",
};

/** @param {Toast} toast */
export function say(toast) {
  state.toast = toast;
  changed();
  setTimeout(() => {
    if (state.toast === toast) state.toast = undefined;
    changed();
  }, toast.failed ? 10_000 : 4000);
}

/**
 * Does work and loads what it has changed, unless something is being done to subject already.
 * @param {string} subject
 * @param {() => Promise<void>} work It deals with its own errors.
 */
export async function whileBusy(subject, work) {
  if (state.busy.has(subject)) return;
  state.busy.add(subject);
  changed();
  await work();
  await loadAll();
  state.busy.delete(subject);
  changed();
}

/** @param {unknown} error @returns {Toast} */
export const failure = (error) => ({ text: whyFailed(error), hint: error instanceof HubError ? error.hint : "", failed: true });

/**
 * Posts, unless something is being done to subject already.
 * @param {string} subject
 * @param {string} path
 * @param {object} body
 * @param {(reply: any) => Toast} done Says what came of it.
 */
export const act = (subject, path, body, done) =>
  whileBusy(subject, async () => {
    try {
      say(done(await post(path, body)));
    } catch (error) {
      if (!(error instanceof HubError)) state.unconfirmed.add(subject);
      say(failure(error));
    }
  });

/** @param {string} id */
export const stop = (id) =>
  act(id, `${lanePath(id)}/stop`, {}, ({ stopped, status }) =>
    stopped ? { text: `Stopped ${id}. Its work is kept.` } : { text: `${id} was not stopped: ${stateOf[/** @type {Status} */ (status)]}.`, failed: true });

/** @param {string} id */
export const retry = (id) => act(id, `${lanePath(id)}/retry`, {}, () => ({ text: `Queued ${id} again.` }));

/** @param {string} id @param {VerdictRow["accepts"]} accepts What is to pass this time. */
export const judgeAgain = (id, accepts = {}) => act(id, `${lanePath(id)}/check`, accepts, () => ({ text: `Queued ${id} to be judged again.` }));

/** @param {string} id */
export const rebase = (id) =>
  act(id, `${lanePath(id)}/rebase`, {}, ({ warnings }) =>
    ({ text: `Rebased ${id}. Its new verdict follows.`, hint: warnings.join("\n"), failed: warnings.length > 0 }));

/** @param {string} id */
export const dismiss = (id) => act(id, `${lanePath(id)}/dismiss`, {}, () => ({ text: `Dismissed ${id}. Its work is kept.` }));

/** @param {string} id */
export const undismiss = (id) =>
  whileBusy(id, () => remove(`${lanePath(id)}/dismiss`).then(() => say({ text: `Brought ${id} back.` }), (error) => say(failure(error))));

/** @param {string} id @param {string} domain */
export const allow = (id, domain) =>
  act(`${id} ${domain}`, `${lanePath(id)}/allow`, { domain }, ({ warning }) =>
    ({ text: `${id} may now reach ${domain}.`, hint: warning, failed: Boolean(warning) }));

/** @param {string} id */
const approvalPath = (id) => `/approvals/${encodeURIComponent(id)}`;

/** @param {Question} question @param {boolean} approved */
export const decide = (question, approved) =>
  act(question.id, approvalPath(question.id), { approved, decision: answerTo(question) }, ({ status }) => {
    const outcome = approved ? "Approved" : "Rejected";
    closeQuestion(question, outcome);
    if (question.grant && approved) return { text: `Granted ${question.laneId} ${tokens(question.grant)} more tokens.` };
    return { text: `${outcome} ${question.laneId}.${status === "completed" ? " It is completed." : ""}` };
  });

/** An approved call has run by the time that the hub answers. @param {ToolCall} call @param {boolean} approved */
export const decideCall = ({ id, tool }, approved) =>
  act(id, approvalPath(id), { approved }, ({ result }) => {
    state.outcomes.set(id, approved ? "Approved" : "Rejected");
    if (!approved) return { text: `Rejected ${tool}.` };
    if (!result.success) return { text: `${tool} failed.`, hint: result.error, failed: true };
    return { text: result.result || `${tool} has run.` };
  });

/** Records what the person did with a question, and leaves its card, which can then go. @param {Question} question @param {string} outcome */
export function closeQuestion(question, outcome) {
  const { id } = question;
  state.outcomes.set(id, outcome);
  state.closedAnswers.set(id, answerTo(question));
  setAnswer(question, "");
  /** @type {HTMLElement | null | undefined} */ (findRow(id)?.querySelector(":focus"))?.blur();
  changed();
}

/** @param {string} text */
export const copy = (text) =>
  navigator.clipboard.writeText(text).then(() => say({ text: "Copied." }), () => say({ text: "The browser refused to copy.", failed: true }));
