// The end of one attempt's output.

import { find, h } from "./dom.js";
import { empty } from "./parts.js";
import { changed } from "./state.js";
import { loadTab } from "./sync.js";

/** @import {Log, Open} from "./state.js" */

/** How many characters may pile up while the person has scrolled back. After that, the text on screen stops growing. */
const maxHeld = 1_000_000;

/** The log as it was last drawn. `behind` says that there is newer output which it lacks. @type {WeakMap<Open, Log & {behind?: boolean}>} */
const drawn = new WeakMap();

export function isScrolledBack() {
  const box = find(".log");
  return !!box && box.scrollHeight - box.scrollTop - box.clientHeight >= 24;
}

/**
 * Returns what to draw. The state drops a log's oldest lines and moves on to the next attempt,
 * so while the person has scrolled back, this only ever adds to what is on screen.
 * @param {Open} open
 * @param {Log} latest
 * @returns {Log & {behind?: boolean}}
 */
function toDraw(open, latest) {
  const shown = drawn.get(open);
  if (!shown || !isScrolledBack()) return { ...latest, chunks: [...latest.chunks] };
  const last = shown.chunks.at(-1);
  const from = last ? latest.chunks.indexOf(last) + 1 : 0;
  const followsOn = latest.attempt === shown.attempt && (last ? from > 0 : latest.skipped === shown.skipped);
  const held = shown.chunks.reduce((sum, chunk) => sum + chunk.text.length, 0);
  if (!followsOn || held > maxHeld) return { ...shown, behind: true };
  return { ...shown, chunks: [...shown.chunks, ...latest.chunks.slice(from)], partial: latest.partial };
}

function goToEnd() {
  const box = find(".log");
  box?.scrollTo({ top: box.scrollHeight });
  changed();
}

/** @param {Lane} lane @param {Open} open */
export function log(lane, open) {
  if (!open.log) return null;
  const shown = toDraw(open, open.log);
  drawn.set(open, shown);
  const scrolledBack = isScrolledBack();

  /** @param {number} n */
  const choice = (n) => {
    const onclick = () => {
      open.attempt = n === lane.attempts_begun ? undefined : n;
      goToEnd();
      loadTab();
    };
    return h("button", { "aria-pressed": String(n === shown.attempt), onclick }, `Attempt ${n}`);
  };
  const onscroll = () => isScrolledBack() !== scrolledBack && changed();
  // What comes and goes stands in a row that is always there, or beneath the text, so that it cannot push the text down.
  return [
    lane.attempts_begun > 0 && h("div.choices", null, Array.from({ length: lane.attempts_begun }, (_, i) => choice(i + 1))),
    shown.chunks.length > 0 || shown.partial
      ? h("div.log-frame", null,
        h("pre.log", { key: shown.attempt, tabindex: 0, "aria-label": "Log", onscroll },
          shown.chunks.map(({ at, text }) => h("span", { key: at }, text)), shown.partial),
        scrolledBack && h("button.latest", { onclick: goToEnd }, shown.behind ? "Go to newer output" : "Go to the end"))
      : empty("No output yet", h("p", null, "It shows here as the lane writes it.")),
    shown.skipped && h("p.quiet.cut", null, `Only the end is shown. For all of it: laneward logs ${lane.lane_id}`),
  ];
}
