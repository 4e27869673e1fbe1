// One changed file: its row in the list, and its panel.

import { markHidden } from "./codeline.js";
import { commentsOn, textOf } from "./comments.js";
import { linesView } from "./difflines.js";
import { find, h } from "./dom.js";
import { baseName, count, size } from "./format.js";
import { lineCounts } from "./parts.js";
import { hasContent, unfold, whyFolded } from "./review.js";
import { changed } from "./state.js";

/** @import {Child} from "./dom.js" */
/** @import {Pane, Review} from "./review.js" */

/** @type {Record<string, string>} */
const modes = { 100644: "plain file", 100755: "executable", 120000: "link", 160000: "submodule" };

const omissions = {
  placeholders: "Not shown: the lane had placeholders here in place of your values. Read that edit in its worktree.",
  unrecorded: "Not shown: git refuses to record this path.",
};

/** @param {number} index */
const panelAt = (index) => find(`.file[data-file="${index}"]`);

/** @param {Review} review @param {Pane} pane @param {number} index */
export function fileRow(review, pane, index) {
  const onclick = () => {
    pane.collapsed = false;
    changed();
    panelAt(index)?.scrollIntoView();
    panelAt(index)?.querySelector("button")?.focus({ preventScroll: true });
  };
  return h("button.file-row", { key: pane.file.path, onclick }, summary(review.lane, pane.file));
}

/** @param {Review} review @param {Pane} pane @param {number} index */
export function filePanel(review, pane, index) {
  const onclick = () => {
    pane.collapsed = !pane.collapsed;
    changed();
    if (pane.collapsed) panelAt(index)?.scrollIntoView({ block: "nearest" }); // the heading may have been stuck far below its place
  };
  return h("section.panel.file", { key: pane.file.path, "data-file": index },
    h("h2", null, h("button", { "aria-expanded": String(!pane.collapsed), onclick }, summary(review.lane, pane.file))),
    !pane.collapsed && body(review, pane));
}

/** @param {Lane} lane @param {ChangedFile} file @returns {Child[]} */
function summary(lane, file) {
  const comments = commentsOn(lane, file).filter(textOf).length;
  const hasMarkers = !lane.stale && lane.reasons.some(({ kind, path }) => kind === "conflict" && path === file.path);
  /** @param {string | false} text @param {string} [kind] */
  const tag = (text, kind) => text && h("span.tag", { key: text, class: kind }, text);
  return [
    h("span.mark", { class: `is-${file.status}`, role: "img", "aria-label": file.status, title: file.status }, file.status[0].toUpperCase()),
    h("span.about", null,
      h("code.path", null, file.old_path && [...pathText(file.old_path), " → "], pathText(file.path)),
      tag(hasMarkers && "conflict", "failed"),
      tag(file.test && `${file.status === "deleted" ? "deleted" : file.test} test`, file.test === "changed" ? "caution" : ""),
      tag(file.conflict && "had a conflict", "caution"),
      tag(modeRemark(file)),
      tag(file.omitted ? "not shown" : whyFolded(file)),
      tag(comments > 0 && count(comments, "comment"), "has-comments")),
    file.binary ? h("span.counts.quiet", null, sizes(file)) : lineCounts(file),
  ];
}

/** @param {string} path */
function pathText(path) {
  const line = path.replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  const name = baseName(line);
  return [h("span.quiet", null, markHidden(line.slice(0, line.length - name.length))), ...markHidden(name)];
}

/** @param {ChangedFile} file */
function modeRemark({ old: { mode: before }, new: { mode: after } }) {
  if (before && after && before !== after) return `${modes[before]} → ${modes[after]}`;
  const mode = after || before;
  const isNotable = mode === "120000" || mode === "160000" || (mode === "100755" && !before);
  return isNotable && modes[mode];
}

/** @param {ChangedFile} file */
const sizes = (file) => [file.old, file.new].filter((version) => version.blob).map((version) => size(version.size)).join(" → ");

/** @param {Review} review @param {Pane} pane @returns {Child[]} */
function body(review, pane) {
  const { file, lines, form } = pane;
  /** @param {Child} text @param {...Child} buttons */
  const remark = (text, ...buttons) => h("div.folded", { "aria-busy": String(pane.loading) }, h("span", null, text), buttons);
  /** @param {string} label @param {"text" | "hex"} as */
  const load = (label, as) => h("button", { key: as, "aria-disabled": pane.loading && "true", onclick: () => unfold(review, pane, as) }, label);

  if (file.omitted) return [remark(omissions[file.omitted])];
  if (!hasContent(file)) return [remark(whyEmpty(file))];
  if (!form && file.binary) return [remark("This is a binary file.", load("Show its first bytes", "hex"), load("Show it as text", "text"))];
  if (!form) return [remark(foldedText(file), load(`Show ${count(file.lines_added + file.lines_deleted, "changed line")}`, "text"))];
  return [
    file.conflict && remark("The earlier work conflicts with the new base here. The deleted lines show that conflict."),
    lines && linesView(review, pane, lines),
    pane.problem ? remark(pane.problem, load("Try again", form))
    : !lines ? placeholder(file)
    : form === "hex" ? remark("These are the first bytes.", load("Show it as text", "text"))
    : pane.next > 0 && remark(`Only the start is shown: ${count(lines.length, "line")}.`, load("Show more", form)),
  ];
}

/** Holds about the room that the lines will take, so that the files beneath move little. @param {ChangedFile} file */
function placeholder(file) {
  const lines = whyFolded(file) ? 0 : file.lines_added + file.lines_deleted;
  return h("div.folded.loading", { css: `min-height: ${lines * 1.3}rem` }, "Loading…");
}

/** @param {ChangedFile} file */
function whyEmpty(file) {
  if (file.old.mode === "160000" || file.new.mode === "160000") return "A submodule has no lines to show.";
  return file.old.blob && file.new.blob ? "The content is the same." : "The file is empty.";
}

/** @param {ChangedFile} file */
function foldedText(file) {
  if (file.generated) return "A file with this name is usually generated.";
  return whyFolded(file) ? "This file or its change is large." : "Folded, because the files above fill the page.";
}
