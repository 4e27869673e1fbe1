// The form that starts a lane.

import { say } from "./actions.js";
import { HubError, get, post } from "./api.js";
import { control, onSubmitKey } from "./control.js";
import { find, h } from "./dom.js";
import { baseName, firstLine } from "./format.js";
import { HubCopy } from "./hubcopy.js";
import { showWarnings } from "./notices.js";
import { backLink } from "./parts.js";
import { changed, linkTo, links, listedCards, state } from "./state.js";
import { loadBoard } from "./sync.js";

/** @import {Child, Props} from "./dom.js" */

/** The subject in state.busy while the lane is being added. */
const adding = "a new lane";

// The choices of repository and of agent that are not a name.
const otherRepo = "+other";
const ownCommand = "+command";
const defaultAgent = "+default";

/** The fields of a request, each with its label. */
const labels = {
  repo: "Repository", original_brief: "Brief", lane_id: "Name", owned_paths: "May change", agent: "Agent", command: "Command", depends_on: "After",
  budget: "Budget", dirty: "Start from my uncommitted changes", remote: "Run on the cluster",
};

/** @typedef {keyof typeof labels} Field */

/** The fields that are emptied for the next lane, which is likely to be for the same repository, agent and place. */
const blankTask = { original_brief: "", lane_id: "", owned_paths: "", depends_on: "", dirty: false };
const blankForm = { ...blankTask, repo: "", path: "", agent: "", command: "", budget: "", remote: false };

/** What the person has entered. @type {HubCopy<typeof blankForm>} */
const form = new HubCopy("/drafts", (values) => ({ ...blankForm, ...values }), (draft) => draft);

/** Loads what was entered before the page was. Without it, the form starts empty. */
export const loadForm = () => form.load().then(changed, () => {});

/** @type {Choices | undefined} */
let choices;

/**
 * Why the lane was not added. With no field, it shows beside the button. A doubt can be overruled.
 * @type {{field?: Field, text: string, hint?: string, isDoubt?: boolean} | undefined}
 */
let problem;

/** Loads what the form offers, and puts the cursor in it. */
export async function openForm() {
  find("#original_brief")?.focus();
  loadForm(); // another tab may have added to it
  // Without the choices the form still works, with a path and a command.
  choices = await get("/board/choices").catch(() => choices ?? { repos: [], agents: [], has_default_agent: false, has_cluster: false });
  changed();
}

/** Returns what the form holds, with the usual repository and agent where none that is offered was chosen. */
function entered() {
  const { draft } = form;
  if (!choices) return draft;
  const agents = [...(choices.has_default_agent ? [defaultAgent] : []), ...choices.agents, ownCommand];
  return { ...draft, repo: draft.repo || (choices.repos[0] ?? otherRepo), agent: agents.includes(draft.agent) ? draft.agent : agents[0] };
}

function checkout() {
  const { repo, path } = entered();
  return repo === otherRepo ? path.trim() : repo;
}

/** About as many characters of a name as the list has room for. */
const maxSuggested = 24;

/** Makes a lane's id of the first words of the brief. */
function suggestedId() {
  const words = firstLine(form.draft.original_brief).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z\d]+/g) ?? [];
  const names = [4, 3, 2, 1].map((n) => words.slice(0, n).join("-"));
  return names.find((name) => name.length <= maxSuggested) ?? names[3].slice(0, maxSuggested);
}

/** @param {string} text @param {RegExp} separator */
const entries = (text, separator) => text.split(separator).map((entry) => entry.trim()).filter(Boolean);

/** A tick that the form no longer shows does not count. */
const isRemote = () => form.draft.remote && Boolean(choices?.has_cluster);

