// What stands above every tab of a lane: the rows that must not be missed, and what came of the person's last step.

import { control } from "./control.js";
import { h } from "./dom.js";
import { capitalised } from "./format.js";
import { command, icon } from "./parts.js";
import { changed } from "./state.js";
import { shapeOf } from "./verdict.js";
import { waitSentence } from "./wait.js";

/** @import {Child} from "./dom.js" */
/** @import {Open} from "./state.js" */

/** @typedef {{mark: Mark, text: string, hint?: string, command?: string}} Outcome */

/** Outcomes that are too long or too grave for a toast. They last until they are closed, or the lane is left. @type {WeakMap<Open, Outcome>} */
const outcomes = new WeakMap();

/** @param {Open} open @param {Outcome | undefined} outcome */
export function showOutcome(open, outcome) {
  if (outcome) outcomes.set(open, outcome);
  else outcomes.delete(open);
  changed();
}

/** What the hub warned of when this page added a lane. They last until they are closed. @type {Map<string, string[]>} */
const warnings = new Map();

/** @param {Lane & {warnings: string[]}} added */
export const showWarnings = (added) => warnings.set(added.lane_id, added.warnings);

/** @param {string} id */
function warningsBanner(id) {
  const text = warnings.get(id)?.map(capitalised).join("\n");
  const close = () => {
    warnings.delete(id);
    changed();
  };
  return text && banner("warnings", { mark: "caution", text }, control("button.plain.close", "Close", `${id} warnings`, close));
}

/** Stands for the rows of a wait, which give the time in the hub's zone. @param {Lane} lane */
function waitBanner(lane) {
  const row = lane.verdict.rows.find(({ action }) => action === "wait");
  return row && banner("wait", { mark: row.mark, text: waitSentence(lane), hint: "That has cost it no attempt. It goes on by itself." });
}

/** @param {Lane} lane @param {Open} open */
export function notices(lane, open) {
  const outcome = outcomes.get(open);
  return [
    warningsBanner(open.id),
    outcome && banner("outcome", outcome, control("button.plain.close", "Close", `${open.id} outcome`, () => showOutcome(open, undefined))),
    waitBanner(lane),
    ...lane.verdict.rows.filter((row) => row.urgent).map((row) => banner(row.label, row)),
  ];
}

/** @param {string} name @param {Outcome} said @param {...Child} buttons */
export const banner = (name, said, ...buttons) =>
  h("section.banner", { key: name, class: said.mark, "data-label": name, role: "status" },
    icon(shapeOf[said.mark]),
    h("div.what", null, h("p", null, capitalised(said.text)), said.hint && h("p.quiet", null, said.hint)),
    h("div.buttons", null, said.command && command(said.command), buttons));
