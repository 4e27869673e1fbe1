// One lane: its heading, its question if it has one, and its tabs.

import { retry, stop } from "./actions.js";
import { questionCard, withDrafts } from "./approval.js";
import { control } from "./control.js";
import { changes } from "./diff.js";
import { h } from "./dom.js";
import { log } from "./log.js";
import { network } from "./network.js";
import { command, empty, icon, isUnchecked, labels, markOf, notice } from "./parts.js";
import { steadyRows } from "./rows.js";
import { linkTo, state, tabs } from "./state.js";
import { summary } from "./summary.js";

/** @import {Child} from "./dom.js" */
/** @import {Open, Tab} from "./state.js" */

/** @type {Record<Tab, (lane: Lane, open: Open) => Child | Child[]>} */
const views = { summary, brief, log, changes, network };

/** @param {Open} open */
export function laneView(open) {
  const { id, lane } = open;
  const back = h("a.back", { href: "#/" }, icon("back"), "All lanes");
  if (!lane) return h("article.lane", { key: id }, back, open.problem && [...questions(open), empty("This lane cannot be shown", h("p", null, open.problem))]);

  const title = lane.original_brief.slice(0, 1000).replace(/^[#\s]+/, "").split(/\r?\n/, 1)[0];
  return h("article.lane", { key: id, "data-status": lane.status },
    back,
    h("header", null,
      h("h1", null, id),
      h("span.status", { class: markOf(lane) }, icon(markOf(lane)),
        lane.stopped ? "Stopped" : labels[lane.status], isUnchecked(lane) && ". Nothing was checked"),
      h("div.actions", { "aria-busy": String(state.busy.has(id)) }, actions(lane)),
      title && h("p.lead", null, title)),
    questions(open),
    h("nav.tabs", { "aria-label": "Views of this lane" }, tabs.map((tab) =>
      h("a", { href: linkTo(id, tab), "data-tab": tab, "aria-current": tab === state.tab && "page" }, tab[0].toUpperCase() + tab.slice(1)))),
    h("div.content", { key: state.tab, class: `${state.tab}-tab` }, open.tabProblem && notice(open.tabProblem), views[state.tab](lane, open)));
}

/** Returns the card of the lane's question, and of any earlier one that the person was answering. @param {Open} open */
function questions({ id, lane }) {
  const waiting = lane?.approval_id ? [{ id: lane.approval_id, laneId: id, text: lane.question }] : [];
  return steadyRows("decisions", withDrafts(waiting, (laneId) => laneId === id), (question) => question.id)
    .map((row) => questionCard(row, ["This lane "], row.key === lane?.approval_id));
}

/** @param {Lane} lane */
function actions({ lane_id: id, status, stopped, stale, changed_paths }) {
  if (status === "failed" || stopped) return control("button.primary.retry", stopped ? "Resume" : "Retry", id, () => retry(id));
  if (status === "running" || status === "pending") return control("button.stop", "Stop", id, () => stop(id));
  return status === "completed" && !stale && changed_paths.length > 0 && command(`laneward apply ${id}`);
}

/** @param {Lane} lane */
function brief({ original_brief: text }) {
  if (!text) return empty("No brief", h("p", null, "This lane was given only a command."));
  return h("div.panel.brief", null, text.replaceAll("\r\n", "\n"));
}
