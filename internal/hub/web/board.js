// The list of lanes, by what they ask of the person.

import { behind, cardIcon, cautions, gist, headings, more, remoteTag, repoTag } from "./card.js";
import { h } from "./dom.js";
import { age, moment } from "./format.js";
import { integrationRow } from "./integrated.js";
import { lineCounts } from "./parts.js";
import { linkTo, state } from "./state.js";
import { tokenTag } from "./usage.js";

/** @param {Section[]} sections */
export function board(sections) {
  const filled = sections.filter((section) => section.total > 0);
  // Headings and rows are siblings, so a lane that changes state keeps its element.
  return h("nav.board", { "aria-label": "Lanes" },
    integrationRow(),
    filled.flatMap((section) => [heading(section), ...section.lanes.map(row), more(section, section.lanes.length)]),
    filled.length === 0 && h("p.none", null, state.sectionsFilter ? `No lane matches “${state.sectionsFilter}”.` : "No lanes yet."));
}

/** @param {Section} section */
const heading = ({ name, total }) =>
  h("h2", { key: name, id: name }, headings[name], h("span.total", null, total.toLocaleString("en")));

/** @param {Card} card */
function row(card) {
  const id = card.lane_id;
  const props = {
    key: id, class: (card.applied || card.dismissed) && "settled", href: linkTo(id, state.tab),
    "data-lane": id, "data-status": card.status, "aria-current": id === state.open?.id && "page",
  };
  return h("a.row", props,
    cardIcon(card),
    h("span.name", null, id, repoTag(card.repo)),
    tokenTag(card),
    h("span.when", null, remoteTag(card), behind(card), h("time", { datetime: card.since, title: moment(card.since) }, age(card.since))),
    h("span.note", null, cautions(card), gist(card) || "No brief"),
    card.lines_added + card.lines_deleted > 0 && lineCounts(card));
}
