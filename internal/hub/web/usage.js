// What a lane has used of its agent's API: in all, against its budget, and by attempt and model.

import { h } from "./dom.js";
import { dollars, tokens } from "./format.js";

/** From this share of its budget, a lane is near the end of it. */
const nearBudget = 0.8;

/** @param {Partial<Counts>} counts */
const spentOf = (counts) => (counts.input_tokens ?? 0) + (counts.output_tokens ?? 0);

/** @param {number} n */
const exact = (n) => n.toLocaleString("en");

/** Gives a listed lane's tokens, if any were counted. @param {Card} card */
export function tokenTag({ tokens: spent, budget }) {
  if (!spent) return null;
  const title = budget ? `${exact(spent)} of ${exact(budget.ceiling)} tokens` : `${exact(spent)} tokens`;
  return h("span.tokens", { title }, `${tokens(spent)} tok`);
}

/** @param {Lane} lane */
export function usagePanel({ usage, budget }) {
  if (!usage) return null;
  const spent = spentOf(usage);
  return h("section.panel.usage", { key: "usage" },
    h("h2", null, "Usage"),
    h("div.totals", null,
      spent > 0 && h("p.spent", null, h("strong", null, tokens(spent)), budget ? ` of ${tokens(budget.ceiling)} tokens` : " tokens"),
      usage.cost_usd !== undefined && h("p.cost", null, h("strong", null, dollars(usage.cost_usd)), " by the agent’s own estimate"),
      spent > 0 && budget && gauge(spent, budget.ceiling)),
    h("table", null,
      spent > 0 && h("thead", null, h("tr", null, ["Model", "Input", "Cached", "Output"].map((name) =>
        h("th", { scope: "col", title: name === "Cached" && "The part of the input that the API read from its cache" }, name)))),
      usage.attempts.map(attemptRows)));
}

/** @param {number} spent @param {number} ceiling */
function gauge(spent, ceiling) {
  const share = Math.min(1, spent / ceiling);
  const props = {
    role: "meter", "aria-label": "Budget spent", "aria-valuenow": String(Math.floor(share * 100)), title: `${exact(spent)} of ${exact(ceiling)} tokens`,
  };
  return h("div.track", props, h("span.bar", { class: share >= nearBudget && "near", css: `width: ${share * 100}%` }));
}

/** @param {AttemptUsage} usage */
const attemptRows = ({ attempt, cost_usd: cost, models }) =>
  h("tbody", { key: String(attempt) },
    h("tr", null, h("th", { scope: "rowgroup", colspan: 4 },
      attempt === 0 ? "From exec or shell" : `Attempt ${attempt}`,
      cost !== undefined && h("span.quiet", null, `agent’s estimate: ${dollars(cost)}`))),
    models.map((used) => h("tr", { key: `model ${used.model}` },
      h("td", null, used.model || "unnamed"),
      [used.input_tokens, used.cached_tokens, used.output_tokens].map((n) => h("td", { title: exact(n) }, tokens(n))))));
