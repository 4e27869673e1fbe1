// The frame of the page, signed in or out.

import { board } from "./board.js";
import { callDock, callIsHeldBack } from "./dock.js";
import { find, h } from "./dom.js";
import { integrationView } from "./integrated.js";
import { keysDialog, showKeys, switchTheme } from "./keys.js";
import { laneView } from "./lane.js";
import { newLaneView } from "./newlane.js";
import { needyCount, overview } from "./overview.js";
import { command, icon } from "./parts.js";
import { changed, links, state } from "./state.js";
import { loadBoard, signOut } from "./sync.js";

const logo = h("img", { src: import.meta.resolve("./icon.svg"), alt: "", width: 24, height: 24 });

/** @param {(token: string) => void} signIn */
export function page(signIn) {
  const { session, toast } = state;
  return [
    session === "signed-out" ? signInForm(signIn) : frame(),
    keysDialog,
    h("div.toasts", { role: "status" },
      session === "offline" && h("div.toast.away", null, icon("caution"),
        h("div", null, "The hub is not answering.", h("p.quiet", null, "What you see may be out of date."))),
      callIsHeldBack() && h("div.toast.call", null, icon("waiting_approval"), "A tool call waits. It shows when you move the pointer."),
      toast && h("div.toast", null, icon(toast.failed ? "failed" : "completed"), h("div", null, toast.text, toast.hint && h("p.quiet", null, toast.hint)))),
  ];
}

function frame() {
  const { sections, open, view } = state;
  const isOverview = !open && view === "overview";
  // A narrow screen has room for one of the three.
  const shown = !isOverview ? "detail" : state.listShown ? "list" : "overview";
  return h("div.frame", { "data-shown": shown },
    h("button.skip", { onclick: () => find("main")?.focus() }, "Skip the list"),
    topBar(),
    isOverview && paneSwitch(),
    h("aside", null, h("div.find", null, filter(), newLaneLink()), sections && board(sections)),
    h("main", { tabindex: -1 }, isOverview ? sections && overview(sections) : [detail(), callDock()]));
}

function detail() {
  if (state.open) return laneView(state.open);
  return state.view === "new" ? newLaneView() : integrationView();
}

function topBar() {
  /** @param {"theme" | "keys" | "leave"} shape @param {string} label @param {() => void} onclick */
  const tool = (shape, label, onclick) => h("button.tool", { title: label, "aria-label": label, onclick }, icon(shape));
  const offline = state.session === "offline";
  return h("header.top", null,
    h("a.brand", { href: links.overview }, logo, "Laneward"),
    h("span.connection", { class: state.session, role: "status" }, offline ? "Reconnecting…" : state.session === "live" && "Live"),
    tool("theme", "Light or dark", switchTheme), tool("keys", "Keyboard shortcuts", showKeys), tool("leave", "Sign out", () => signOut()));
}

const newLaneLink = () => h("a.button.new", { href: links.newLane, title: "New lane (n)", "aria-label": "New lane" }, "New");

/** Lets a narrow screen go between the overview and the list. */
function paneSwitch() {
  /** @param {string} label @param {boolean} isList @param {number} total */
  const pane = (label, isList, total) => {
    const onclick = () => {
      state.listShown = isList;
      changed();
    };
    return h("button", { key: label, "aria-pressed": String(state.listShown === isList), onclick },
      label, total > 0 && h("span.total", null, total.toLocaleString("en")));
  };
  const lanes = state.sections?.reduce((sum, section) => sum + section.total, 0) ?? 0;
  return h("div.panes", null, pane("Overview", false, state.toolCalls.length + needyCount(state.sections ?? [])), pane("Lanes", true, lanes), newLaneLink());
}

function filter() {
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    state.filter = target.value;
    loadBoard();
  };
  return h("label.filter", null, icon("search"),
    h("input", { id: "filter", placeholder: "Filter lanes", "aria-label": "Filter lanes", autocomplete: "off", spellcheck: "false", maxlength: 200, value: state.filter, oninput }),
    h("kbd", { "aria-hidden": "true" }, "/"));
}

/** @param {(token: string) => void} signIn */
function signInForm(signIn) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(document.querySelector("input")?.value.trim().replace(/^.*#token=/, "") ?? "");
  };
  return h("main.sign-in", null,
    logo,
    h("h1", null, "Sign in to Laneward"),
    h("p.lead", null, "Run this on the machine that has your lanes, and open the link that it prints."),
    command("laneward token --link"),
    h("form", { onsubmit },
      h("input", { type: "password", placeholder: "Or paste the link or token", "aria-label": "Link or token", autocomplete: "off", required: true }),
      h("button.primary", null, "Sign in")),
    h("p.problem", { role: "alert" }, state.signInProblem));
}
