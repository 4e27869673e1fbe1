// What the person has typed and not sent. The hub keeps it; internal/lane/drafts says why.

import { say } from "./actions.js";
import { HubError, get, post, sleep, whyFailed } from "./api.js";

/** In milliseconds: between two saves, and after one that failed. */
const pause = 200;
const pauseAfterFailure = 2000;

/** The copies that are being saved. @type {Set<HubCopy<any>>} */
const saving = new Set();

/**
 * This page's copy of a draft. The hub has the draft as named values, and gets only those
 * that have changed, so that two tabs do not undo each other's work.
 * @template Draft
 */
export class HubCopy {
  /** What the hub has, as JSON by name. */
  #saved;
  #edits = 0;
  #path;
  #fromValues;
  #toValues;

  /**
   * @param {string} path
   * @param {(values: Record<string, any>) => Draft} fromValues
   * @param {(draft: Draft) => object} toValues The hub does not keep a value that is empty.
   */
  constructor(path, fromValues, toValues) {
    this.#path = path;
    this.#fromValues = fromValues;
    this.#toValues = toValues;
    this.draft = fromValues({});
    this.#saved = this.#encoded();
  }

  /** Takes the hub's draft, which another tab may have changed, unless the person is changing this one. */
  async load() {
    const edits = this.#edits;
    const wasSaving = saving.has(this);
    const values = await get(this.#path);
    if (wasSaving || this.#edits !== edits) return;
    this.draft = this.#fromValues(values);
    this.#saved = this.#encoded();
  }

  /** Changes the draft, and saves it. @param {(draft: Draft) => void} change */
  edit(change) {
    change(this.draft);
    this.#edits++;
    if (!saving.has(this)) this.#save();
  }

  /** Names the values that the hub does not have as they are here. */
  unsaved() {
    const values = this.#encoded();
    return [...new Set([...values.keys(), ...this.#saved.keys()])].filter((name) => values.get(name) !== this.#saved.get(name));
  }

  #encoded() {
    const filled = Object.entries(this.#toValues(this.draft)).filter(([, value]) => value);
    return new Map(filled.map(([name, value]) => [name, JSON.stringify(value)]));
  }

  /** Saves until the hub has everything. */
  async #save() {
    saving.add(this);
    let failures = 0;
    for (let names; (names = this.unsaved()).length > 0; ) {
      const values = this.#encoded();
      try {
        await post(this.#path, Object.fromEntries(names.map((name) => [name, JSON.parse(values.get(name) ?? "null")])));
        this.#saved = values;
        failures = 0;
      } catch (error) {
        if (error instanceof HubError && error.status === 404) break; // the lane has been removed
        if (++failures === 1) say({ text: "What you typed is not saved yet. Keep this tab open.", hint: whyFailed(error), failed: true });
      }
      await sleep(failures > 0 ? pauseAfterFailure : pause);
    }
    saving.delete(this);
  }
}

// The browser asks before it drops what the hub does not have.
addEventListener("beforeunload", (event) => {
  if ([...saving].some((copy) => copy.unsaved().length > 0)) event.preventDefault();
});
