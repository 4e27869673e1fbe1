// Package lane defines a lane, its states and its verdict.
//
// Other packages read a Lane's fields, and change them only through its methods:
// status.go has the changes of status, attempt.go the steps of an attempt,
// approval.go the person's answers, revision.go their corrections, rebase.go the move to
// another base, job.go and jobnews.go the run in a pod, and agentsession.go, usage.go, budget.go and wait.go the agent's dealings with its API.
// The package does no I/O. Its JSON names are a stored format.
package lane

import (
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// Lane is one task for one agent, with a worktree of its own.
type Lane struct {
	// What the lane is.

	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Spec    Spec      `json:"spec"`
	// Seed is a random value of this lane's. The placeholders for its secrets,
	// its database password and its approval ids are derived from it.
	Seed string `json:"seed,omitempty"`
	// Pin is set if the lane was made from a bundle, by replay. Checkout is then an empty one of the lane's own.
	Pin *Pin `json:"pin,omitempty"`

	// Where its files are, and what they start from.

	// Checkout is the person's working copy, which the settings are read from.
	Checkout string `json:"checkout"`
	// Repository is the git directory that Checkout shares with its worktrees.
	Repository string `json:"repository"`
	// Dir holds all that containers may mount: the worktree, HOME and the git directory.
	Dir    string `json:"dir"`
	LogDir string `json:"log_dir"`
	// Base is the commit that the worktree starts from, and that the change is measured against.
	Base string `json:"base"`
	// Stacked is set once Base includes the changes of the lanes in Spec.After.
	Stacked bool `json:"stacked,omitempty"`
	// Origin is what Base was before those changes were added to it. It is "" if Base has not moved.
	Origin string `json:"origin,omitempty"`
	// Dirty says that the lane starts from the checkout as it was. AskedBase is then a commit of
	// Laneward's that holds the uncommitted changes, and its parent is what HEAD was.
	Dirty bool `json:"dirty,omitempty"`
	// Conflict is set from a rebase that left markers in the worktree, until a verdict finds none.
	Conflict *Conflict `json:"conflict,omitempty"`
	// RebasedByGit says that the person has moved the worktree to another base with git.
	RebasedByGit bool `json:"rebased_by_git,omitempty"`

	// Its status.

	Status Status `json:"status"`
	// Partial is set while the lane is being created.
	Partial bool `json:"partial,omitempty"`
	// Paused keeps the conductor from starting a pending lane.
	Paused bool `json:"paused,omitempty"`
	// Dismissed says that the person has seen how the lane ended, and wants no reminder. A change of status clears it.
	Dismissed bool `json:"dismissed,omitempty"`
	// Trouble is the error that last kept the lane from running, for the person to read.
	Trouble  string  `json:"trouble,omitempty"`
	Timeline []Phase `json:"timeline,omitempty"`
	// Job is set while a remote lane is on its cluster.
	Job *Job `json:"job,omitempty"`
	// KeptJob is an earlier Job that was not deleted, because its pod has files that could not come home.
	KeptJob *Job `json:"kept_job,omitempty"`

	// Its attempts.

	// Attempts counts the attempts that have ended and been judged.
	Attempts int `json:"attempts"`
	// Begun is the number of the latest attempt. It is Attempts+1 while that is under way or interrupted.
	Begun int `json:"begun,omitempty"`
	// Failures counts the attempts spent since the lane was last queued, a last one that passed included.
	// The limit on attempts applies to this count.
	Failures int `json:"failures,omitempty"`
	// LastFailure is why the previous attempt failed. The next one reads it in its prompt.
	LastFailure []Reason `json:"last_failure,omitempty"`
	// Judging says that the lane's next run goes straight to the judge, without running the agent.
	Judging     bool        `json:"judging,omitempty"`
	AgentResult AgentResult `json:"conduct"`
	// Verdict is nil while the lane is pending or running.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Decisions are the person's answers to its questions, oldest first.
	Decisions []Decision `json:"decisions,omitempty"`
	// Revisions are the person's corrections, oldest first.
	Revisions []Revision `json:"revisions,omitempty"`
	// RevisionsRead counts those that the latest attempt was given.
	RevisionsRead int `json:"revisions_read,omitempty"`
	// VerdictUnseen says that a revision made the lane go on at once from its last verdict.
	// The person has had no chance to see that, so the rules that were broken still count.
	VerdictUnseen bool `json:"verdict_unseen,omitempty"`
	// newVerdicts have yet to be added to the history that the store keeps.
	newVerdicts []NewVerdict

	// Its agent's use of the model's API.

	AgentSession AgentSession `json:"agent_session,omitzero"`
	Usage        Usage        `json:"usage,omitempty"`
	Budget       Budget       `json:"budget,omitzero"`
	// Wait is set while a limit of the API is in the way. It may have run out; see Waiting.
	Wait *Wait `json:"wait,omitempty"`
	// WaitsInARow counts the runs that a limit has ended since the agent last got anywhere.
	WaitsInARow int `json:"waits_in_a_row,omitempty"`

	// What it knows of the settings.

	// Declared is the lane's copy of the checks and setup, as it last read them. It is nil if they are not known.
	Declared *Declared `json:"declared,omitempty"`
	// ChangedSettings names the parts of Declared that have been edited since the
	// lane was added, or since the person last gave --accept settings.
	ChangedSettings []string `json:"changed_settings,omitempty"`
	// PolicyBase is the number of the last PolicyChange before the lane was created. Only later ones apply to it.
	PolicyBase int64 `json:"policy_base,omitempty"`

	// What has been prepared for its containers.

	// Masked counts the values in its .env files that were replaced with placeholders.
	Masked int `json:"masked,omitempty"`
	// SetUp is a hash of the setup commands and the image that last succeeded in the worktree.
	// Setup runs again if it differs from the current one.
	SetUp string `json:"set_up,omitempty"`
	// MayMendSetup says that setup has not passed since a rebase, or since the lane moved to or from a pod.
	// If it fails, the cause may well be the lane's change, so the agent runs all the same.
	MayMendSetup bool `json:"may_mend_setup,omitempty"`
	// Installs names the layers, one for each install step, that lie beneath the lane's worktree and HOME.
	Installs []string `json:"installs,omitempty"`
	// Snapshot names the shared directory of downloads that is overlaid with the lane's HOME.
	Snapshot string `json:"snapshot,omitempty"`
	// DatabaseShape is the scheme and options of the project's DATABASE_URL. It is
	// empty if that is neither PostgreSQL's nor MySQL's. Only with the first has the lane a PostgreSQL.
	DatabaseShape string `json:"database_shape,omitempty"`
	// Migrated is set once the migration has succeeded on the lane's own database.
	Migrated bool `json:"migrated,omitempty"`
	// Unenforced names the limits that the host could not enforce in the last attempt.
	Unenforced []string `json:"unenforced,omitempty"`
	// Published lists the host ports that lead into the lane's running container.
	Published []Published `json:"published,omitempty"`

	// What recovery needs after a kill or a power cut.

	// Recovered says that the process which ran the lane has died, and may have
	// left containers. It is cleared once the lane's next run has removed them.
	Recovered bool `json:"recovered,omitempty"`
	// Rebasing says that Base has moved, and that the files may not all have followed yet.
	Rebasing bool `json:"rebasing,omitempty"`
	// GuardFrom is the offset in the guard log at which this attempt's refused git calls start.
	// It is nil once they are in AgentResult. Until then, the next command can read them from the log.
	GuardFrom *int64 `json:"guard_from,omitempty"`
	// Boot is the host's boot id from when the lane's files were last written or found whole.
	Boot string `json:"boot,omitempty"`
	// Unflushed is the time since which the worktree may hold writes that a power cut would undo.
	// A container that ends quickly is not followed by a flush, so a value here does not mean that there was a cut.
	Unflushed time.Time `json:"unflushed,omitzero"`
	// LostAttempts counts the times that a power cut has undone an attempt.
	LostAttempts int `json:"lost_attempts,omitempty"`
}

// Published is a port in the lane, and the URL at which the person reaches it from the host.
type Published struct {
	Port uint16 `json:"port"`
	URL  string `json:"url"`
}

// Branch is the git branch of the lane's worktree.
func (l *Lane) Branch() string { return BranchOf(l.ID) }

// BranchOf is the git branch of the lane with that id.
func BranchOf(id string) string { return "lane/" + id }

// CheckID returns an error unless id is safe as a file name and valid in a branch name.
func CheckID(id string) error {
	var why string
	switch {
	case id == "" || len(id) > 64:
		why = "must be 1 to 64 characters long"
	case strings.ContainsFunc(id, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("._-", r) }):
		why = "may hold only letters, digits, '.', '_' and '-'"
	case !alphanumeric(rune(id[0])):
		why = "must start with a letter or digit"
	case strings.Contains(id, "..") || strings.HasSuffix(id, ".") || strings.HasSuffix(id, ".lock"):
		why = "does not make a valid branch name"
	default:
		return nil
	}
	return fault.Input("lane id %.80q %s", id, why).Hint("use a name such as fix-login")
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
