/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} ms */
export function duration(ms) {
  const s = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (s < 10) return `${(ms / 1000).toFixed(1)} s`;
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min ${s % 60} s`;
  return `${Math.floor(s / 3600)} h ${Math.floor(s / 60) % 60} min`;
}

/** @param {string} time */
export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(bytes || 1) / 3));
  return `${+(bytes / 1000 ** power).toFixed(1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** Gives a count to three figures, rounded down, as the terminal does: 812, 45.3k, 1.52M. @param {number} n */
export function tokens(n) {
  if (n < 1000) return String(n);
  const [unit, suffix] = n < 1e6 ? [1000, "k"] : [1e6, "M"];
  const step = Math.min(unit, 10 ** (String(n).length - 3));
  return `${(n - (n % step)) / unit}${suffix}`;
}

/** @param {number} usd */
export const dollars = (usd) => (usd < 0.005 ? "under $0.01" : `$${usd.toFixed(2)}`);

/** Drops the marker that starts a question, since the page says as much. @param {string} question */
export const unmarked = (question) => question.replace(/^\s*approval required\s*:\s*(?=\S)/i, "");

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** Writes a command for reading. One that runs with `sh -c`, as the form's do, is shown as it was typed. @param {string[]} argv */
export function commandLine(argv) {
  if (argv.length === 3 && argv[0] === "sh" && argv[1] === "-c") return argv[2];
  return argv.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : JSON.stringify(arg))).join(" ");
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Returns the title of a brief. @param {string} brief */
export const firstLine = (brief) => brief.slice(0, 1000).replace(/^[#\s]+/, "").split(/\r?\n/, 1)[0];
