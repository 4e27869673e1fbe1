// What the person has written about a lane and not sent: comments on lines, and a note. The
// note is one text, whether it is typed on the Changes tab or in the box beneath the others.
// internal/lane/drafts knows the names of the values, so that `rm` can say what it would lose.

import { HubCopy } from "./hubcopy.js";

/** @type {Map<string, HubCopy<ReviewDraft>>} */
const copies = new Map();

/** @param {string} laneId */
export const draftsPath = (laneId) => `/drafts/${encodeURIComponent(laneId)}`;

/** Starts the id of a comment, which is also its name in the hub. */
export const commentPrefix = "comment-";

/** @param {Record<string, any>} values @returns {ReviewDraft} */
function fromValues(values) {
  const comments = Object.keys(values).filter((name) => name.startsWith(commentPrefix)).map((name) => values[name]);
  return { note: values.note ?? "", sent: values.sent, comments };
}

/** @param {ReviewDraft} draft */
const toValues = ({ note, sent, comments }) => ({ note, sent, ...Object.fromEntries(comments.map((comment) => [comment.id, comment])) });

/** @param {Lane} lane */
function copyOf(lane) {
  const key = `${lane.lane_id} ${lane.created_at}`; // an id can be used again
  const copy = copies.get(key) ?? new HubCopy(draftsPath(lane.lane_id), fromValues, toValues);
  copies.set(key, copy);
  return copy;
}

/** @param {Lane} lane */
export const draftOf = (lane) => copyOf(lane).draft;

/** @param {Lane} lane */
export const loadDraft = (lane) => copyOf(lane).load();

/** Changes the lane's draft, and saves it. @param {Lane} lane @param {(draft: ReviewDraft) => void} change */
export const editDraft = (lane, change) => copyOf(lane).edit(change);
