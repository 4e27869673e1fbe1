// A lane that waits for a limit of its agent's API. The hub gives the reason, and the time is given here, in the reader's zone.

import { capitalised } from "./format.js";

/** @type {Record<string, string>} */
const causes = { rate_limit: "Rate limit", quota: "Out of quota", overload: "API overloaded" };

/** Gives the time of day, with the date if that is not today's. @param {string} time @param {"short" | "medium"} timeStyle */
function clock(time, timeStyle) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle });
}

/** Says why a lane waits and until when, or returns "". @param {Waiting} lane */
export const waitSentence = ({ waits_until: until, wait_reason: reason }) =>
  until ? `${capitalised(reason)}. It waits until ${clock(until, "medium")}.` : "";

/** Is waitSentence in few enough words for a list. @param {Waiting} lane */
export const waitGist = ({ waits_until: until, wait_cause: cause }) => (until ? `${causes[cause] ?? "Waits"} until ${clock(until, "short")}` : "");

/** Reports whether the hub's last word on a lane is out of date, because its wait has run out since. @param {Waiting} lane */
export const hasRunOut = ({ waits_until: until }) => until !== null && Date.parse(until) <= Date.now();