function request() {
  const draft = entered();
  const isPreset = draft.agent !== ownCommand && draft.agent !== defaultAgent;
  return {
    repo: checkout(),
    lane_id: draft.lane_id.trim() || suggestedId(),
    original_brief: draft.original_brief,
    owned_paths: entries(draft.owned_paths, /\n|,\s/),
    agent: isPreset ? draft.agent : undefined,
    command: draft.agent === ownCommand ? ["sh", "-c", draft.command] : undefined,
    depends_on: entries(draft.depends_on, /[\s,]+/),
    budget: draft.budget.trim() || undefined,
    dirty: draft.dirty,
    remote: isRemote(),
    refuse_doubts: !problem?.isDoubt,
  };
}

/** Finds a required field that was left empty. The hub checks all else. @param {ReturnType<typeof request>} body @returns {typeof problem} */
function firstBlank(body) {
  if (!body.command && !body.original_brief.trim()) return { field: "original_brief", text: "Say what the agent should do." };
  if (body.owned_paths.length === 0) return { field: "owned_paths", text: "Name what the lane may change. A dot stands for the whole repository." };
  if (body.command && !form.draft.command.trim()) return { field: "command", text: "Give the command to run." };
  if (!body.lane_id) return { field: "lane_id", text: "Give the lane a name, such as fix-login." };
}

async function submit() {
  if (state.busy.has(adding) || !choices) return;
  const body = request();
  const blank = firstBlank(body);
  if (blank) return refuse(blank);
  state.busy.add(adding);
  changed();
  try {
    showWarnings(await post("/lanes", body));
  } catch (error) {
    state.busy.delete(adding);
    return refuse(problemOf(error));
  }
  form.edit((draft) => Object.assign(draft, blankTask));
  problem = undefined;
  state.busy.delete(adding);
  if (location.hash === links.newLane) location.assign(linkTo(body.lane_id));
  say({ text: `Queued ${body.lane_id}.` });
  loadBoard();
}

/** @param {unknown} error @returns {NonNullable<typeof problem>} */
function problemOf(error) {
  if (!(error instanceof HubError)) return { text: "The hub did not answer.", hint: "Look for the lane in the list before you try again." };
  if (error.body.doubts) return { field: "owned_paths", text: error.message, isDoubt: true };
  const name = error.status === 409 ? "lane_id" : error.field;
  const field = name in labels ? /** @type {Field} */ (name) : undefined;
  const text = field && error.message.startsWith(`${field} `) ? `This${error.message.slice(field.length)}` : error.message;
  return { field, text, hint: error.hint };
}

/** @param {NonNullable<typeof problem>} why */
function refuse(why) {
  const isShown = why.field !== "command" || entered().agent === ownCommand;
  problem = isShown ? why : { ...why, field: "agent" };
  changed();
  if (location.hash !== links.newLane) say({ text: "The lane was not added.", hint: why.text, failed: true });
  else find("[aria-invalid]")?.focus();
}

/**
 * Returns the props that tie an element to an entry of the draft.
 * @param {Exclude<keyof typeof blankForm, "dirty" | "remote">} name
 * @param {Field} field The one that it is sent as.
 * @returns {Props}
 */
function bound(name, field = /** @type {Field} */ (name)) {
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    form.edit((draft) => (draft[name] = target.value));
    if (problem?.field === field || (problem?.isDoubt && field === "repo")) problem = undefined;
    changed();
  };
  return {
    id: name, value: entered()[name], oninput, readonly: state.busy.has(adding), autocomplete: "off",
    "aria-invalid": problem?.field === field && "true", "aria-describedby": `${field}-note`,
  };
}

/** The props of a field that holds no prose. */
const code = { class: "code", spellcheck: "false", autocapitalize: "off" };

/** Shows the problem with a field, or else its help. @param {Field | undefined} name @param {string} help */
function note(name, help) {
  const id = `${name ?? "form"}-note`;
  if (!problem || problem.field !== name) return help && h("p.help", { id }, help);
  return h("p.problem", { id, role: "alert" }, problem.text, problem.hint && h("span.quiet", null, problem.hint));
}

