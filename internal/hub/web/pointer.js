// The page changes by itself while the person aims at it. This keeps what is under the
// pointer in place, and notices a click that was meant for what stood there a moment ago.

import { find } from "./dom.js";

/** How long, in milliseconds, a person needs to notice a change and hold back a click. */
const reactionTime = 800;

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{action: string, box: DOMRect}} Place Where a control is, and what it does if it changes something. */

/** Where the mouse is, or where a finger last was. @type {Point | undefined} */
let pointer;

/** Whether a key was pressed since the pointer last moved, so that the pointer aims at nothing. */
let typing = false;

/** The places whose meaning has just changed, each with the action that it had. @type {(Place & {until: number})[]} */
let unsettled = [];

export function trackPointer() {
  /** @param {PointerEvent} event */
  const moved = ({ clientX, clientY }) => {
    pointer = { x: clientX, y: clientY };
    typing = false;
  };
  addEventListener("pointermove", moved, true);
  addEventListener("pointerdown", moved, true);
  addEventListener("keydown", () => (typing = true), true);
  document.documentElement.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType !== "touch") pointer = undefined;
  });
}

/** A control's first click can change the view, so the rest of a double click on it must reach nothing, not even a link or a field. */
export function ignoreRepeatedClicks() {
  let beganOnControl = false;
  /** @param {MouseEvent} event Its detail counts the clicks in a row. */
  const filter = (event) => {
    if (event.detail === 1) beganOnControl = event.target instanceof Element && !!event.target.closest("[data-action]");
    if (event.detail < 2 || !beganOnControl) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("mousedown", filter, true);
  addEventListener("click", filter, true);
}

/** @param {DOMRect} box @param {Point | undefined} point */
const holds = (box, point) => !!point && point.x >= box.left && point.x <= box.right && point.y >= box.top && point.y <= box.bottom;

function pointerIsInMain() {
  const main = find("main");
  return !!main && holds(main.getBoundingClientRect(), pointer);
}

/** Reports whether taking element away would change what is under the pointer. @param {Element} element */
export const pointerIsOnOrBelow = (element) => !!pointer && pointerIsInMain() && pointer.y >= element.getBoundingClientRect().top;

/** Reports whether the pointer is on one of the view's controls in the lower half of the screen. */
export function pointerIsOnLowControl() {
  if (!pointer || pointer.y < innerHeight / 2) return false;
  const control = document.elementFromPoint(pointer.x, pointer.y)?.closest("a, button");
  return !!control && !!scroller()?.contains(control);
}

/** Reports whether a click on action landed where something else had just been. @param {MouseEvent} click @param {string} action */
export function missedItsTarget(click, action) {
  const point = { x: click.clientX, y: click.clientY };
  return unsettled.some((place) => place.until > performance.now() && place.action !== action && holds(place.box, point));
}

/** Runs draw, which changes the page. @param {() => void} draw @param {boolean} sameView False if the person has gone to another. */
export function drawSteadily(draw, sameView) {
  const before = places();
  const anchors = sameView ? anchorsUnderPointer() : [];
  draw();

  const anchor = anchors.find(({ element }) => element.isConnected);
  if (anchor) moveBack(anchor.element, anchor.top);
  if (!sameView || !pointerIsInMain()) scroller()?.removeAttribute("style");
  noteChanges(before, places(), sameView && !typing);
}

/** Returns the control that the pointer is on, and then the row that holds it. */
function anchorsUnderPointer() {
  const under = pointer && document.elementFromPoint(pointer.x, pointer.y);
  if (!under || !scroller()?.contains(under)) return [];
  return [under.closest("[data-action]"), under.closest("[data-row]")]
    .flatMap((element) => (element ? [{ element, top: element.getBoundingClientRect().top }] : []));
}

const scroller = () => find(".overview, .sheet, .lane");

/** Scrolls element back to top, and makes room above or below the view if there is none. @param {Element} element @param {number} top */
function moveBack(element, top) {
  const view = scroller();
  const shift = element.getBoundingClientRect().top - top;
  if (!view || Math.abs(shift) < 1) return;
  const roomAbove = parseFloat(view.style.getPropertyValue("--room-above")) || 0;
  const offset = view.scrollTop - roomAbove + shift;
  view.style.setProperty("--room-above", `${Math.max(0, -offset)}px`);
  view.style.setProperty("--scroll-height", `${Math.max(0, offset) + view.clientHeight}px`);
  view.scrollTop = Math.max(0, offset);
}

/** Returns all that can be clicked now. @returns {Map<Element, Place>} */
function places() {
  const controls = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main :is(a, button, textarea, input, select):not([aria-disabled=true])"));
  return new Map([...controls].map((control) => [control, { action: control.dataset.action ?? "", box: control.getBoundingClientRect() }]));
}

/**
 * @param {Map<Element, Place>} before
 * @param {Map<Element, Place>} after
 * @param {boolean} aiming Whether the pointer may be on its way to a control.
 */
function noteChanges(before, after, aiming) {
  const now = performance.now();
  const until = now + reactionTime;
  unsettled = unsettled.filter((place) => place.until > now);

  for (const [control, was] of before) {
    const box = control.getBoundingClientRect();
    const movedAway = !control.isConnected || box.top !== was.box.top || box.left !== was.box.left;
    if (aiming && movedAway) unsettled.push({ ...was, until });
  }
  for (const [control, { action, box }] of after) {
    const was = before.get(control);
    const wasUnderPointer = was?.action === action && holds(was.box, pointer);
    if (holds(box, pointer) && !wasUnderPointer) unsettled.push({ action: "", box, until });
  }
}
