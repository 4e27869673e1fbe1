// The list of lanes, by state.

import { h } from "./dom.js";
import { age, count, moment, unmarked } from "./format.js";
import { icon, labels, lineCounts, markOf, unchecked } from "./parts.js";
import { linkTo, state } from "./state.js";
import { loadBoard } from "./sync.js";

/** The most that the hub lists in one state. */
const maxListed = 1000;

/** @param {Group[]} groups */
export function board(groups) {
  const filled = groups.filter((group) => group.total > 0);
  // Headings and rows are siblings, so a lane that changes state keeps its element.
  return h("nav.board", { "aria-label": "Lanes" },
    filled.flatMap((group) => [heading(group), ...group.lanes.map(row), more(group)]),
    filled.length === 0 && h("p.none", null, state.filter ? `No lane’s id holds “${state.filter}”.` : "No lanes yet."));
}

/** @param {Group} group */
const heading = ({ status, total }) =>
  h("h2", { key: status, id: status }, labels[status], h("span.total", null, total.toLocaleString("en")));

/** @param {Card} card */
export function row(card) {
  const id = card.lane_id;
  const changed = card.lines_added + card.lines_deleted > 0;
  return h("a.row", { key: id, href: linkTo(id, state.tab), "data-lane": id, "data-status": card.status, "aria-current": id === state.open?.id && "page" },
    icon(markOf(card)),
    h("span.name", null, id),
    h("time", { datetime: card.since, title: moment(card.since) }, age(card.since)),
    h("span.note", null, unchecked(card) || gist(card) || card.title || labels[card.status]),
    changed && lineCounts(card));
}

/** @param {Card} card */
const gist = ({ status, note, title }) => (status === "running" ? [note, title].filter(Boolean).join(" · ") : unmarked(note));

/** @param {Group} group */
function more({ status, total, lanes }) {
  if (lanes.length >= total) return null;
  if (lanes.length >= maxListed) return h("p.none", { key: status }, `Filter to reach the other ${count(total - lanes.length, "lane")}.`);
  const onclick = () => {
    state.limits[status] = lanes.length + 100;
    loadBoard();
  };
  return h("button.more", { key: status, onclick }, `Show more (${(total - lanes.length).toLocaleString("en")} left)`);
}
