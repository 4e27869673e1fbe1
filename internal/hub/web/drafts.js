// What the person has written about a lane and not sent. The hub keeps it; drafts.go says why.

import { say } from "./actions.js";
import { HubError, get, post } from "./api.js";

/**
 * @typedef {object} Copy This page's copy of one lane's draft.
 * @property {ReviewDraft} draft
 * @property {Map<string, string>} saved What the hub has, as JSON by name.
 * @property {number} edits How many there have been.
 * @property {boolean} saving
 */

/** In milliseconds: between two saves, and after one that failed. */
const pause = 200;
const pauseAfterFailure = 2000;

/** @type {Map<string, Copy>} */
const copies = new Map();

/** @param {Lane} lane */
const pathOf = (lane) => `/drafts/${encodeURIComponent(lane.lane_id)}`;

/** @param {Lane} lane @returns {Copy} */
function copyOf(lane) {
  const key = `${lane.lane_id} ${lane.created_at}`; // an id can be used again
  const copy = copies.get(key) ?? { draft: { comments: [], note: "" }, saved: new Map(), edits: 0, saving: false };
  copies.set(key, copy);
  return copy;
}

/** @param {Lane} lane */
export const draftOf = (lane) => copyOf(lane).draft;

/** Takes the hub's draft, which another tab may have changed, unless the person is at work on this one. @param {Lane} lane */
export async function loadDraft(lane) {
  const copy = copyOf(lane);
  const { edits, saving } = copy;
  const { note = "", sent, ...comments } = await get(pathOf(lane));
  const isTyping = document.activeElement?.matches(".changes-tab textarea");
  if (saving || copy.edits !== edits || isTyping) return;
  copy.draft = { note, sent, comments: Object.values(comments) };
  copy.saved = valuesOf(copy.draft);
}

/** Changes the lane's draft, and saves it. @param {Lane} lane @param {(draft: ReviewDraft) => void} change */
export function editDraft(lane, change) {
  const copy = copyOf(lane);
  change(copy.draft);
  copy.edits++;
  if (!copy.saving) save(lane, copy);
}

/** @param {ReviewDraft} draft */
function valuesOf({ comments, note, sent }) {
  const values = new Map(comments.map((comment) => [comment.id, JSON.stringify(comment)]));
  if (note) values.set("note", JSON.stringify(note));
  if (sent) values.set("sent", JSON.stringify(sent));
  return values;
}

/** Names the values that the hub does not have as they are here. @param {Copy} copy */
function unsaved({ draft, saved }) {
  const values = valuesOf(draft);
  return [...new Set([...values.keys(), ...saved.keys()])].filter((name) => values.get(name) !== saved.get(name));
}

/** Saves until the hub has everything. @param {Lane} lane @param {Copy} copy */
async function save(lane, copy) {
  copy.saving = true;
  let failures = 0;
  for (let names; (names = unsaved(copy)).length > 0; ) {
    const values = valuesOf(copy.draft);
    try {
      await post(pathOf(lane), Object.fromEntries(names.map((name) => [name, JSON.parse(values.get(name) ?? "null")])));
      copy.saved = values;
      failures = 0;
    } catch (error) {
      if (error instanceof HubError && error.status === 404) break; // the lane has been removed
      const hint = error instanceof HubError ? error.message : "The hub did not answer.";
      if (++failures === 1) say({ text: "Your comments are not saved yet. Keep this tab open.", hint, failed: true });
    }
    await new Promise((resolve) => setTimeout(resolve, failures > 0 ? pauseAfterFailure : pause));
  }
  copy.saving = false;
}

// The browser asks before it drops what the hub does not have.
addEventListener("beforeunload", (event) => {
  if ([...copies.values()].some((copy) => copy.saving && unsaved(copy).length > 0)) event.preventDefault();
});
