// All that the page shows. Whoever changes it calls changed().

export const tabs = /** @type {const} */ (["summary", "brief", "log", "changes", "network"]);

/**
 * @typedef {typeof tabs[number]} Tab
 * @typedef {{attempt: number, chunks: {at: number, text: string}[], partial: string, next: number, skipped: boolean}} Log
 * @typedef {{id: string, laneId: string, text: string, grant?: number}} Question
 *   The id is that of the approval. With grant, the question is Laneward's, and asks for that many more tokens.
 * @typedef {{text: string, hint?: string, failed?: boolean}} Toast
 *
 * @typedef {object} Open The lane that is open, and what has been loaded of it.
 * @property {string} id
 * @property {Lane} [lane]
 * @property {Network} [network]
 * @property {Log} [log]
 * @property {number} [attempt] The one whose log was chosen; otherwise the latest shows.
 * @property {string} [reloadedFor] What a glance had found when the lane was last loaded because of one.
 * @property {string} [problem] Why the lane could not be loaded.
 * @property {string} [tabProblem] Why the tab's content could not.
 */

export const state = {
  /** @type {"starting" | "signed-out" | "live" | "offline"} */
  session: "starting",
  signInProblem: "",
  filter: "",
  /** How many lanes to list in a section, where more were asked for. @type {Partial<Record<Need, number>>} */
  limits: {},
  /** @type {Section[] | undefined} */
  sections: undefined,
  /** The filter that sections were loaded with. */
  sectionsFilter: "",
  /** What the last glance at each lane found, the least recent first. @type {Map<string, Glance>} */
  glances: new Map(),
  /** The checkouts of all lanes that have been listed. @type {Set<string>} */
  repos: new Set(),
  /** What shows while no lane is open. @type {"overview" | "new" | "integration"} */
  view: "overview",
  /** Whether a narrow screen shows the list in place of the overview. */
  listShown: false,
  /** Those that wait for approval. @type {ToolCall[]} */
  toolCalls: [],
  /** @type {Open | undefined} */
  open: undefined,
  /** @type {Tab} */
  tab: "summary",
  /** What the field of a question held when it was decided on this page, by approval. @type {Map<string, string>} */
  closedAnswers: new Map(),
  /** What was decided on this page, by approval. @type {Map<string, string>} */
  outcomes: new Map(),
  /** What an action was sent for that got no reply, and so may have been done. @type {Set<string>} */
  unconfirmed: new Set(),
  /** The lanes, approvals and hosts that an action is under way for. @type {Set<string>} */
  busy: new Set(),
  /** @type {Toast | undefined} */
  toast: undefined,
};

export const listedCards = () => state.sections?.flatMap((section) => section.lanes) ?? [];

/** Finds a lane in the list, with the name of its section. @param {string} id */
export function listed(id) {
  for (const { name, lanes } of state.sections ?? []) {
    const card = lanes.find((other) => other.lane_id === id);
    if (card) return { need: name, card };
  }
}

export const updates = new EventTarget();

export const changed = () => void updates.dispatchEvent(new Event("change"));

/** The addresses of the views that are no lane's. No lane's id starts with a plus sign. */
export const links = { overview: "#/", newLane: "#/+new", integration: "#/+integration" };

/** @param {string} id @param {Tab} tab */
export const linkTo = (id, tab = "summary") => `#/${id}${tab === "summary" ? "" : `/${tab}`}`;
