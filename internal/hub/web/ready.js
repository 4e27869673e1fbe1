// The lanes that are ready to review, and choosing those to integrate.

import { behind, cautions, headings, isStale, markFor, more, repoTag } from "./card.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { integrate, integrating } from "./integration.js";
import { finding, lineCounts } from "./parts.js";
import { orderedRows } from "./rows.js";
import { changed, linkTo, listed, state } from "./state.js";

/** @import {Row} from "./rows.js" */

/** The ids of the lanes that the person has ticked. @type {Set<string>} */
const selected = new Set();

/** The repositories in the order of their panels, which never changes. @type {Set<string>} */
const repos = new Set();

/** @param {Card} card */
const canIntegrate = (card) => listed(card.lane_id)?.need === "completed" && card.changed_files > 0 && !isStale(card);

/** Returns a panel for each repository, since only lanes of one can be integrated. @param {Section} section */
export function readyPanels(section) {
  for (const card of section.lanes) repos.add(card.repo);
  for (const id of selected) {
    const now = listed(id);
    if (now && now.need !== "completed") selected.delete(id);
  }
  const panels = [...repos].map((repo) => readyPanel(repo, section.lanes.filter((card) => card.repo === repo)));
  return [...panels, more(section, section.lanes.length)];
}

/** @param {string} repo @param {Card[]} cards */
function readyPanel(repo, cards) {
  const rows = orderedRows(`ready ${repo}`, cards, (card) => `ready ${card.lane_id}`);
  if (rows.length === 0) return null;
  const eligible = cards.filter(canIntegrate).map((card) => card.lane_id);
  const chosen = eligible.filter((id) => selected.has(id));
  const all = chosen.length > 0 && chosen.length === eligible.length;
  return h("section.panel.ready", { key: repo },
    h("header", { "data-row": repo },
      tick("Select all that are listed", eligible, all),
      h("h2", null, headings.completed, repoTag(repo)),
      h("span.quiet", null, chosen.length > 0 && `${chosen.length} selected`),
      // The oldest goes first, as it does in the terminal.
      control("button.primary.integrate", "Integrate", integrating, () => integrate(chosen.toReversed(), false),
        { disabled: chosen.length === 0, title: "Merge the selected lanes and run the checks on the result. Your checkout is not changed." })),
    rows.map(readyRow));
}

/** @param {string} label @param {string[]} ids The lanes that the box selects. @param {boolean} checked */
function tick(label, ids, checked) {
  const onchange = () => {
    for (const id of ids) {
      if (checked) selected.delete(id);
      else selected.add(id);
    }
    changed();
  };
  return h("input", { type: "checkbox", "aria-label": label, checked, disabled: ids.length === 0 || state.busy.has(integrating), onchange });
}

/** A lane that is ready, or was a moment ago. @param {Row<Card>} row */
function readyRow({ key, item: card }) {
  const id = card.lane_id;
  const now = listed(id);
  const eligible = canIntegrate(card);
  const aside = now?.need === "completed"
    ? [behind(card), card.lines_added + card.lines_deleted > 0 && lineCounts(card), h("a.button", { href: linkTo(id, "changes"), "aria-label": `Changes of ${id}` }, "Changes")]
    : h("span.outcome", null, now ? headings[now.need] : "No longer listed");
  return h("div.item", { key, "data-row": key },
    h("label.pick", null, tick(`Select ${id}`, eligible ? [id] : [], eligible && selected.has(id))),
    finding(now ? markFor(now.card) : "skipped", [h("a", { href: linkTo(id) }, id), h("p.quiet", null, cautions(card), card.title || "No brief")], aside));
}
