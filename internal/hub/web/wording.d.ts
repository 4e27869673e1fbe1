// What a lane's own page reads of GET /lanes/ID. Package wording, in Go, describes these.

type Mark = "good" | "bad" | "caution" | "note";

interface VerdictRow {
  mark: Mark; label: string; text: string; output?: string; paths?: string[]; command?: string; entry?: string; urgent?: boolean;
  accepts?: { owned_paths?: string[]; accept?: string[] };
  action?: "accept" | "allow" | "answer" | "apply" | "check" | "rebase" | "revise" | "diff" | "logs" | "network" | "usage" | "wait";
}

interface HistoryEntry {
  kind: "verdict" | "revision" | "answer"; attempt: number; mark: Mark; title: string; text: string; rows: VerdictRow[];
  outcome?: "passed" | "failed" | "asked" | "over_budget" | "unread"; resumed?: boolean; by?: string; at?: string;
}
