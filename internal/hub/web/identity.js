// How this page and the hub know each other; browser.go is the other half, and says why.
// The token is never stored or sent. The browser keeps a pass made from it, which is
// of use only with the page key, and that is in this page's memory alone.

import { find } from "./dom.js";

const keyTag = find('meta[name="page-key"]');
const pageKey = keyTag?.getAttribute("content") ?? "";
keyTag?.remove();

export const hasPageKey = pageKey !== "";

/** In localStorage, which belongs to this origin, port included. A cookie would also go to a lane's published port. */
const passItem = "laneward.pass";

let pass = localStorage.getItem(passItem);

export const storedPass = () => pass;

/** Signs this browser in, or with null out. @param {string | null} value */
export function storePass(value) {
  pass = value;
  if (value === null) localStorage.removeItem(passItem);
  else localStorage.setItem(passItem, value);
}

/** Calls notify whenever another tab signs in or out. @param {() => void} notify */
export function watchPass(notify) {
  addEventListener("storage", ({ key, newValue }) => {
    if (key !== passItem || newValue === pass) return;
    pass = newValue;
    notify();
  });
}

/** Returns the HMAC of words under the page key, in hexadecimal. @param {string[]} words */
async function sign(...words) {
  const utf8 = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", utf8.encode(pageKey), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const mac = await crypto.subtle.sign("HMAC", key, utf8.encode(words.join(" ")));
  return [...new Uint8Array(mac)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} token */
export const passFor = (token) => sign("pass", token);

/**
 * The first greeting in each run of the hub empties the browser's storage, so this puts back what the page had there.
 * @param {string} challenge
 * @returns {Promise<{run: string, proof: string}>}
 */
async function greet(challenge) {
  const response = await fetch("/greeting", { method: "POST", body: JSON.stringify({ challenge }) });
  const greeting = await response.json();
  if (greeting.cleared) {
    const { theme } = document.documentElement.dataset;
    if (theme) localStorage.setItem("laneward.theme", theme);
    if (pass !== null) storePass(pass);
  }
  return greeting;
}

/**
 * The hub serves no service worker, so one that controls this page is an impostor's. It would see
 * every request, and can keep the hub from clearing it. Only loading the page again is rid of it.
 */
async function leaveWorker() {
  if (!navigator.serviceWorker?.controller) return;
  for (const worker of await navigator.serviceWorker.getRegistrations()) await worker.unregister();
  location.reload();
  await new Promise(() => {}); // nothing more is sent from this page
}

/** Returns the name of the hub's run, or throws if whatever has the port is not the hub. */
async function verifiedRun() {
  const challenge = crypto.randomUUID();
  const { run, proof } = await greet(challenge);
  if (proof !== (await sign("hub", run, challenge))) throw new Error("this is not the hub");
  return run;
}

/** @type {Promise<string> | undefined} */
let run;

/** Has the hub prove itself again before anything more is sent to it. */
export function doubtHub() {
  run = undefined;
}

/** Returns what to send in place of the token. It is void once the hub has stopped. @param {string} forPass */
export async function credential(forPass) {
  run ??= verifiedRun();
  try {
    const signed = await sign("request", await run, forPass);
    await leaveWorker();
    return signed;
  } catch (error) {
    doubtHub();
    throw error;
  }
}

/** Loads the page again in a way that brings the key. It throws if that has been tried already. */
export async function reloadForKey() {
  await leaveWorker();
  if (location.search === "?again") throw new Error("the hub gave this browser no key");
  await greet("");
  location.replace(`/?again${location.hash}`);
}
