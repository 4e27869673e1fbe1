// The cards that ask for a decision: a lane's question, or a tool call.

import { closeQuestion, decide, decideCall, say } from "./actions.js";
import { answerTo, answeredQuestions, setAnswer } from "./answers.js";
import { control, onSubmitKey } from "./control.js";
import { h } from "./dom.js";
import { capitalised, moment, tokens, unmarked } from "./format.js";
import { icon } from "./parts.js";
import { hasJustGone } from "./rows.js";
import { changed, state } from "./state.js";

/** @import {Child} from "./dom.js" */
/** @import {Row} from "./rows.js" */
/** @import {Question} from "./state.js" */

/** Returns the question that a lane waits on. @param {Lane | Card} lane @param {string} text @returns {Question} */
export const questionOf = (lane, text) =>
  ({ id: lane.approval_id, laneId: lane.lane_id, text, grant: lane.asks_for_budget ? lane.budget?.tokens : undefined });

/**
 * Returns the questions that wait, and after them any other that has a draft.
 * @param {Question[]} waiting
 * @param {(laneId: string) => boolean} belongs Whether a lane's drafts are shown in this view.
 */
export function withDrafts(waiting, belongs) {
  return [...waiting, ...answeredQuestions().filter(({ id, laneId }) => belongs(laneId) && !waiting.some((other) => other.id === id))];
}

/**
 * Asks a lane's question. When that no longer waits, the card keeps its field, so
 * that the rest of an answer being typed goes there and not to the shortcuts.
 * @param {Row<Question>} row
 * @param {Child[]} who
 * @param {boolean} waits
 */
export function questionCard(row, who, waits) {
  const question = row.item;
  const { id, laneId, grant } = question;
  const outcome = outcomeOf(id, waits);
  const lost = !waits && !state.outcomes.has(id) && !state.busy.has(id);

  const onkeydown = onSubmitKey(() => {
    if (!outcome) decide(question, true);
    if (lost) say({ text: `${laneId} no longer waits for this answer, so it was not sent.`, failed: true });
  });
  /** @param {{target: HTMLTextAreaElement}} event */
  const oninput = ({ target }) => {
    setAnswer(question, target.value);
    changed();
  };

  const words = grant ? budgetWords(question.text, grant) : agentWords(question.text);
  return card(id, outcome,
    [...who, lost ? "no longer waits for this answer" : outcome ? words.asked : words.asks,
      lost && answerTo(question) && control("button.discard", "Discard", id, () => closeQuestion(question, "Discarded"))],
    words.text,
    h("textarea", {
      // The shortcut for answering goes to the first of this class. For a moment, the person still means this card.
      class: (!outcome || hasJustGone(row)) && "answer",
      rows: 1, placeholder: outcome ? "" : words.placeholder, "aria-label": `Answer for ${laneId}`,
      value: state.closedAnswers.get(id) ?? answerTo(question), readonly: state.busy.has(id) || state.outcomes.has(id), onkeydown, oninput,
    }),
    [control("button.reject", words.reject, id, () => decide(question, false)),
      control("button.primary.approve", words.approve, id, () => decide(question, true), { title: "Ctrl+Enter" })]);
}

/** @param {string} text */
const agentWords = (text) =>
  ({ asks: "asks", asked: "asked", text: unmarked(text), placeholder: "Your answer, if it needs one", reject: "Reject", approve: "Approve" });

/** @param {string} text @param {number} grant */
const budgetWords = (text, grant) => ({
  asks: "is at its budget", asked: "was at its budget", text: `${capitalised(text)}\nIts work is unfinished, and nothing was checked.`,
  placeholder: "A word for the agent, if you like", reject: "Fail the lane", approve: `Grant ${tokens(grant)} more`,
});

/** Asks whether a tool call may run, and shows all of its arguments. @param {ToolCall} call @param {boolean} waits @param {Child[]} besideHeading */
export function callCard(call, waits, ...besideHeading) {
  const { id, caller } = call;
  const outcome = outcomeOf(id, waits);
  return card(id, outcome,
    [outcome === notSent ? `The call by ${caller} no longer waits` : `${caller} ${outcome ? "asked" : "asks"} to run a tool`, ...besideHeading],
    h("code", null, call.question),
    h("span.quiet.expiry", null, !outcome && `Expires ${moment(call.expires_at)}`),
    [control("button.reject", "Reject", id, () => decideCall(call, false)),
      control("button.primary.approve", "Run once", id, () => decideCall(call, true))],
    "call");
}

const notSent = "Closed elsewhere. Nothing was sent.";

/** Returns what stands in place of a card's buttons, or "" while it can be decided. @param {string} id @param {boolean} waits */
function outcomeOf(id, waits) {
  const own = state.outcomes.get(id);
  if (own) return own;
  if (waits) return "";
  if (state.busy.has(id)) return "Sending…";
  return state.unconfirmed.has(id) ? "Closed. Your decision may have arrived." : notSent;
}

/**
 * The approval's id is the card's key, so an answer typed for one question is never sent for the next.
 * @param {string} id
 * @param {string} outcome
 * @param {Child[]} heading
 * @param {Child} asked
 * @param {Child} besideButtons
 * @param {Child[]} buttons
 * @param {string} [kind] A class for the card while it waits.
 */
function card(id, outcome, heading, asked, besideButtons, buttons, kind = "") {
  return h("section.card", { key: id, "data-row": id, class: outcome ? "closed" : `approval ${kind}` },
    h("h2", null, icon(outcome ? "skipped" : "waiting_approval"), heading),
    h("p.asked", null, asked),
    h("div.reply", null, besideButtons, outcome ? h("span.outcome", { role: "status" }, outcome) : buttons));
}
