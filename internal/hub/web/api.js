// Requests to the hub.

import { credential, doubtHub, passFor, storePass, storedPass } from "./identity.js";

export class HubError extends Error {
  /** @param {number} status @param {{error?: string, hint?: string, field?: string}} body */
  constructor(status, body) {
    super(body.error ?? `the hub answered ${status}`);
    this.status = status;
    this.hint = body.hint ?? "";
    /** @type {any} */
    this.body = body;
    /** The field of the request that was wrong. */
    this.field = body.field ?? "";
  }
}

/** Says why a request failed. @param {unknown} error */
export const whyFailed = (error) => (error instanceof HubError ? error.message : "The hub did not answer.");

/** Waits between two requests. @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Signs in if the hub accepts the token, so that a stale link signs nobody out. @param {string} token */
export async function adoptToken(token) {
  const pass = await passFor(token);
  await send("/board", {}, pass);
  storePass(pass);
}

/** @param {string} path @param {RequestInit} init @param {string} [newPass] One to try in place of the stored pass. @returns {Promise<Response>} */
async function send(path, init, newPass) {
  const stored = storedPass();
  const pass = newPass ?? stored ?? "";
  const attempt = async () => fetch(path, { ...init, credentials: "omit", headers: { Authorization: `Bearer ${await credential(pass)}` } });
  let response = await attempt();
  if (response.status === 401) { // the hub may have been restarted
    doubtHub();
    response = await attempt();
  }
  // A refusal of the pass that a sign-in has replaced meanwhile must not undo that sign-in.
  if (response.status === 401 && !newPass && storedPass() !== stored) return send(path, init);
  if (!response.ok) throw new HubError(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @param {string} path */
export const get = async (path) => (await send(path, {})).json();

/** @param {string} path @param {object} body */
export const post = async (path, body = {}) => (await send(path, { method: "POST", body: JSON.stringify(body) })).json();

/** @param {string} path */
export const remove = async (path) => (await send(path, { method: "DELETE" })).json();

/** @param {string} id */
export const lanePath = (id) => `/lanes/${encodeURIComponent(id)}`;

/**
 * Yields the ids of the lanes that changed, first an empty list once the stream is
 * open. EventSource cannot send the token.
 * @param {AbortSignal} signal
 * @param {() => void} heard Is called for whatever arrives, the hub's signs of life included.
 * @returns {AsyncGenerator<string[]>}
 */
export async function* changes(signal, heard) {
  const { body } = await send("/events", { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  heard();
  yield [];
  for (let rest = ""; reader; ) {
    const { done, value } = await reader.read();
    if (done) return;
    heard();
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    const events = lines.filter((line) => line.startsWith("data: "));
    if (events.length > 0) yield events.map((line) => JSON.parse(line.slice("data: ".length)).lane_id ?? "tool calls");
  }
}
