// A lane's change, file by file.

import { get, lanePath } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { empty, lineCounts, notice } from "./parts.js";

/** @import {Child, View} from "./dom.js" */
/** @import {Open} from "./state.js" */
/** @typedef {{name: string, remarks: string[], rows: View[], lines_added: number, lines_deleted: number}} File */

const maxLines = 5000;

/** @type {WeakMap<Patch, Child[]>} */
const drawn = new WeakMap();

/** @type {WeakMap<Open, Patch>} */
const patches = new WeakMap();

/** Loads the change of the open lane. @param {Open} open */
export async function loadChanges(open) {
  const patch = await get(`${lanePath(open.id)}/diff`);
  if (patch.patch !== patches.get(open)?.patch) patches.set(open, patch);
}

/** @param {Lane} lane @param {Open} open */
export function changes(lane, open) {
  const patch = patches.get(open) ?? /** @type {{patch?: Patch}} */ (open).patch;
  if (patch && !drawn.has(patch)) drawn.set(patch, draw(lane, patch));
  return patch && drawn.get(patch);
}

/** @param {Lane} lane @param {Patch} patch */
function draw(lane, patch) {
  if (patch.files === 0) return [empty("No changes", h("p", null, "The worktree is the same as its base."))];
  const lines = patch.patch.split("\n").slice(0, -1);
  return [
    h("p.quiet", null, `${count(patch.files, "file")} changed `, lineCounts(patch)),
    (patch.truncated || lines.length > maxLines) && notice(`Only the start is shown. For all of it: laneward diff ${lane.lane_id}`),
    ...parse(lines.slice(0, maxLines)).map((file) =>
      h("details.panel.file", { key: file.name, open: true },
        h("summary", null, h("code", null, file.name), file.remarks.map((remark) => h("span.tag", null, remark)), lineCounts(file)),
        h("div.lines", null, file.rows))),
  ];
}

/**
 * Reads git's patch. Every line of a hunk starts with a sign or a space, so a
 * file's content cannot pass for a heading.
 * @param {string[]} lines
 */
function parse(lines) {
  /** @type {File[]} */
  const files = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of lines) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (line.startsWith("diff --git ") || !file) {
      files.push({ name: nameIn(line.slice("diff --git ".length)), remarks: [], rows: [], lines_added: 0, lines_deleted: 0 });
      inHunk = false;
    } else if (hunk) {
      [before, after, inHunk] = [+hunk[1], +hunk[2], true];
      file.rows.push(row("hunk", line));
    } else if (!inHunk) {
      const remark = remarks.find(([pattern]) => pattern.test(line));
      if (remark) file.remarks.push(line.replace(...remark));
    } else if (line[0] === "+") {
      file.lines_added++;
      file.rows.push(row("added", line, undefined, after++));
    } else if (line[0] === "-") {
      file.lines_deleted++;
      file.rows.push(row("deleted", line, before++));
    } else {
      file.rows.push(line[0] === " " ? row("same", line, before++, after++) : row("hunk", line));
    }
  }
  return files;
}

/** What a file's heading lines mean. @type {[RegExp, string][]} */
const remarks = [
  [/^new file mode 120000$/, "new link"],
  [/^new file mode 100755$/, "new, executable"],
  [/^(new|deleted) file mode .*/, "$1"],
  [/^new mode 100(.*)/, "mode $1"],
  [/^rename from .*/, "renamed"],
  [/^GIT binary patch$/, "binary"],
];

/** Shortens "a/x b/x", and leaves any other pair of names as git wrote it. @param {string} names */
function nameIn(names) {
  const same = /^("?)a\/(.*)\1 \1b\/\2\1$/s.exec(names);
  if (!same) return names;
  // Git quotes each byte of a character beyond ASCII in octal.
  return !same[1] ? same[2] : same[2].replace(/\\\\|(?:\\[23][0-7]{2})+/g, (escapes) =>
    escapes === "\\\\" ? escapes : new TextDecoder().decode(Uint8Array.from(escapes.split("\\").slice(1), (byte) => parseInt(byte, 8))));
}

/** @param {string} kind @param {string} text @param {number} [before] @param {number} [after] */
const row = (kind, text, before, after) => h("div.line", { class: kind, "data-before": before, "data-after": after }, h("span", null, text));
