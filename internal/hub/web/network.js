// The hosts that a lane asked for.

import { allow } from "./actions.js";
import { control } from "./control.js";
import { h } from "./dom.js";
import { count, size } from "./format.js";
import { empty, finding, notice, panel } from "./parts.js";
import { steadyRows } from "./rows.js";

/** @import {Open} from "./state.js" */

/** @param {Contact} host */
const isBlocked = (host) => host.verdict === "blocked";

/** @param {Contact} c */
const nameOf = (c) => (!c.host ? "no valid host" : c.port ? `${c.host.includes(":") ? `[${c.host}]` : c.host}:${c.port}` : c.host);

/** Returns up to limit blocked hosts. One that gets through keeps its place among them for a while. @param {Contact[]} hosts */
export function blockedHosts(hosts, limit = Infinity) {
  const rows = steadyRows("blocked", hosts.filter(isBlocked).slice(0, limit), nameOf);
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

/** @param {Lane} lane @param {Contact} c */
export function contact(lane, c) {
  const name = nameOf(c);
  const noun = c.port || !c.host ? "connection" : "look-up";
  const blocked = isBlocked(c);
  const detail = c.verdict === "allowed" ? `${count(c.allowed, noun)}, allowed by ${c.rule}` : `${count(c[c.verdict], noun)}: ${c.reason}`;
  const aside = !blocked ? c.port > 0 && `${size(c.bytes_sent)} sent · ${size(c.bytes_received)} received`
    : c.listed ? c.reason === "not in allowed_domains" && h("span.tag.listed", null, "now listed")
    : c.entry && control("button.allow", "Allow", `${lane.lane_id} ${c.entry}`, () => allow(lane.lane_id, c.entry),
      { title: "For this lane only", "aria-label": `Allow ${c.entry}` });
  return h("div.item", { key: name, "data-row": (blocked || c.blocked > 0) && name },
    finding(c.verdict === "allowed" ? "completed" : c.verdict, [h("code", null, name), h("p.quiet", null, detail)], aside));
}
