// The hub's replies, as far as the dashboard reads them.

type Status = "waiting_approval" | "failed" | "running" | "pending" | "completed";

interface Reason { kind: string; detail: string; path?: string; output?: string }

interface Check { name: string; status: "passed" | "failed" | "skipped"; duration_ms: number }

interface Counts { input_tokens: number; output_tokens: number; cached_tokens: number }

/** The counts are missing if the agent gave a cost, and the gate counted nothing. */
interface Used extends Partial<Counts> { cost_usd?: number }

interface AttemptUsage extends Used { attempt: number; models: (Counts & { model: string })[] }

interface Budget { tokens: number; ceiling: number }

interface Waiting { waits_until: string | null; wait_cause: string; wait_reason: string }

interface Job { name: string; context: string; namespace: string; pod: string; held_by: string; followed: boolean; stopping: boolean }

/** A remote lane has a job only while it is on the cluster. */
interface Placed { remote: boolean; job: Job | null }

interface Lane extends Waiting, Placed {
  lane_id: string; status: Status; repo: string; branch: string; base_commit: string; created_at: string;
  original_brief: string; command: string[]; agent: string; owned_paths: string[]; read_only: boolean; after: string[];
  attempts_begun: number; question: string; approval_id: string; stopped: boolean; stale: boolean;
  limits_not_enforced: string[]; changed_paths: string[]; reasons: Reason[];
  summary: string; trouble: string; judged_tree: string; applied: boolean; behind: number; dismissed: boolean;
  revisable: boolean; revisions: { text: string; after_attempt: number }[];
  decisions: { id: string; decision: string }[];
  usage: (Used & { attempts: AttemptUsage[] }) | null; budget: Budget | null; asks_for_budget: boolean;
  timeline: Phase[];
  published: { port: number; url: string }[];
  verdict: { headline: { mark: Mark; badge: string; caveats: string[]; text: string }; rows: VerdictRow[] };
  history: HistoryEntry[];
  /** What a removal would delete and keep. */
  removal: string;
}

interface ToolCall { id: string; tool: string; caller: string; question: string; expires_at: string }

interface Phase { name: string; attempt: number; began: string }

interface Excerpt { lines: string; partial: string; next: number; skipped: boolean }

interface Network { hosts: Contact[]; truncated: boolean }

interface Remedy { entry: string; listed: boolean; offered: boolean; fix?: string }

interface RefusedRequest extends Remedy { method: string; path: string; reason: string; count: number }

interface Contact extends Remedy {
  host: string; port: number; verdict: "allowed" | "blocked" | "failed"; rule?: string; reason?: string;
  allowed: number; blocked: number; failed: number; bytes_sent: number; bytes_received: number;
  refused: RefusedRequest[];
}
