// What shows while no lane is open: all that needs the person.

import { dismiss, retry, stop } from "./actions.js";
import { answeredQuestions } from "./answers.js";
import { callCard, questionCard, questionOf, withDrafts } from "./approval.js";
import { cautions, gist, headings, markFor, more, repoTag } from "./card.js";
import { control } from "./control.js";
import { find, h } from "./dom.js";
import { count } from "./format.js";
import { command, empty, finding, icon, panel } from "./parts.js";
import { readyPanels } from "./ready.js";
import { orderedRows, steadyRows } from "./rows.js";
import { linkTo, links, listed, state } from "./state.js";
import { waitSentence } from "./wait.js";

/** @import {Row} from "./rows.js" */
/** @import {Question} from "./state.js" */

/** @type {Need[]} */
const needy = ["waiting_approval", "troubled", "quota", "failed"];

/** Counts the lanes that cannot go on without the person. @param {Section[]} sections */
export const needyCount = (sections) => sections.reduce((sum, { name, total }) => sum + (needy.includes(name) ? total : 0), 0);

/** @param {Section[]} sections */
export function overview(sections) {
  const calls = state.toolCalls.length;
  const of = /** @type {Record<Need, Section>} */ (Object.fromEntries(sections.map((section) => [section.name, section])));
  const cards = decisions(of.waiting_approval);
  const answering = cards.length > 0 && (answeredQuestions().length > 0 || find("textarea:focus"));
  if (calls === 0 && !answering && sections.every((section) => section.total === 0)) {
    return h("div.overview", null, state.sectionsFilter ? noMatch() : welcome());
  }
  const lanes = needyCount(sections);
  const who = [lanes > 0 && count(lanes, "lane"), calls > 0 && count(calls, "tool call")].filter(Boolean).join(" and ");
  const ready = of.completed.total;
  const calm = ready > 0 ? `${count(ready, "lane")} ${ready === 1 ? "is" : "are"} ready to review` : "Nothing needs you";
  return h("div.overview", null,
    h("h1", null, who ? `${who} ${lanes + calls === 1 ? "needs" : "need"} you` : calm),
    h("p.lead", null, state.sectionsFilter ? `Among those that match “${state.sectionsFilter}”.` : atWork(of.running)),
    h("div.tiles", null, /** @type {Status[]} */ (["waiting_approval", "failed", "running", "pending", "completed"]).map((status) => tile(status, of[status]))),
    cards,
    more(of.waiting_approval, of.waiting_approval.lanes.length),
    stuckPanel(of.troubled),
    stuckPanel(of.quota),
    stuckPanel(of.failed),
    readyPanels(of.completed),
    heldUpPanel(of.running)); // last, so that a reason that comes and goes moves no button
}

/** Says how many lanes run and, if all of them are listed, how many are remote or held up. @param {Section} running */
function atWork({ total, lanes }) {
  if (total === 0) return "No lane is running.";
  const busy = `${count(total, "lane")} ${total === 1 ? "is" : "are"} at work`;
  const remote = lanes.filter((card) => card.remote).length;
  if (remote === 0 || lanes.length < total) return `${busy}.`;
  const where = remote === total ? `${busy} on the cluster.` : `${busy}: ${total - remote} here, and ${remote} on the cluster.`;
  const heldUp = lanes.filter((card) => card.job?.held_by).length;
  return heldUp > 0 ? `${where} ${count(heldUp, "lane")} ${heldUp === 1 ? "is" : "are"} held up there.` : where;
}

/** Lists the remote lanes that are not getting on, each with the whole reason. @param {Section} running */
function heldUpPanel(running) {
  const rows = running.lanes.filter((card) => card.job?.held_by).map((card) =>
    h("div.item", { key: card.lane_id }, finding("caution",
      [h("a", { href: linkTo(card.lane_id) }, card.lane_id), repoTag(card.repo), h("p.quiet", null, gist(card))])));
  return rows.length > 0 && panel("Held up on the cluster", rows);
}

const noMatch = () => empty("Nothing matches", h("p", null, "The filter looks in the lanes’ ids and briefs, and their repositories’ names."));

const welcome = () =>
  empty("No lanes yet",
    h("p", null, "Give an agent a task. It starts by itself, and shows up here."),
    h("a.button", { href: links.newLane }, "Start a lane"),
    command("laneward add fix-login --brief brief.md --own src/auth --agent claude"));

/** @param {Status} status @param {Section} section */
const tile = (status, { total, lanes }) =>
  h("button.tile", { key: status, disabled: total === 0, onclick: () => location.assign(linkTo(lanes[0].lane_id)) },
    h("strong", null, total.toLocaleString("en")), h("span", null, icon(status), headings[status]));

/** Returns the cards of the tool calls and the questions, in the order in which the page came to know them. @param {Section} waiting */
function decisions(waiting) {
  const questions = waiting.lanes.map((card) => questionOf(card, card.note));
  /** @param {string} laneId */
  const matches = (laneId) => !state.sectionsFilter || Boolean(listed(laneId));
  /** @type {(ToolCall | Question)[]} */
  const items = [...state.toolCalls, ...withDrafts(questions, matches)];
  // A question that is missing from a cut list may still wait. If it does not, the hub refuses the answer.
  const cut = waiting.total > waiting.lanes.length;

  return steadyRows("decisions", items, (item) => item.id).map((row) => {
    const { item } = row;
    if ("tool" in item) return callCard(item, row.goneAt === undefined);
    const card = listed(item.laneId)?.card;
    const waits = card ? card.approval_id === item.id : cut;
    return questionCard({ ...row, item }, [h("a", { href: linkTo(item.laneId) }, item.laneId, card && repoTag(card.repo))], waits);
  });
}

/** How many lanes a panel shows, where more were asked for. @type {Map<Need, number>} */
const widened = new Map();

/** Lists the lanes that have failed, those that could not run, or those that are out of quota. @param {Section} section */
function stuckPanel(section) {
  const { name } = section;
  const cards = section.lanes.slice(0, widened.get(name) ?? 8);
  const rows = orderedRows(name, cards, (card) => `${name} ${card.lane_id}`);
  return rows.length > 0 && panel(headings[name], rows.map((row) => stuck(row, name)), more(section, cards.length, (n) => widened.set(name, n)));
}

/** A lane that is stuck, or was a moment ago. @param {Row<Card>} row @param {Need} need */
function stuck({ key, item: card }, need) {
  const id = card.lane_id;
  const now = listed(id);
  const aside = now?.need === need ? waysOn(id, need) : h("span.outcome", null, now ? headings[now.need] : "No longer listed");
  return h("div.item.attention", { key, "data-row": key }, finding(now ? markFor(now.card) : "skipped",
    [h("a", { href: linkTo(id) }, id), repoTag(card.repo), h("p.quiet", null, cautions(card), need === "quota" ? waitSentence(card) : gist(card))], aside));
}

/** @param {string} id @param {Need} need */
function waysOn(id, need) {
  /** @param {string} tag @param {string} label @param {(id: string) => unknown} action */
  const button = (tag, label, action) => control(tag, label, id, () => action(id), { "aria-label": `${label} ${id}` });
  if (need === "quota") return [button("button.plain", "Stop", stop), button("button", "Try now", retry)];
  return [button("button.plain", "Dismiss", dismiss), button("button", "Retry", retry)];
}
