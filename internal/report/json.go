package report

import (
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/advice"
	"github.com/laneward/laneward/internal/tools"
)

// Lane is the report on one lane, as `laneward show --json` prints it.
type Lane struct {
	ID         string      `json:"lane_id"`
	Status     lane.Status `json:"status"`
	Branch     string      `json:"branch"`
	Base       string      `json:"base_commit"`
	Checkout   string      `json:"repo"`
	Worktree   string      `json:"worktree_path"`
	LogDir     string      `json:"log_dir"`
	Created    time.Time   `json:"created_at"`
	Command    []string    `json:"command"`
	Agent      string      `json:"agent"`
	Owned      []string    `json:"owned_paths"`
	ReadOnly   bool        `json:"read_only"`
	Attempts   int         `json:"attempt_count"`
	ExitCode   *int        `json:"exit_code"`
	Question   string      `json:"question"`
	ApprovalID string      `json:"approval_id"`
	After      []string    `json:"after"`
	// HeldBy says why a pending lane has not started. Reader.Of sets it only for one that waits for the API.
	HeldBy string `json:"held_by"`
	// Trouble is the error or the conflict that last kept the lane from running, or "".
	Trouble string `json:"trouble"`
	// Revisable says that the lane has an agent that `revise` can send a correction to.
	Revisable bool `json:"revisable"`
	// Summary is the agent's last message.
	Summary string `json:"summary"`
	// Applied says that the lane's change is in the checkout's files or in its history.
	Applied bool `json:"applied"`
	// Behind counts the commits that the checkout's HEAD has beyond the base.
	Behind int `json:"behind"`
	// Stopped says that the conductor will not start the lane until the person retries it.
	Stopped bool `json:"stopped"`
	// Dismissed says that the person has taken the lane off the dashboard's list of what needs them.
	Dismissed bool `json:"dismissed"`
	// Dirty says that the base holds what was uncommitted in the checkout when the lane was added.
	Dirty      bool     `json:"dirty"`
	Unenforced []string `json:"limits_not_enforced"`
	Tree       string   `json:"judged_tree"`
	// Stale says that the worktree has changed since the verdict.
	Stale      bool     `json:"stale"`
	DurationMS int64    `json:"duration_ms"`
	Changed    []string `json:"changed_paths"`
	Unjudged   []string `json:"unjudged_paths"`
	// Files counts the changed files. A renamed one counts once, though Changed has both of its paths.
	Files        int      `json:"files_changed"`
	Added        int      `json:"lines_added"`
	Deleted      int      `json:"lines_deleted"`
	BlockedHosts []string `json:"blocked_hosts"`

	// NothingChecked says that the verdict was reached with no check declared.
	NothingChecked bool     `json:"nothing_checked"`
	Ignored        []string `json:"ignored_paths"`
	ChangedTests   []string `json:"changed_tests"`
	// EmptySubmodules lists the submodules whose files neither the agent nor the checks had.
	EmptySubmodules []string `json:"empty_submodules"`
	// BaseTests is the result of running the checks again with ChangedTests put back as
	// the base has them. It is "" if there was no such run.
	BaseTests lane.CheckStatus `json:"base_tests"`
	// BaseTestReasons say why that run failed.
	BaseTestReasons []lane.Reason `json:"base_test_reasons"`
	// ChangedSettings names the checks and setup commands that have been edited since the lane was added.
	ChangedSettings []string `json:"changed_settings"`
	// Accepted has the values of --accept that bear on the verdict.
	Accepted []string `json:"accepted"`

	// Usage is nil until the gate has counted a call, or the agent has given a cost.
	Usage *Usage `json:"usage"`
	// Budget is nil if the lane has none.
	Budget *Budget `json:"budget"`
	// AsksForBudget says that Question is Laneward's, and asks for more tokens.
	AsksForBudget bool `json:"asks_for_budget"`
	Waiting
	// Retrying says why the API turns away the calls of a running agent, which is trying again by itself. Otherwise it is "".
	Retrying string `json:"retrying"`
	// Resumed says that the agent last ran in the session of an earlier run.
	Resumed bool `json:"resumed"`

	// Remote says that the lane runs on the person's cluster. Job is nil except while it is there.
	Remote bool `json:"remote"`
	Job    *Job `json:"job"`

	// Database is nil until the lane's database has started for the first time.
	Database *Database `json:"database"`
	// Services lists those of its other services that have been started.
	Services []Service `json:"services"`

	Reasons   []lane.Reason    `json:"reasons"`
	Checks    []lane.Check     `json:"checks"`
	Refusals  []lane.Refusal   `json:"git_refusals"`
	Blocked   []lane.Blocked   `json:"blocked"`
	Decisions []lane.Decision  `json:"decisions"`
	Revisions []lane.Revision  `json:"revisions"`
	Timeline  []lane.Phase     `json:"timeline"`
	Published []lane.Published `json:"published"`
}

// WithBrief is a Lane with two more fields, which `show --json` leaves out.
type WithBrief struct {
	*Lane
	Brief string `json:"original_brief"`
	// Begun counts the attempts. Unlike Lane.Attempts, it includes one that has no verdict yet.
	Begun int `json:"attempts_begun"`
}

// Database is the report on a lane's database.
type Database struct {
	Name    string `json:"name"`
	Running bool   `json:"running"`
	// StartedBy is "quadlet" or "api".
	StartedBy string `json:"started_by"`
}

// Baseline is the result of running setup and the checks on a commit. Its JSON names match those of Lane.
type Baseline struct {
	// Status is passed or failed.
	Status         lane.CheckStatus `json:"status"`
	Base           string           `json:"base_commit"`
	Checkout       string           `json:"repo"`
	DurationMS     int64            `json:"duration_ms"`
	NothingChecked bool             `json:"nothing_checked"`
	Reasons        []lane.Reason    `json:"reasons"`
	Checks         []lane.Check     `json:"checks"`
	Blocked        []lane.Blocked   `json:"blocked"`
	// InstallAdvice says which setup commands could be install steps.
	InstallAdvice []advice.Move `json:"install_advice"`
	// Log is the file that has all the output, until the repository's next baseline.
	Log string `json:"log"`
}

// Decision is a person's answer to a question, and what came of it.
type Decision struct {
	ID       string    `json:"id"`
	Question string    `json:"question"`
	Approved bool      `json:"approved"`
	Answer   string    `json:"decision"`
	By       string    `json:"resolved_by"`
	At       time.Time `json:"resolved_at"`
	// TestEdits is the digest of the lane's edits to tests, if the question was about those.
	TestEdits string `json:"test_edits,omitempty"`
	// Budget says that the question was whether the lane may spend more tokens.
	Budget bool `json:"budget,omitempty"`
	// Status is the lane's after the answer, if the question was a lane's.
	Status lane.Status `json:"status,omitempty"`
	// Result is what the tool returned, if the answer approved a tool call.
	Result *tools.Result `json:"result,omitempty"`
}

// OfDecision reports on an answer. The caller sets Status or Result.
func OfDecision(d lane.Decision) *Decision {
	return &Decision{ID: d.ID, Question: d.Question, Approved: d.Approved, Answer: d.Answer, By: d.By, At: d.At, TestEdits: d.TestEdits, Budget: d.Budget}
}
