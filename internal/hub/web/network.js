// The hosts that a lane asked for, and the requests that were refused.

import { allow } from "./actions.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { count, size } from "./format.js";
import { command, empty, finding, notice, panel, unbroken } from "./parts.js";
import { steadyRows } from "./rows.js";

/** @import {Open} from "./state.js" */

/** @param {Contact} host */
const isBlocked = (host) => host.verdict === "blocked" || host.refused.some((request) => !request.listed);

/** @param {Contact} c */
const nameOf = (c) => (!c.host ? "no valid host" : c.port ? `${c.host.includes(":") ? `[${c.host}]` : c.host}:${c.port}` : c.host);

/** Returns the blocked hosts. One that gets through keeps its place among them for a while. @param {Contact[]} hosts */
export function blockedHosts(hosts) {
  const rows = steadyRows("blocked", hosts.filter(isBlocked), nameOf);
  return rows.map(({ key, item, goneAt }) => (goneAt === undefined ? item : hosts.find((host) => nameOf(host) === key) ?? item));
}

/** @param {Lane} lane @param {Open} open */
export function network(lane, { network }) {
  if (!network) return null;
  if (network.hosts.length === 0) return empty("No connections", h("p", null, "This lane has not asked for any host."));
  /** @param {string} title @param {Contact[]} hosts */
  const list = (title, hosts) => hosts.length > 0 && panel(title, hosts.map((host) => contact(lane, host)));
  return [
    network.truncated && notice(`Some hosts or connections are not counted here. See: laneward net log ${lane.lane_id}`),
    list("Blocked", blockedHosts(network.hosts)),
    list("Contacted", network.hosts.filter((host) => !isBlocked(host))),
  ];
}

/** Shows a host, and up to limit of its refused requests. @param {Lane} lane @param {Contact} c */
export function contact(lane, c, limit = Infinity) {
  const name = nameOf(c);
  const countsRequests = /[ /]/.test(c.rule ?? ""); // the entry has methods or a path
  const noun = countsRequests ? "request" : c.port || !c.host ? "connection" : "look-up";
  const hasOwnRow = c.refused.some(({ reason }) => reason === c.reason);
  const detail = c.verdict === "allowed" ? `${count(c.allowed, noun)}, allowed by ${c.rule}`
    : hasOwnRow ? `${c.allowed} allowed, ${c.blocked} blocked` : `${count(c[c.verdict], noun)}: ${c.reason}`;
  const aside = c.verdict !== "blocked" ? c.port > 0 && `${size(c.bytes_sent)} sent · ${size(c.bytes_received)} received`
    : c.reason === "not in allowed_domains" && remedy(lane, c);
  const more = c.refused.length - limit;
  return h("div.item", { key: name, "data-row": c.blocked > 0 && name },
    finding(c.verdict === "allowed" ? "completed" : c.verdict, [h("code", null, unbroken(name)), h("p.quiet", null, detail), fix(c)], aside),
    c.refused.slice(0, limit).map((request) => refused(lane, request)),
    more > 0 && h("p.refused.more.quiet", null, `and ${more} more, under Network`));
}

/** @param {Lane} lane @param {RefusedRequest} r */
const refused = (lane, r) =>
  h("div.refused", { key: `${r.method} ${r.path} ${r.reason}` },
    finding("blocked", [
      r.method && h("code", null, `${r.method} ${r.path}`),
      h("p.quiet", null, `${count(r.count, "time")}: ${r.reason}`),
      r.offered && h("p.quiet", null, "Allow adds ", h("code", null, r.entry)),
      fix(r),
    ], remedy(lane, r)));

/** Finds what can be done now about the refusal that entry would lift. @param {Network | undefined} network @param {string | undefined} entry */
export const remedyFor = (network, entry) =>
  network?.hosts.flatMap((host) => [...host.refused, host]).find((refusal) => refusal.entry === entry && (refusal.offered || refusal.listed));

/** The button that adds an entry, or the note that it is there by now. @param {Lane} lane @param {Remedy} remedy */
export function remedy({ lane_id: id }, { entry, listed, offered }) {
  if (listed) return h("span.tag.listed", null, "now listed");
  return offered && control("button.allow", "Allow", `${id} ${entry}`, () => allow(id, entry), { title: "For this lane only", "aria-label": `Allow ${entry}` });
}

/** What to do where there is no button. @param {Remedy} remedy */
function fix({ entry, offered, fix: text }) {
  if (offered || !text) return null;
  return h("p.fix", null, h("span.quiet", null, "To allow it:"), entry ? command(text) : h("span.quiet", null, text));
}