/** @param {Field} name @param {string} help @param {Child[]} inputs */
const field = (name, help, ...inputs) =>
  h("div.field", { key: name, "data-field": name }, h("label", { for: name }, labels[name]), inputs, note(name, help));

/** @param {string} value */
const option = (value, label = value) => h("option", { key: value, value }, label);

function repoField() {
  const draft = entered();
  const isOther = draft.repo === otherRepo;
  const known = new Set([...(choices?.repos ?? []), draft.repo]);
  known.delete(otherRepo);
  known.delete("");
  return field("repo", "",
    h("select", { ...bound("repo"), ...(isOther && { "aria-invalid": false }) }, [...known].map((repo) => option(repo, `${baseName(repo)} · ${repo}`)), choices && option(otherRepo, "Another…")),
    isOther && h("input", { ...bound("path", "repo"), ...code, placeholder: "/path/to/your/checkout", "aria-label": "Path of the checkout" }));
}

const agentField = () =>
  field("agent", "", h("select", bound("agent"),
    choices?.has_default_agent && option(defaultAgent, "Your default"),
    choices?.agents.map((name) => option(name)),
    choices && option(ownCommand, "A command…")));

/** Suggests the repository's lanes, each after those that have been typed already. */
function afterField() {
  const typed = form.draft.depends_on.replace(/[^\s,]*$/, "");
  const taken = entries(typed, /[\s,]+/);
  const lanes = listedCards().filter((card) => card.repo === checkout() && !card.applied && !taken.includes(card.lane_id));
  return field("depends_on", "Optional. Lanes whose changes it builds on.",
    h("input", { ...bound("depends_on"), ...code, list: "lanes-before" }),
    h("datalist", { id: "lanes-before" }, lanes.map((card) => option(typed + card.lane_id, card.title))));
}

/** @param {"dirty" | "remote"} name */
function tickField(name) {
  const onchange = () => {
    form.edit((draft) => (draft[name] = !draft[name]));
    if (problem?.field === name) problem = undefined;
    changed();
  };
  return h("div.field.wide", { key: name, "data-field": name },
    h("label.check", null, h("input", { id: name, type: "checkbox", checked: form.draft[name], onchange }), labels[name]), note(name, ""));
}

/** The button names the cluster, because that choice is kept from the last lane and may be scrolled out of sight. */
function startLabel() {
  if (problem?.isDoubt) return "Start anyway";
  return isRemote() ? "Start on the cluster" : "Start lane";
}

export function newLaneView() {
  return h("div.sheet.new-lane", null,
    backLink(),
    h("h1", null, "New lane"),
    h("p.lead", null, "One task for one agent, in a worktree of its own. Your checkout stays as it is."),
    h("div.panel.form", { role: "form", "aria-label": "New lane", onkeydown: onSubmitKey(submit) },
      field("original_brief", "", h("textarea", { ...bound("original_brief"), rows: 6, placeholder: "What should the agent do?" })),
      field("owned_paths", "Directories, files or globs, such as “src, docs/*.md”. A change elsewhere fails the lane.",
        h("textarea", { ...bound("owned_paths"), ...code, rows: 2, placeholder: "src/auth" })),
      repoField(),
      agentField(),
      entered().agent === ownCommand && field("command", "It runs in the lane with sh -c, and gets the brief on its standard input.", h("input", { ...bound("command"), ...code })),
      field("lane_id", "Taken from the brief, unless you give one.", h("input", { ...bound("lane_id"), ...code, placeholder: suggestedId() })),
      afterField(),
      field("budget", "Optional. It asks you before going past this many tokens.", h("input", { ...bound("budget"), ...code, placeholder: "500k, 2m" })),
      tickField("dirty"),
      choices?.has_cluster && tickField("remote")),
    h("div.finish", null,
      note(undefined, state.busy.has(adding) ? "Making its worktree…" : ""),
      control("button.primary.start", startLabel(), adding, submit, { title: "Ctrl+Enter" })));
}
