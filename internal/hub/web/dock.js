// The tool calls that wait, one at a time, beneath any view but the overview, which has them all.

import { callCard } from "./approval.js";
import { find, h } from "./dom.js";
import { pointerIsOnLowControl } from "./pointer.js";
import { steadyRows } from "./rows.js";
import { links, state } from "./state.js";

/** The call that was last drawn. @type {ToolCall | undefined} */
let docked;

export function callDock() {
  const [first] = steadyRows("dock", state.toolCalls, (call) => call.id);
  // The dock moves what stands at the foot of the view, so it neither comes nor goes while the person aims there.
  if (!pointerIsOnLowControl()) docked = first?.item;
  else if (!find(".dock")) docked = undefined;
  if (!docked) return null;

  const others = state.toolCalls.filter((call) => call.id !== docked?.id).length;
  const waits = others < state.toolCalls.length;
  const toOthers = others > 0 && h("a", { href: links.overview, onclick: () => (state.listShown = false) }, `${others} more`);
  return h("div.dock", { role: "region", "aria-label": "Tool calls" }, callCard(docked, waits, toOthers));
}

/** Reports whether a call waits that the dock does not show yet. Ask after callDock. */
export const callIsHeldBack = () => !docked && state.toolCalls.length > 0 && (!!state.open || state.view !== "overview");
