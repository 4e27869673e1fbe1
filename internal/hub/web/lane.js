// One lane: its heading, what must not be missed, its tabs, and the box for a revision.

import { questionCard, questionOf, withDrafts } from "./approval.js";
import { remoteTag } from "./card.js";
import { changes } from "./diff.js";
import { h } from "./dom.js";
import { capitalised, firstLine } from "./format.js";
import { history } from "./history.js";
import { log } from "./log.js";
import { network } from "./network.js";
import { notices } from "./notices.js";
import { backLink, empty, icon, notice } from "./parts.js";
import { removalQuestion, removedView } from "./remove.js";
import { revisionBox } from "./revise.js";
import { steadyRows } from "./rows.js";
import { linkTo, state, tabs } from "./state.js";
import { steps } from "./steps.js";
import { summary } from "./summary.js";
import { shapeOf } from "./verdict.js";

/** @import {Child} from "./dom.js" */
/** @import {Open, Tab} from "./state.js" */

/** @type {Record<Tab, {name: string, view: (lane: Lane, open: Open) => Child | Child[]}>} */
const tabViews = {
  summary: { name: "Summary", view: summary },
  brief: { name: "History", view: history },
  log: { name: "Log", view: log },
  changes: { name: "Changes", view: changes },
  network: { name: "Network", view: network },
};

/** @param {Open} open */
export function laneView(open) {
  const { id, lane } = open;
  if (!lane) return h("article.lane", { key: id }, backLink(), open.problem && missing(open, open.problem));

  const title = firstLine(lane.original_brief);
  return h("article.lane", { key: id, "data-status": lane.status },
    backLink(),
    h("header", null,
      h("div.named", null, h("h1", null, id), status(lane), remoteTag(lane)),
      h("div.actions", { "aria-busy": String(state.busy.has(id)) }, steps(lane, open)),
      title && h("p.lead", null, title)),
    removalQuestion(lane, open),
    notices(lane, open),
    questions(open),
    h("nav.tabs", { "aria-label": "Views of this lane" }, tabs.map((tab) =>
      h("a", { href: linkTo(id, tab), "data-tab": tab, "aria-current": tab === state.tab && "page" }, tabViews[tab].name))),
    h("div.content", { key: state.tab, class: `${state.tab}-tab` }, open.tabProblem && notice(open.tabProblem), tabViews[state.tab].view(lane, open)),
    state.tab !== "changes" && revisionBox(open)); // that tab makes a revision of the person's comments
}

/** Stands for a lane that could not be loaded, and keeps what the person was writing to it. @param {Open} open @param {string} problem */
const missing = (open, problem) =>
  [...questions(open), removedView(open) ?? empty("This lane cannot be shown", h("p", null, problem)), revisionBox(open)];

/** @param {Lane} lane */
function status(lane) {
  const { mark, badge, caveats } = lane.verdict.headline;
  const shape = mark === "note" || lane.status === "waiting_approval" ? lane.status : shapeOf[mark];
  const words = [badge, ...caveats.map(capitalised), lane.dismissed && "Dismissed"];
  return h("span.status", { class: shape }, icon(shape), words.filter(Boolean).join(" · "));
}

/** Returns the card of the lane's question, and of any earlier one that the person was answering. @param {Open} open */
function questions({ id, lane }) {
  const waiting = lane?.approval_id ? [questionOf(lane, lane.question)] : [];
  return steadyRows("decisions", withDrafts(waiting, (laneId) => laneId === id), (question) => question.id)
    .map((row) => questionCard(row, ["This lane "], row.key === lane?.approval_id));
}
