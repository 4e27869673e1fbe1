// The hub's replies about a lane's change, and what the Changes tab keeps.

interface DiffStat {
  tree: string; judged: boolean; since_attempt: number; rebased: boolean; attempts: number[];
  files: ChangedFile[]; lines_added: number; lines_deleted: number;
}

interface ChangedFile {
  path: string; old_path: string; status: "added" | "deleted" | "modified" | "renamed"; old: FileVersion; new: FileVersion;
  binary: boolean; generated: boolean; conflict: boolean; test: "" | "changed" | "new"; omitted: "" | "placeholders" | "unrecorded";
  lines_added: number; lines_deleted: number;
}

interface FileVersion { mode: string; blob: string; size: number }

/** An added line has no old number, and a deleted one no new number. */
interface DiffLine { old?: number; new?: number; text: string; cut?: number; no_newline?: boolean }

interface DiffPage { lines: DiffLine[]; next: number }

/** A stretch of a line in one colour. It starts where the one before it ends. */
interface Colour { end: number; name: string }

/** A line of one version of a file. */
interface LinePlace { side: "old" | "new"; blob: string; number: number }

interface LineComment {
  id: string; path: string; first: LinePlace; last: LinePlace;
  /** The lines as the agent is told them, such as "12-14", and their code. */
  numbers: string; quote: string[];
  /** What was saved, and what is in the comment's field while that is open. */
  text: string; typed?: string;
}

/** All that the person has written about one lane and not sent. */
interface ReviewDraft {
  comments: LineComment[];
  note: string;
  /** What was last sent, until it is known to have arrived. `revisions` is how many the lane had before. */
  sent?: { text: string; revisions: number; note: string; comments: Record<string, string> };
}
