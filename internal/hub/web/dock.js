// The tool calls that wait, one at a time, beneath any view but the overview, which has them all.

import { callCard } from "./approval.js";
import { h } from "./dom.js";
import { steadyRows } from "./rows.js";
import { links, state } from "./state.js";

export function callDock() {
  const [first] = steadyRows("dock", state.toolCalls, (call) => call.id);
  if (!first) return null;
  const others = state.toolCalls.filter((call) => call.id !== first.key).length;
  const toOthers = others > 0 && h("a", { href: links.overview, onclick: () => (state.listShown = false) }, `${others} more`);
  return h("div.dock", { role: "region", "aria-label": "Tool calls" }, callCard(first.item, first.goneAt === undefined, toOthers));
}
