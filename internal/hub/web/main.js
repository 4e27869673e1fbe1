// Starts the page: signing in, the address, and drawing.

import { HubError, adoptToken } from "./api.js";
import { find, render } from "./dom.js";
import { hasPageKey, reloadForKey, storedPass, watchPass } from "./identity.js";
import { followIntegration } from "./integration.js";
import { onKey, restoreTheme } from "./keys.js";
import { isScrolledBack } from "./log.js";
import { loadForm, openForm } from "./newlane.js";
import { page } from "./page.js";
import { drawSteadily, ignoreRepeatedClicks, trackPointer } from "./pointer.js";
import { forgetRows } from "./rows.js";
import { changed, links, state, tabs, updates } from "./state.js";
import { follow, keepFresh, loadBoard, loadLane, loadTab, poll, refresh, signOut, watchSilence } from "./sync.js";

const app = /** @type {HTMLElement} */ (find("#app"));

/** Names the view that was last drawn. */
let drawnView = "";

function draw() {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  const log = find(".log");
  const following = !isScrolledBack();

  const view = state.open ? `${state.open.id}/${state.tab}` : `+${state.view}?${state.sectionsFilter}`;
  if (view !== drawnView) forgetRows();
  drawSteadily(() => render(app, page(signIn)), view === drawnView);
  drawnView = view;

  if (document.activeElement !== focused && focused.isConnected) focused.focus({ preventScroll: true }); // its row has moved
  const logNow = find(".log");
  if (logNow && (following || logNow !== log)) logNow.scrollTop = logNow.scrollHeight;
  const waiting = (state.sections?.find(({ name }) => name === "waiting_approval")?.total ?? 0) + state.toolCalls.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${state.open ? `${state.open.id} · ` : ""}Laneward`;
}

/** @param {string} token */
async function signIn(token) {
  try {
    await adoptToken(token);
  } catch (error) {
    if (!storedPass()) return signOut(error instanceof HubError ? "The hub does not accept that token." : "The hub did not answer.");
  }
  start();
}

function start() {
  if (!storedPass()) return signOut();
  state.session = "starting";
  loadBoard(); // without waiting for the stream
  loadForm();
  route();
  follow();
}

/** Takes a token out of the address and the tab's history, and reports whether there was one. */
function takeToken() {
  const token = /^#token=(.*)/.exec(location.hash)?.[1];
  if (token === undefined) return false;
  history.replaceState(null, "", "/");
  signIn(token);
  return true;
}

function route() {
  const [, id, tab] = /^#\/([a-z\d][\w.-]*)(?:\/(\w+))?$/i.exec(location.hash) ?? [];
  state.tab = tabs.find((name) => name === tab) ?? "summary";
  if (id === state.open?.id) loadTab();
  else {
    state.open = id ? { id } : undefined;
    loadLane();
  }
  const [, integration] = location.hash.split(`${links.integration}/`);
  state.view = integration ? "integration" : location.hash === links.newLane ? "new" : "overview";
  if (integration) followIntegration(integration);
  changed();
  if (state.view === "new") openForm();
}

function run() {
  history.replaceState(null, "", `/${location.hash}`); // the query only served to get the page key
  trackPointer();
  ignoreRepeatedClicks();
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => takeToken() || route());
  watchPass(start);
  document.addEventListener("visibilitychange", () => state.session !== "signed-out" && follow());
  addEventListener("focus", () => state.session === "live" && refresh()); // the person may be back from their editor
  if (!takeToken()) start();
  poll();
  keepFresh();
  watchSilence();
}

function showNoKey() {
  history.replaceState(null, "", "/");
  state.session = "signed-out";
  state.signInProblem = "The hub did not recognise this page. Close the tab, and open the link in a new one.";
  changed();
}

restoreTheme();
updates.addEventListener("change", draw);
if (hasPageKey) run();
else reloadForKey().catch(showNoKey);
