// Answers to lanes' questions that the person has typed and not sent. Each is kept under the id
// of its approval, which no other question has, among the drafts of the lane that asked.

import { draftsPath } from "./drafts.js";
import { HubCopy } from "./hubcopy.js";
import { state } from "./state.js";

/** @import {Question} from "./state.js" */

/** @typedef {Record<string, {question: Question, text: string}>} Answers One lane's, by their names in the hub. */

/** Starts the name of an answer in the hub. internal/lane/drafts knows it too. */
const answerPrefix = "answer-";

/** By the lane's id. @type {Map<string, HubCopy<Answers>>} */
const copies = new Map();

/** @param {Record<string, any>} values @returns {Answers} */
const fromValues = (values) => Object.fromEntries(Object.entries(values).filter(([name]) => name.startsWith(answerPrefix)));

/** @param {string} laneId */
function copyOf(laneId) {
  const copy = copies.get(laneId) ?? new HubCopy(draftsPath(laneId), fromValues, (answers) => answers);
  copies.set(laneId, copy);
  return copy;
}

/** Returns the questions that have an unsent answer, whether or not they still wait. */
export const answeredQuestions = () => [...copies.values()].flatMap((copy) => Object.values(copy.draft).map(({ question }) => question));

/** @param {Question} question */
export const answerTo = ({ id, laneId }) => copyOf(laneId).draft[answerPrefix + id]?.text ?? "";

/** Saves an answer, or deletes it if it is empty. @param {Question} question @param {string} text */
export const setAnswer = (question, text) =>
  copyOf(question.laneId).edit((answers) => {
    if (text) answers[answerPrefix + question.id] = { question, text };
    else delete answers[answerPrefix + question.id];
  });

/** Loads a lane's answers, but for any that has reached it although no reply came. @param {Lane} lane */
export async function loadAnswers(lane) {
  const copy = copyOf(lane.lane_id);
  await copy.load();
  for (const { question, text } of Object.values(copy.draft)) {
    const arrived = lane.decisions.some(({ id, decision }) => id === question.id && decision.trim() === text.trim());
    if (arrived && !state.busy.has(question.id)) setAnswer(question, "");
  }
}

/** The approvals whose answers have been loaded for the list. @type {Set<string>} */
const loaded = new Set();

/** Loads the answers to those of the cards' questions that are new to the page. @param {Card[]} cards */
export async function loadListedAnswers(cards) {
  const unloaded = cards.filter((card) => card.approval_id && !loaded.has(card.approval_id));
  // A lane may have been removed since it was listed. Whatever fails is tried again with the next list.
  await Promise.allSettled(unloaded.map(async (card) => {
    await copyOf(card.lane_id).load();
    loaded.add(card.approval_id);
  }));
}

/** Has the next list load every answer again, since another tab may have changed it. */
export const doubtListedAnswers = () => loaded.clear();
