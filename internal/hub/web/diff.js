// The Changes tab: a lane's change, file by file, to read and to comment on.
//
//   review.js                             what is loaded, and loading it
//   difffile.js, difflines.js             one file, and its lines
//   codeline.js, colours.js               one line's text, and syntax colours
//   diffinput.js, commentcard.js          choosing lines, and a comment's field
//   comments.js, drafts.js, hubcopy.js    sending comments, and keeping them until then

import { colourFile } from "./colours.js";
import { sendPanel } from "./commentcard.js";
import { written } from "./comments.js";
import { filePanel, fileRow } from "./difffile.js";
import { placedComments } from "./difflines.js";
import { find, h } from "./dom.js";
import { count } from "./format.js";
import { empty, lineCounts } from "./parts.js";
import { choices, drawSoon, editsSinceVerdict, filesPerPage, loadReview, reviewOf, show, sinceRevision, wholeChange } from "./review.js";
import { changed, state } from "./state.js";
import { loadTab } from "./sync.js";

/** @import {Child} from "./dom.js" */
/** @import {Review} from "./review.js" */
/** @import {Open} from "./state.js" */

/** Loads the change of the open lane. @param {Open} open */
export async function loadChanges(open) {
  if (!open.lane) return;
  const review = reviewOf(open.lane, open);
  await loadReview(review);

  // A further edit to a stale lane makes no event, so a view of its worktree asks again.
  clearTimeout(nextLook);
  if (open.lane?.stale && !review.query.includes("until=")) nextLook = setTimeout(lookAgain, 3000);
}

let nextLook = 0;

function lookAgain() {
  if (state.tab === "changes" && !document.hidden) loadTab();
}

/** @param {Lane} lane @param {Open} open @returns {Child[]} */
export function changes(lane, open) {
  const review = reviewOf(lane, open);
  const shown = review.shown?.query === review.query ? review.shown : undefined;
  const panes = shown?.panes.slice(0, review.listed) ?? [];
  const unlisted = (shown?.panes.length ?? 0) - panes.length;
  const listMore = () => {
    review.listed += filesPerPage;
    changed();
  };
  const more = unlisted > 0 && h("button.more", { onclick: listMore }, `Show ${Math.min(unlisted, filesPerPage)} more of the other ${count(unlisted, "file")}`);
  const onPage = new Set(panes.flatMap((pane) => placedComments(lane, pane).map(({ comment }) => comment.id)));
  colourSoon();
  return [
    toolbar(review, shown?.stat),
    shown && explanation(review, shown.stat),
    !shown && !open.tabProblem && h("p.quiet", null, "Loading…"),
    shown && panes.length === 0 && empty("No changes", h("p", null, review.query.includes("since=") ? "Nothing has changed since then." : "The lane’s files are the same as its base.")),
    panes.length > 1 && h("nav.panel.file-list", { "aria-label": "Changed files" }, panes.map((pane, i) => fileRow(review, pane, i)), more),
    ...panes.map((pane, i) => filePanel(review, pane, i)),
    more,
    review.shown && sendPanel(lane, onPage),
  ];
}

/** @param {Review} review @param {string} query */
function choose(review, query) {
  Object.assign(review, { query, listed: filesPerPage, newer: undefined });
  loadTab();
  changed();
}

/** @param {Review} review @param {DiffStat} [stat] */
function toolbar(review, stat) {
  const { lane, newer } = review;
  const offered = choices(review);
  const comments = written(lane).length;
  const showNewer = () => {
    if (newer) show(review, newer);
    changed();
  };
  const goToSend = () => {
    find(".send-comments")?.scrollIntoView({ block: "end" });
    find(".send-note textarea")?.focus({ preventScroll: true });
  };
  return h("div.change-bar", null,
    // The key makes a new element for each list of choices, since the browser picks again when options come or go.
    offered.length > 1 && h("select", {
      key: offered.length, "aria-label": "What to show",
      onchange: ({ target }) => choose(review, target.value),
    }, offered.map(({ label, query }) => h("option", { key: `${query} ${query === review.query}`, value: query, selected: query === review.query }, label))),
    stat && h("button.totals", { title: "Go to the list of files", onclick: () => find(".lane")?.scrollTo(0, 0) },
      count(stat.files.length, "file"), " ", lineCounts(stat)),
    newer && h("button.newer", { onclick: showNewer }, "Show newer edits"),
    h("button.review", { class: comments > 0 && "primary", onclick: goToSend }, comments > 0 ? `Review (${comments})` : "Review"));
}

/** Says what is shown, wherever that is not simply the judged change. @param {Review} review @param {DiffStat} stat */
function explanation(review, stat) {
  const { lane, query } = review;
  /** @param {string} text @param {string} [label] @param {string} [other] The query that the button shows. */
  const say = (text, label, other = wholeChange) =>
    h("p.notice.showing", { class: lane.stale && "is-stale" }, h("span", null, text), label && h("button", { key: label, onclick: () => choose(review, other) }, label));

  // The lane and its files are loaded apart, so for a moment the files may be those of an earlier verdict.
  if (stat.judged && stat.tree !== lane.judged_tree) return null;
  if (lane.stale && query === wholeChange && stat.judged) {
    return say("This is what was judged. The worktree has been edited since.", "Show the edits", editsSinceVerdict);
  }
  if (query === editsSinceVerdict) return say("These edits came after the verdict, and have not been judged.", "Show what was judged");
  if (query === "") return say("This includes edits that have not been judged.", "Show what was judged");
  if (stat.since_attempt > 0) {
    const rebase = stat.rebased ? " The commits that a rebase brought are left out." : "";
    return say(`This is only what changed since attempt ${stat.since_attempt}.${rebase}`, "Show the whole change");
  }
  if (query.startsWith("until=") && query !== wholeChange) return say("This is an earlier state of the change.", "Show the latest");
  if (!stat.judged) return stat.files.length > 0 && say("This is the work so far. It has no verdict yet.");
  const wasRevised = query === wholeChange && choices(review).some((choice) => choice.query === sinceRevision);
  return wasRevised && say("The lane has been revised.", "Show what changed since", sinceRevision);
}

let colouringIsDue = false;

function colourSoon() {
  if (colouringIsDue || state.tab !== "changes") return;
  colouringIsDue = true;
  requestAnimationFrame(() => colourNearbyFiles().finally(() => (colouringIsDue = false)));
}

addEventListener("scroll", colourSoon, { capture: true, passive: true });

/** Colours the files that are on the screen or near it, one after another. */
async function colourNearbyFiles() {
  for (let pane; (pane = nextToColour()); ) {
    const { file, lines = [] } = pane;
    pane.colours = new Map();
    const colours = await colourFile(file.path, lines).catch(() => undefined); // the code can be read without
    if (!colours?.size) continue;
    Object.assign(pane, pane.lines === lines && { colours, drawn: undefined });
    drawSoon();
  }
}

function nextToColour() {
  const { open } = state;
  const panes = open?.lane && reviewOf(open.lane, open).shown?.panes;
  for (const panel of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".file"))) {
    const pane = panes?.[Number(panel.dataset.file)];
    if (!pane?.lines || pane.colours || pane.collapsed || pane.form !== "text" || pane.file.binary) continue;
    const { top, bottom } = panel.getBoundingClientRect();
    if (bottom > -innerHeight && top < 3 * innerHeight) return pane;
  }
}
