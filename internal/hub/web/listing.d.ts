// The hub's replies for the list of lanes, the form for a new one, and an integration.

type Need = Status | "troubled" | "quota" | "applied" | "dismissed" | "older";

interface Section { name: Need; total: number; lanes: Card[] }

interface Card extends Waiting, Placed {
  lane_id: string; status: Status; repo: string; title: string; note: string; since: string;
  approval_id: string; lines_added: number; lines_deleted: number; nothing_checked: boolean; changed_files: number;
  trouble: string; judged_tree: string; stopped: boolean; dismissed: boolean; applied: boolean; behind: number;
  tokens?: number; budget: Budget | null; asks_for_budget: boolean;
}

interface Glance { lane_id: string; judged_tree: string; stale: boolean; applied: boolean; behind: number }

interface Choices { repos: string[]; agents: string[]; has_default_agent: boolean; has_cluster: boolean }

interface Integration { done: boolean; stopped: boolean; progress: string[]; error: string; result: Integrated | null }

interface Integrated {
  status: "passed" | "failed"; base_commit: string; repo: string; lanes: string[]; passing: string[]; clashes: Clash[];
  checks: Check[]; check_runs: number; nothing_checked: boolean; applied: boolean; flaky: { detail: string; reasons: Reason[] }[];
  in_checkout: string[]; skipped: { lane_id: string; why: string }[]; base_fails: boolean; reasons: Reason[];
  blocked: { host: string }[]; problem: string; checkout_differs: string[]; log: string; withheld: { flag: string; lanes: string[] }[];
}

interface Clash {
  lane_id: string; with: string[]; exact: boolean; confirmed: boolean; held: boolean; dirty: boolean; withheld: string[]; to_tell_which: string[];
  detail: string; fix: string; conflicts: string[]; reasons: Reason[];
}
