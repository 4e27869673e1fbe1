// The button for whatever decides or changes something.

import { say } from "./actions.js";
import { h } from "./dom.js";
import { missedItsTarget } from "./pointer.js";
import { state } from "./state.js";

/** @import {Props} from "./dom.js" */

/**
 * Describes a button that acts once for each press, and only if the press was meant for it.
 * @param {string} selector
 * @param {string} label
 * @param {string} subject What it acts on, named as in state.busy.
 * @param {() => void} run
 * @param {Props} [props]
 */
export function control(selector, label, subject, run, props) {
  const action = `${label} ${subject}`;
  const busy = state.busy.has(subject);

  /** @param {MouseEvent} event Its detail counts the clicks in a row, and is 0 for a key. */
  const onclick = (event) => {
    if (busy || event.detail > 1) return;
    if (event.detail === 1 && missedItsTarget(event, action)) {
      say({ text: "Nothing was done: the page had just changed there.", hint: "Look again, then click.", failed: true });
      return;
    }
    run();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  };
  // With the action as its key, a button never comes to mean something else while it is focused or held down.
  return h(selector, { ...props, key: action, "data-action": action, "aria-disabled": busy && "true", onclick, onkeydown }, label);
}

/** Returns a handler that calls run for Ctrl+Enter. @param {() => void} run */
export const onSubmitKey = (run) => (/** @type {KeyboardEvent} */ event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat || event.isComposing) return;
  event.preventDefault();
  run();
};
