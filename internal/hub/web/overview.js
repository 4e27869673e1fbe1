// What shows while no lane is open: all that needs the person.

import { retry } from "./actions.js";
import { callCard, questionCard, withDrafts } from "./approval.js";
import { control } from "./control.js";
import { find, h } from "./dom.js";
import { count } from "./format.js";
import { command, empty, finding, icon, labels, markOf, panel, unchecked } from "./parts.js";
import { steadyRows } from "./rows.js";
import { linkTo, state } from "./state.js";

/** @import {Row} from "./rows.js" */
/** @import {Question} from "./state.js" */

/** @param {Group[]} groups */
export function overview(groups) {
  const calls = state.toolCalls.length;
  const of = /** @type {Record<Status, Group>} */ (Object.fromEntries(groups.map((group) => [group.status, group])));
  const cards = decisions(of.waiting_approval);
  const failures = steadyRows("failures", of.failed.lanes.slice(0, 10), (card) => card.lane_id);
  const answering = cards.length > 0 && (state.drafts.size > 0 || find("textarea:focus"));
  if (calls === 0 && !answering && groups.every((group) => group.total === 0)) {
    return h("div.overview", null, state.filter ? empty("Nothing matches", h("p", null, "The filter looks in the lanes’ ids.")) : welcome());
  }
  const needy = of.waiting_approval.total + of.failed.total;
  const who = [needy > 0 && count(needy, "lane"), calls > 0 && count(calls, "tool call")].filter(Boolean).join(" and ");
  const busy = of.running.total;
  return h("div.overview", null,
    h("h1", null, who ? `${who} ${needy + calls === 1 ? "needs" : "need"} you` : "Nothing needs you"),
    h("p.lead", null, state.filter ? `Among those that match “${state.filter}”.`
      : busy > 0 ? `${count(busy, "lane")} ${busy === 1 ? "is" : "are"} at work.` : "No lane is running."),
    h("div.tiles", null, groups.map(tile)),
    cards,
    failures.length > 0 && panel("Failed", failures.map((row) => failure(row, groups))),
    of.completed.total > 0 && panel("Ready to review", of.completed.lanes.slice(0, 5).map(result)));
}

const welcome = () =>
  empty("No lanes yet",
    h("p", null, "Queue one from your repository. It starts by itself, and shows up here."),
    command("laneward add fix-login --brief brief.md --own src/auth --agent claude"));

/** @param {Group} group */
const tile = ({ status, total, lanes }) =>
  h("button.tile", { key: status, disabled: total === 0, onclick: () => find(`.row[data-lane="${lanes[0].lane_id}"]`)?.click() },
    h("strong", null, total.toLocaleString("en")), h("span", null, icon(status), labels[status]));

/** Returns the cards of the tool calls and the questions, in the order in which the page came to know them. @param {Group} waiting */
function decisions(waiting) {
  const questions = waiting.lanes.map((card) => ({ id: card.approval_id, laneId: card.lane_id, text: card.note }));
  /** @param {string} laneId */
  const matches = (laneId) => laneId.toLowerCase().includes(state.groupsFilter.toLowerCase());
  /** @type {(ToolCall | Question)[]} */
  const items = [...state.toolCalls, ...withDrafts(questions, matches)];
  // A question that is missing from a cut list may still wait. If it does not, the hub refuses the answer.
  const cut = waiting.total > waiting.lanes.length;

  return steadyRows("decisions", items, (item) => item.id).map((row) => {
    const { item } = row;
    if ("tool" in item) return callCard(item, row.goneAt === undefined);
    const waits = cut || questions.some(({ id }) => id === item.id);
    return questionCard({ ...row, item }, [h("a", { href: linkTo(item.laneId) }, item.laneId)], waits);
  });
}

/** A lane that has failed, or did a moment ago. @param {Row<Card>} row @param {Group[]} groups */
function failure({ item: { lane_id: id, note } }, groups) {
  const status = groups.find((group) => group.lanes.some((card) => card.lane_id === id))?.status;
  const aside = status === "failed"
    ? control("button", "Retry", id, () => retry(id), { "aria-label": `Retry ${id}` })
    : h("span.outcome", null, status ? labels[status] : "No longer listed");
  return h("div.item", { key: id, "data-row": id }, finding(status ?? "skipped", [h("a", { href: linkTo(id) }, id), h("p.quiet", null, note)], aside));
}

/** @param {Card} card */
function result(card) {
  const { lane_id: id, title } = card;
  return h("div.item", { key: id }, finding(markOf(card), [h("a", { href: linkTo(id) }, id), h("p.quiet", null, unchecked(card), title)],
    h("a.button", { href: linkTo(id, "changes"), "aria-label": `Changes of ${id}` }, "Changes")));
}
