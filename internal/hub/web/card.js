// What is said of a lane wherever it is listed.

import { h } from "./dom.js";
import { baseName, capitalised, count, unmarked } from "./format.js";
import { icon } from "./parts.js";
import { changed, state } from "./state.js";
import { loadBoard } from "./sync.js";
import { waitGist } from "./wait.js";

/** @type {Record<Need, string>} */
export const headings = {
  waiting_approval: "Waiting for you", troubled: "Could not run", quota: "Out of quota", failed: "Failed", running: "Running",
  pending: "Queued", completed: "Ready to review", applied: "Applied", dismissed: "Dismissed", older: "Completed earlier",
};

/** Reports whether the last glance found the lane's worktree edited since its verdict, with edits that are not applied. @param {Card} card */
export function isStale(card) {
  const glance = state.glances.get(card.lane_id);
  return glance?.judged_tree === card.judged_tree && glance.stale && !glance.applied;
}

/** Returns the reasons not to take a completed lane for a plain success. @param {Card} card */
function doubts(card) {
  const completed = card.status === "completed";
  return [
    isStale(card) && "Stale",
    completed && card.nothing_checked && "Nothing was checked",
    completed && card.changed_files === 0 && "Changed nothing",
  ].filter((doubt) => doubt !== false);
}

/** @param {Card} card */
export const cautions = (card) => doubts(card).map((doubt) => h("strong.caution", null, doubt));

/** Names the icon for a lane. @param {Card} card */
export function markFor(card) {
  if (card.dismissed) return "skipped";
  if (card.trouble || card.job?.held_by || card.wait_cause === "quota" || (card.status === "completed" && doubts(card).length > 0)) return "caution";
  return card.status;
}

/** @param {Card} card */
export const cardIcon = (card) => icon(markFor(card));

/** Says in a few words where a lane stands, or what it is about. @param {Card} card */
export function gist(card) {
  const { status, note, title, trouble, stopped } = card;
  if (card.asks_for_budget) return ["At its budget", title].filter(Boolean).join(" · ");
  if (card.job?.stopping) return ["Stopping", card.job.held_by || title].filter(Boolean).join(" · ");
  if (card.job?.held_by) return capitalised(card.job.held_by);
  if (status === "running") return [note, title].filter(Boolean).join(" · ");
  if (stopped && !trouble) return ["Stopped", title].filter(Boolean).join(" · ");
  return trouble || waitGist(card) || unmarked(note) || title;
}

/** Says how far a lane is behind its checkout, while that matters. @param {Card} card */
export const behind = (card) =>
  card.behind > 0 && !card.applied && !card.dismissed &&
  h("span.behind", { title: `Your checkout has ${count(card.behind, "commit")} that this lane’s base lacks` }, `${card.behind.toLocaleString("en")} behind`);

/** Returns the shortest end of a checkout's path that no other has. @param {string} repo */
function repoName(repo) {
  const others = [...state.repos].filter((other) => other !== repo);
  const parts = repo.split("/");
  let name = baseName(repo);
  for (let n = 2; n <= parts.length && others.some((other) => other.endsWith(`/${name}`)); n++) name = parts.slice(-n).join("/");
  return name;
}

/** Names a lane's repository, if there are several. @param {string} repo */
export const repoTag = (repo) => state.repos.size > 1 && h("span.repo", { title: repo }, repoName(repo));

/** Marks a lane that runs on the cluster. @param {Placed} lane */
export const remoteTag = (lane) => lane.remote && h("span.tag.remote", { title: "It runs on your Kubernetes cluster" }, "remote");

/** The most that the hub lists in one section. */
const maxListed = 1000;

/**
 * Ends a list that is cut, with how many more there are and a way to them.
 * @param {Section} section
 * @param {number} shown
 * @param {(wanted: number) => void} [widen] Is told how many to show from now on.
 */
export function more({ name, total, lanes }, shown, widen) {
  if (shown >= total) return null;
  if (shown >= maxListed) return h("p.none", { key: name }, `Filter to reach the other ${count(total - shown, "lane")}.`);
  const onclick = () => {
    const wanted = shown + 100;
    widen?.(wanted);
    changed();
    if (wanted <= lanes.length) return;
    state.limits[name] = wanted;
    loadBoard();
  };
  return h("button.more", { key: name, onclick }, `Show more (${(total - shown).toLocaleString("en")} left)`);
}
