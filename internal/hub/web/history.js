// What a lane was told and what came of it: the brief, then each verdict, revision and answer.

import { h } from "./dom.js";
import { moment } from "./format.js";
import { icon } from "./parts.js";
import { shapeOf, verdictRow } from "./verdict.js";

/** @import {Child} from "./dom.js" */

const outcomes = { passed: "passed", failed: "failed", asked: "asked you", over_budget: "reached its budget", unread: "not read yet" };

/** @param {Lane} lane */
export function history(lane) {
  const brief = lane.original_brief.replaceAll("\r\n", "\n");
  return h("ol.history", null,
    entry("mine", "speech", "Brief", moment(lane.created_at),
      brief ? h("p.message.brief", null, brief) : h("p.message.quiet", null, "This lane was given only a command.")),
    lane.history.map(({ kind, mark, title, outcome, resumed, text, by, at, rows }) =>
      entry(kind === "verdict" ? "attempt" : "mine", kind === "revision" ? "speech" : shapeOf[mark],
        outcome ? `${title} · ${outcomes[outcome]}` : title,
        at ? `${by} · ${moment(at)}` : resumed && "Resumed the agent’s session",
        text && h("p.message", null, text),
        ...rows.map((row) => verdictRow(row)))));
}

/**
 * @param {"mine" | "attempt"} whose
 * @param {Parameters<typeof icon>[0]} shape
 * @param {string} title
 * @param {Child} when
 * @param {...Child} body
 */
const entry = (whose, shape, title, when, ...body) =>
  h("li.panel", { class: whose }, h("h2", null, icon(shape), h("span.title", null, title), when && h("span.quiet", null, when)), body);
