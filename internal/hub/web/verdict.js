// Draws the rows of a verdict. The words are the hub's, the same that `laneward show` prints.

import { h } from "./dom.js";
import { command, icon } from "./parts.js";

/** @import {Child} from "./dom.js" */

/** The icon for each mark. */
export const shapeOf = /** @type {const} */ ({ good: "completed", bad: "failed", caution: "caution", note: "note" });

/**
 * @param {VerdictRow} row
 * @param {Child} [offer] A button or a link that does what the row's command does, and stands in its place unless the command is all that the row says.
 */
export function verdictRow(row, offer) {
  const { mark, label, text, output, paths } = row;
  return h("div.finding.verdict-row", { key: `${label} ${row.command ?? text}`, "data-label": label },
    icon(shapeOf[mark]),
    h("span.label", null, label),
    h("div.what", null,
      text && h("p", null, text),
      output && h("pre.output", { tabindex: 0 }, output),
      paths && h("details.paths", null, h("summary", null, `List ${paths.length} of them`), paths.map((path) => h("p", null, h("code", null, path)))),
      (!offer || !text) && row.command && h("p.fix", null, command(row.command))),
    offer && h("div.aside", { title: row.command }, offer));
}
