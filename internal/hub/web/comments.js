// Comments on lines of a change, and sending them as one revision.

import { act, say } from "./actions.js";
import { lanePath } from "./api.js";
import { escapeHidden, signOf } from "./codeline.js";
import { find } from "./dom.js";
import { draftOf, editDraft } from "./drafts.js";
import { count } from "./format.js";
import { state } from "./state.js";

/** How much code a comment quotes. */
const maxQuotedLines = 20;
const maxQuotedLength = 300;

/** @param {Lane} lane @param {string} id @param {Partial<LineComment>} fields */
export const editComment = (lane, id, fields) =>
  editDraft(lane, (draft) => Object.assign(draft.comments.find((comment) => comment.id === id) ?? {}, fields));

/** @param {Lane} lane @param {string} id */
export const deleteComment = (lane, id) =>
  editDraft(lane, (draft) => (draft.comments = draft.comments.filter((comment) => comment.id !== id)));

/** Returns what a comment says. Text that is still in its field counts. @param {LineComment} comment */
export const textOf = (comment) => (comment.typed ?? comment.text).trim();

/** Returns the comments that would be sent, in the order of the files and their lines. @param {Lane} lane */
export const written = (lane) =>
  draftOf(lane).comments.filter(textOf).sort((a, b) => a.path.localeCompare(b.path) || a.last.number - b.last.number);

/** Returns the comments that were made on this version of a file. @param {Lane} lane @param {ChangedFile} file */
export const commentsOn = (lane, file) =>
  draftOf(lane).comments.filter(({ path, last }) => path === file.path && last.blob === file[last.side].blob);

/** Returns the index of a place among a file's lines, or -1. @param {LinePlace} place @param {ChangedFile} file @param {DiffLine[]} lines */
export const indexOf = ({ side, blob, number }, file, lines) =>
  blob === file[side].blob ? lines.findIndex((line) => line[side] === number) : -1;

/** Returns the fields by which a comment names some lines. @param {ChangedFile} file @param {DiffLine[]} lines */
export function about(file, lines) {
  /** @param {DiffLine} line @returns {LinePlace} */
  const placeOf = (line) => {
    const side = line.new ? "new" : "old";
    return { side, blob: file[side].blob, number: line[side] ?? 0 };
  };
  const remaining = lines.flatMap((line) => line.new ?? []);
  const numbers = remaining.length > 0 ? remaining : lines.flatMap((line) => line.old ?? []);
  const range = numbers.length > 1 ? `${numbers[0]}-${numbers.at(-1)}` : `${numbers[0]}`;

  const quote = lines.slice(0, maxQuotedLines).map(quoted);
  if (lines.length > maxQuotedLines) quote.push(`… and ${count(lines.length - maxQuotedLines, "more line")}`);
  return {
    path: file.path, first: placeOf(lines[0]), last: placeOf(lines[lines.length - 1]),
    numbers: remaining.length > 0 ? range : `${range} (deleted, as numbered before)`, quote,
  };
}

/** @param {DiffLine} line */
function quoted(line) {
  const text = line.text.replace(/\r$/, "");
  return signOf(line) + escapeHidden(text.slice(0, maxQuotedLength)) + (text.length > maxQuotedLength ? "…" : "");
}

/** Returns a comment's file and lines, such as "src/a.go:12-14". @param {LineComment} comment */
export const placeName = ({ path, numbers }) => `${escapeHidden(path).replaceAll("\n", "\\n")}:${numbers}`;

/** Names the sending of a lane's comments, as in state.busy. @param {Lane} lane */
export const sending = (lane) => `comments on ${lane.lane_id}`;

/** Sends the note and the comments as one revision. @param {Lane} lane */
export function sendComments(lane) {
  if (state.busy.has(sending(lane))) return;
  forgetSent(lane);
  const { note } = draftOf(lane);
  const comments = written(lane);
  const sections = comments.map((comment) => [placeName(comment), ...comment.quote.map((line) => `> ${line}`), textOf(comment)].join("\n"));
  const text = [note.trim(), ...sections].filter(Boolean).join("\n\n");
  if (!text) return say({ text: "There is nothing to send.", hint: "Comment on a line, or write a note.", failed: true });

  const sent = { text, revisions: lane.revisions.length, note, comments: Object.fromEntries(comments.map((comment) => [comment.id, textOf(comment)])) };
  editDraft(lane, (draft) => (draft.sent = sent));
  act(sending(lane), `${lanePath(lane.lane_id)}/revise`, { text }, ({ status }) => {
    editDraft(lane, dropSent);
    // The lane's status, and then the way to what it has changed, are at the top.
    if (state.open?.id === lane.lane_id && state.tab === "changes") find(".lane")?.scrollTo(0, 0);
    return {
      text: `Sent ${comments.length > 0 ? count(comments.length, "comment") : "your revision"} to ${lane.lane_id}.`,
      hint: status === "running" ? "It reads that at its next attempt." : "",
    };
  });
}

/** Drops what has reached the lane although no reply came, so that it is not sent twice. @param {Lane} lane */
export function forgetSent(lane) {
  const { sent } = draftOf(lane);
  if (sent && lane.revisions.slice(sent.revisions).some((revision) => revision.text === sent.text)) editDraft(lane, dropSent);
}

/** Drops what was sent and the empty comments, but for anything that has been edited since. @param {ReviewDraft} draft */
function dropSent(draft) {
  const { sent } = draft;
  draft.comments = draft.comments.filter((comment) => textOf(comment) !== (sent?.comments[comment.id] ?? ""));
  if (draft.note === sent?.note) draft.note = "";
  draft.sent = undefined;
}
