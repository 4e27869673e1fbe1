// Syntax colours, from highlight.js, which is loaded when the first file needs it.
//
// The library's regular expressions cannot be interrupted, and the content security policy
// allows no worker. So it gets a small piece at a time, the page runs between the pieces, and the rest
// of a file that proves slow is left plain. Its output is never parsed as markup: only the positions of its spans are used.

import { baseName } from "./format.js";

/** @typedef {{getLanguage(name: string): unknown, highlight(code: string, options: object): {value: string}}} Library */

const libraryFile = "./vendor/highlight.js-11.13.0/highlight.min.js";
const libraryHash = "sha384-l5I5lPiT6S8J2uREA39fXsCM/Z2bS+BAqdzXNgzL432/7ttfL17xIeC1Ybv/szye";

/** In characters. A longer line stays plain, and so does what follows the first maxFile of a file. */
const maxLine = 400;
const maxPiece = 3000;
const maxFile = 200_000;

/** In milliseconds: how long the page may have to wait as a rule, and from when a piece counts as slow. */
const turn = 12;
const slowPiece = 400;

/** How many slow pieces end a file's colouring. One proves nothing: the machine may be busy, and a language's first piece compiles its grammar. */
const maxSlowPieces = 2;

/** The languages that the library does not know by a file's ending or name. */
const languages = new Map(Object.entries({
  gemfile: "ruby", rakefile: "ruby", gnumakefile: "makefile", pyi: "python", htm: "xml", vue: "xml", svelte: "xml",
  csproj: "xml", cfg: "ini", json5: "json", dockerfile: "bash", containerfile: "bash", gradle: "java", bats: "bash",
}));

/** @type {Promise<Library> | undefined} */
let loading;

/**
 * By now another program may have the hub's port, so the browser first checks the file against
 * its hash. The import then takes that copy, and makes no request.
 * @returns {Promise<Library>}
 */
async function loadLibrary() {
  const href = import.meta.resolve(libraryFile);
  await new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("link"), { rel: "modulepreload", href, integrity: libraryHash, onload, onerror }));
  });
  return (await import(href)).default;
}

/** Returns the colours of a file's lines. A line that is not in the result stays plain. @param {string} path @param {DiffLine[]} lines */
export async function colourFile(path, lines) {
  /** @type {Map<DiffLine, Colour[]>} */
  const colours = new Map();
  const ending = baseName(path).toLowerCase().split(".").at(-1) ?? "";
  const language = languages.get(ending) ?? ending;
  loading ??= loadLibrary();
  const library = await loading;
  if (!library.getLanguage(language)) return colours;

  // The new version comes last, so that it colours the lines that both have.
  const versions = [lines.some((line) => !line.new) ? runsOf(lines, "old") : [], runsOf(lines, "new")];
  let slowLeft = maxSlowPieces;
  for (const runs of versions) slowLeft -= await colourRuns(library, language, runs, colours, slowLeft);
  return colours;
}

/** Splits one version's lines wherever some are missing between them. @param {DiffLine[]} lines @param {"old" | "new"} side */
function runsOf(lines, side) {
  /** @type {DiffLine[][]} */
  const runs = [];
  let expected = -1;
  for (const line of lines) {
    const number = line[side];
    if (!number) continue;
    if (number !== expected) runs.push([]);
    runs[runs.length - 1].push(line);
    expected = number + 1;
  }
  return runs;
}

/** @param {DiffLine} line */
const codeOf = ({ text }) => (text.length > maxLine ? "" : text.replace(/\r$/, ""));

/**
 * Adds to colours, and returns how many pieces were slow. It stops after maxSlow of those.
 * @param {Library} library @param {string} language @param {DiffLine[][]} runs @param {Map<DiffLine, Colour[]>} colours @param {number} maxSlow
 */
async function colourRuns(library, language, runs, colours, maxSlow) {
  let done = 0;
  let slow = 0;
  let turnBegan = -Infinity;
  for (const run of runs) {
    for (let start = 0; start < run.length && done < maxFile && slow < maxSlow; ) {
      if (performance.now() - turnBegan > turn) {
        await new Promise((resolve) => setTimeout(resolve));
        turnBegan = performance.now();
      }
      const piece = pieceAt(run, start);
      const began = performance.now();
      const found = readSpans(library.highlight(piece.map(codeOf).join("\n"), { language, ignoreIllegals: true }).value);
      if (performance.now() - began > slowPiece) slow++;

      // The next piece starts outside any comment or string, unless that would hardly move on.
      const outside = found.findLastIndex((line) => line.endsOutside) + 1;
      const isLast = start + piece.length === run.length;
      const kept = isLast || outside < piece.length / 4 ? piece : piece.slice(0, outside);
      kept.forEach((line, i) => {
        colours.set(line, found[i]?.colours ?? []);
        done += codeOf(line).length + 1;
      });
      start += kept.length;
    }
  }
  return slow;
}

/** @param {DiffLine[]} run @param {number} start */
function pieceAt(run, start) {
  let end = start;
  for (let size = 0; end < run.length && size < maxPiece; end++) size += codeOf(run[end]).length + 1;
  return run.slice(start, end);
}

/** Reads the library's output, which holds only spans, escapes and text. @param {string} html */
function readSpans(html) {
  /** @type {{colours: Colour[], endsOutside: boolean}[]} */
  const lines = [{ colours: [], endsOutside: false }];
  /** @type {string[]} */
  const open = [];
  for (const [token, classes] of html.matchAll(/<span class="([^"]*)">|<\/span>|&[^;]*;|\n|[^<&\n]+/g)) {
    const line = lines[lines.length - 1];
    if (classes !== undefined) open.push(/^hljs-[\w-]+/.exec(classes)?.[0] ?? "");
    else if (token === "</span>") open.pop();
    else if (token === "\n") {
      line.endsOutside = open.length === 0;
      lines.push({ colours: [], endsOutside: false });
    } else {
      const [last, name] = [line.colours.at(-1), open.at(-1) ?? ""];
      const end = (last?.end ?? 0) + (token[0] === "&" ? 1 : token.length);
      if (last?.name === name) last.end = end;
      else line.colours.push({ end, name });
    }
  }
  return lines;
}
