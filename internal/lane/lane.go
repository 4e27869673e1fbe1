// Package lane defines a lane, its states, its owned paths and its verdict.
//
// Other packages read a Lane's fields, and change them only through its methods:
// status.go has the changes of status, attempt.go the steps of an attempt, and
// approval.go the person's answers. The package does no I/O. Its JSON names are
// a stored format.
package lane

import (
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// Lane is one task for one agent.
type Lane struct {
	ID string `json:"id"`
	// Checkout is the person's working copy, which policy is read from.
	Checkout string `json:"checkout"`
	// Repository is the git directory that Checkout shares with its worktrees.
	Repository string `json:"repository"`
	Base       string `json:"base"`
	// Stacked is set once the lanes that it comes after are taken in. If they
	// changed anything, Base holds their changes and Origin is the base that was asked for.
	Stacked bool   `json:"stacked,omitempty"`
	Origin  string `json:"origin,omitempty"`
	// Dir holds all that containers may mount: the worktree, HOME, the git directory.
	Dir     string    `json:"dir"`
	LogDir  string    `json:"log_dir"`
	Created time.Time `json:"created"`

	// Partial is set while the lane is being created.
	Partial bool `json:"partial,omitempty"`
	// Masked counts the values that its .env files hide.
	Masked int `json:"masked,omitempty"`
	// Seed is random, and makes the placeholders of its secrets.
	Seed string `json:"seed,omitempty"`
	// PolicyBase is the version of the policy when the lane was created.
	PolicyBase int64 `json:"policy_base,omitempty"`

	// Pin is set for a lane that was made from a bundle. Its Checkout is its own, and empty.
	Pin *Pin `json:"pin,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
	// Attempts counts those that came to a verdict; Begun, also one that has not.
	Attempts int `json:"attempts"`
	Begun    int `json:"begun,omitempty"`
	// LostAttempts counts the times that a power cut has undone an attempt.
	LostAttempts int `json:"lost_attempts,omitempty"`
	// Failures counts failed attempts since the lane was last queued; the next is told LastFailure.
	Failures    int        `json:"failures,omitempty"`
	LastFailure []Reason   `json:"last_failure,omitempty"`
	Decisions   []Decision `json:"decisions,omitempty"`
	Timeline    []Phase    `json:"timeline,omitempty"`
	// Judging says that the agent is done and only the verdict is missing.
	Judging bool `json:"judging,omitempty"`
	// Paused keeps the conductor from starting a pending lane; Trouble is why it last could not.
	Paused  bool   `json:"paused,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	// Recovered is set from the death of a supervisor until the lane has next run.
	Recovered bool `json:"recovered,omitempty"`

	// Boot names the boot of the host in which the lane's files were last written or found whole.
	Boot string `json:"boot,omitempty"`
	// Unflushed is the time since which the worktree may hold writes that a power cut would undo.
	// It stays set after a quick container, so it is no sign that there was a cut.
	Unflushed time.Time `json:"unflushed,omitzero"`

	// Declared is what the settings had for a verdict when the lane last read them. It is nil if that is not known.
	Declared *Declared `json:"declared,omitempty"`
	// ChangedSettings names what of that has been edited since the lane was added, or the person last accepted the settings.
	ChangedSettings []string `json:"changed_settings,omitempty"`
	// GuardFrom is where the agent's refusals start in the guard log. It is set
	// until they are in AgentResult, so that they outlast a supervisor that is killed.
	GuardFrom *int64 `json:"guard_from,omitempty"`

	// SetUp identifies the setup commands and image that last succeeded in the worktree.
	SetUp string `json:"set_up,omitempty"`
	// Snapshot names the downloads that lie beneath the lane's HOME.
	Snapshot string `json:"snapshot,omitempty"`
	// DatabaseShape is the scheme and options of the project's DATABASE_URL. It
	// is empty if that is not PostgreSQL's, and then the lane has no database.
	DatabaseShape string `json:"database_shape,omitempty"`
	// Migrated is set once the migration has succeeded on the lane's own database.
	Migrated bool `json:"migrated,omitempty"`
	// Unenforced names the limits that the host could not enforce in the last attempt.
	Unenforced []string `json:"unenforced,omitempty"`
	// Published lists the host ports that lead into the lane now.
	Published []Published `json:"published,omitempty"`

	AgentResult AgentResult `json:"conduct"`
	Verdict     *Verdict    `json:"verdict,omitempty"`

	newVerdicts []NewVerdict
}

// Published is a port of the lane, and where the person reaches it.
type Published struct {
	Port uint16 `json:"port"`
	URL  string `json:"url"`
}

// Branch is the git branch of the lane's worktree.
func (l *Lane) Branch() string { return BranchOf(l.ID) }

// BranchOf is the git branch of the lane with that id.
func BranchOf(id string) string { return "lane/" + id }

// CheckID accepts the ids that are safe as a file name and valid in a branch name.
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
