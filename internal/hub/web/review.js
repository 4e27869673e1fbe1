// What the Changes tab has loaded of a lane's change, and the loading of it.

import { get, lanePath, whyFailed } from "./api.js";
import { commentsOn } from "./comments.js";
import { loadDraft } from "./drafts.js";
import { changed } from "./state.js";

/** @import {View} from "./dom.js" */
/** @import {Open} from "./state.js" */

/**
 * @typedef {{label: string, query: string}} Choice A part of the lane's history to read.
 *
 * @typedef {object} Review
 * @property {Lane} lane
 * @property {string} query That of the choice that the person has made.
 * @property {{query: string, stat: DiffStat, panes: Pane[]}} [shown]
 * @property {DiffStat} [newer] Held back while the person types on a line of the older one.
 * @property {number} listed How many files are drawn.
 *
 * @typedef {object} Pane One file, and how much of it shows.
 * @property {string} key
 * @property {ChangedFile} file
 * @property {boolean} collapsed
 * @property {"text" | "hex"} [form] It is unset while the file is folded, and has not been asked for.
 * @property {DiffLine[]} [lines]
 * @property {number} next How many lines to skip for the next page, or 0 if all are here.
 * @property {boolean} loading
 * @property {string} [problem]
 * @property {Set<number>} revealed The unchanged lines that were asked for, by index.
 * @property {Set<number>} unclipped The long lines that show whole.
 * @property {Map<DiffLine, Colour[]>} [colours] It is set once colouring has begun.
 * @property {{stamp: string, view: View}} [drawn] Unset it to have the lines drawn again.
 */

/** How many files are drawn at first, and with each request for more. */
export const filesPerPage = 200;

/** Files open by themselves until they have this many changed lines between them. */
const maxOpenLines = 3000;

/** A browser has six connections to the hub. The rest stay free for events and actions. */
const parallelLoads = 3;

export const wholeChange = "until=verdict";
export const editsSinceVerdict = "since=verdict";
export const sinceRevision = "since=latest&until=verdict";

/** @type {WeakMap<Open, Review>} */
const reviews = new WeakMap();

/** @param {Lane} lane @param {Open} open */
export function reviewOf(lane, open) {
  let review = reviews.get(open);
  if (review?.lane.created_at !== lane.created_at) { // an id can be used again
    review = { lane, query: wholeChange, listed: filesPerPage };
    reviews.set(open, review);
  }
  if (review.lane.base_commit !== lane.base_commit) review.query = wholeChange; // a view of what changed since would hide a rebase's conflicts
  review.lane = lane;
  return review;
}

/** Returns the parts of its history that the lane has to offer. @param {Review} review @returns {Choice[]} */
export function choices({ lane, shown }) {
  const earlier = (shown?.stat.attempts ?? []).filter((n) => n < lane.attempts_begun).reverse();
  return [
    { label: lane.stale ? "The judged change" : "The whole change", query: wholeChange },
    ...(lane.stale ? [{ label: "Edits since the verdict", query: editsSinceVerdict }, { label: "The change with those edits", query: "" }] : []),
    ...(lane.revisions.some((revision) => revision.after_attempt > 0) ? [{ label: "Since your last revision", query: sinceRevision }] : []),
    ...earlier.map((n) => ({ label: `Since attempt ${n}`, query: `since=${n}&until=verdict` })),
    ...earlier.map((n) => ({ label: `As attempt ${n} left it`, query: `until=${n}` })),
  ];
}

/** Loads the list of files. Their lines follow, and are not waited for. @param {Review} review */
export async function loadReview(review) {
  await loadDraft(review.lane);
  if (!choices(review).some((choice) => choice.query === review.query)) review.query = wholeChange;
  const { query } = review;
  /** @type {DiffStat} */
  const stat = await get(`${lanePath(review.lane.lane_id)}/diff/stat?${query}`);
  if (query !== review.query) return;

  const isTyping = document.activeElement?.matches(".comment textarea");
  const differs = JSON.stringify(stat.files) !== JSON.stringify(review.shown?.stat.files);
  if (isTyping && differs && review.shown?.query === query) review.newer = stat;
  else show(review, stat);
}

/** Puts stat on the page. A file that is as before keeps its pane. @param {Review} review @param {DiffStat} stat */
export function show(review, stat) {
  const known = new Map(review.shown?.panes.map((pane) => [pane.key, pane]));
  let linesLeft = maxOpenLines;
  const panes = stat.files.map((file, i) => {
    const key = `${file.old.blob} ${file.new.blob} ${file.path}`;
    const pane = Object.assign(known.get(key) ?? newPane(key, file), { file });
    const lines = file.lines_added + file.lines_deleted;
    const fits = !whyFolded(file) && lines <= linesLeft && i < filesPerPage;
    if (fits) linesLeft -= lines;
    if (hasContent(file) && (fits || commentsOn(review.lane, file).length > 0)) pane.form ??= "text";
    return pane;
  });
  review.shown = { query: review.query, stat, panes };
  review.newer = undefined;

  const waiting = panes.filter((pane) => pane.form && !pane.lines);
  const work = async () => {
    for (let pane; review.shown?.panes === panes && (pane = waiting.shift()); ) {
      if (!pane.lines) await loadPage(review, pane);
    }
  };
  for (let i = 0; i < parallelLoads; i++) work();
}

/** @param {string} key @param {ChangedFile} file @returns {Pane} */
const newPane = (key, file) => ({ key, file, collapsed: false, next: 0, loading: false, revealed: new Set(), unclipped: new Set() });

/** Reports whether there are lines or bytes to compare. @param {ChangedFile} file */
export const hasContent = (file) => file.old.blob !== file.new.blob && file.old.size + file.new.size > 0;

/** Says why a file does not open by itself, or returns "". @param {ChangedFile} file */
export function whyFolded(file) {
  if (file.binary) return "binary";
  if (file.generated) return "generated";
  const hasManyLines = file.lines_added + file.lines_deleted > 800;
  const hasManyBytes = Math.abs(file.new.size - file.old.size) > 100_000 || Math.max(file.new.size, file.old.size) > 1_000_000;
  return hasManyLines || hasManyBytes ? "large" : "";
}

/** Opens a file at the person's request. @param {Review} review @param {Pane} pane @param {"text" | "hex"} form */
export function unfold(review, pane, form) {
  if (pane.loading) return;
  if (form !== pane.form) Object.assign(pane, { form, lines: undefined, next: 0 });
  loadPage(review, pane);
  changed();
}

/** Loads a file's first page, or its next. @param {Review} review @param {Pane} pane */
async function loadPage(review, pane) {
  if (pane.loading) return;
  Object.assign(pane, { loading: true, problem: undefined });
  const query = new URLSearchParams({ old: pane.file.old.blob, new: pane.file.new.blob, as: pane.form ?? "text", skip: String(pane.next) });
  try {
    /** @type {DiffPage} */
    const page = await get(`${lanePath(review.lane.lane_id)}/diff/lines?${query}`);
    Object.assign(pane, { lines: [...(pane.lines ?? []), ...page.lines], next: page.next, colours: undefined, drawn: undefined });
  } catch (error) {
    pane.problem = whyFailed(error);
  }
  pane.loading = false;
  drawSoon();
}

let drawIsDue = false;

/** Draws once for all the files that arrive at about the same time. */
export function drawSoon() {
  if (drawIsDue) return;
  drawIsDue = true;
  setTimeout(() => {
    drawIsDue = false;
    changed();
  }, 60);
}
