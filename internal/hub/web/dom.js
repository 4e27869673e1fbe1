// Views describe elements, and render changes only what differs, so focus, scroll
// and typed text outlive an update. A string becomes a text node, never markup.

/**
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Props
 * @typedef {{tag: string, props: Props, children: (View | string)[]}} View
 * @typedef {View | string | false | null | undefined} Child
 */

/**
 * Describes an element, such as h("a.row", {href}, "text"). Props are attributes,
 * but for `key`, which tells siblings apart, `css`, handlers such as `onclick`, and
 * `value` and `checked`, which set what a field holds whenever they change.
 * @param {string} selector
 * @param {Props | null} [props]
 * @param {...(Child | Child[])} children
 * @returns {View}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const names = [...classes, props?.class].filter(Boolean).join(" ");
  return {
    tag,
    // The selector is the default key, so that a sibling that comes or goes disturbs no other.
    props: { ...props, key: `${selector} ${props?.key ?? ""}`, class: names || undefined },
    children: children.flat().flatMap((child) => (child ? [child] : [])),
  };
}

/** Escapes the characters that hide or reorder text. @param {string} text */
const visible = (text) =>
  text.replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu, (c) =>
    c === "\r" ? "\\r" : `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** What each node shows now. @type {WeakMap<Node, View | string>} */
const shown = new WeakMap();

/** @param {View | string | undefined} view */
const keyOf = (view) => (typeof view === "object" ? view.props.key : "");

/** Makes parent's children match views. @param {Element} parent @param {(View | string)[]} views */
export function render(parent, views) {
  /** @type {Map<unknown, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const key = keyOf(shown.get(node));
    spare.get(key)?.push(node) ?? spare.set(key, [node]);
  }
  const nodes = views.map((view) => spare.get(keyOf(view))?.pop() ?? create(view));
  for (const node of [...spare.values()].flat()) node.remove();

  let at = parent.firstChild;
  nodes.forEach((node, i) => {
    update(node, views[i]);
    if (node === at) at = at.nextSibling;
    else parent.insertBefore(node, at);
  });
}

/** @param {View | string} view @returns {ChildNode} */
function create(view) {
  if (typeof view === "string") return document.createTextNode("");
  if (view.tag === "svg" || view.tag === "path") return document.createElementNS("http://www.w3.org/2000/svg", view.tag);
  return document.createElement(view.tag);
}

/** @param {ChildNode} node @param {View | string} view */
function update(node, view) {
  const before = shown.get(node);
  if (before === view) return; // a view that is kept costs nothing, however large
  shown.set(node, view);
  if (typeof view === "string") {
    node.nodeValue = visible(view);
    return;
  }
  const element = /** @type {HTMLElement} */ (node);
  const old = typeof before === "object" ? before.props : {};
  render(element, view.children); // first, since a select's value names one of them
  for (const name in { ...old, ...view.props }) {
    const value = view.props[name];
    if (name === "key" || value === old[name]) continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value });
    else if (name === "checked") Object.assign(element, { checked: Boolean(value) });
    else if (name === "value") setValue(/** @type {HTMLInputElement} */ (element), String(value ?? ""));
    else if (name === "css") element.style.cssText = String(value ?? ""); // the policy forbids the style attribute
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
}

/** Leaves alone a field that holds value already, so that its caret and its undo history stay. @param {HTMLInputElement} field @param {string} value */
function setValue(field, value) {
  if (field.value !== value || field.tagName === "OPTION") field.value = value;
}

/** @param {string} selector @returns {HTMLElement | null} */
export const find = (selector) => document.querySelector(selector);

/** Finds the element that was given key as its `data-row`. @param {string} key */
export const findRow = (key) => find(`[data-row="${CSS.escape(key)}"]`);
