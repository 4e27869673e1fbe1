// The hub's replies, as far as the dashboard reads them.

type Status = "waiting_approval" | "failed" | "running" | "pending" | "completed";

type OnBase = "passed" | "failed";

interface Reason { kind: string; detail: string; output?: string; on_base?: OnBase; fix?: string }

interface Lane {
  lane_id: string; status: Status; repo: string; branch: string; base_commit: string; created_at: string;
  original_brief: string; command: string[]; agent: string; owned_paths: string[]; read_only: boolean; after: string[];
  attempts_begun: number; question: string; approval_id: string; held_by: string; stopped: boolean; stale: boolean;
  limits_not_enforced: string[]; changed_paths: string[]; lines_added: number; lines_deleted: number; duration_ms: number;
  nothing_checked: boolean; ignored_paths: string[]; changed_settings: string[]; empty_submodules: string[]; changed_tests: string[]; accepted: string[];
  base_tests: OnBase | ""; base_test_reasons: Reason[]; reasons: Reason[];
  checks: { name: string; status: "passed" | "failed" | "skipped"; exit_code: number | null; duration_ms: number; on_base?: OnBase }[];
  git_refusals: { argv: string[]; read_intent: boolean }[];
  decisions: { id: string; question: string; approved: boolean; decision: string; resolved_by: string; resolved_at: string }[];
  timeline: Phase[];
  published: { port: number; url: string }[];
}

interface ToolCall { id: string; tool: string; caller: string; question: string; expires_at: string }

interface Phase { name: string; attempt: number; began: string }

interface Excerpt { lines: string; partial: string; next: number; skipped: boolean }

interface Patch { patch: string; truncated: boolean; files: number; lines_added: number; lines_deleted: number }

interface Network { hosts: Contact[]; truncated: boolean }

interface Remedy { entry: string; listed: boolean; offered: boolean; fix?: string }

interface RefusedRequest extends Remedy { method: string; path: string; reason: string; count: number }

interface Contact extends Remedy {
  host: string; port: number; verdict: "allowed" | "blocked" | "failed"; rule?: string; reason?: string;
  allowed: number; blocked: number; failed: number; bytes_sent: number; bytes_received: number;
  refused: RefusedRequest[];
}
