package tools

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/plain"
)

// ApprovalTimeout is how long a call waits for a person's approval.
const ApprovalTimeout = 10 * time.Minute

// maxQuestionBytes is small enough for a person to see a whole call in one chat
// message.
const maxQuestionBytes = 3000

// Approval is a tool call that waits for a person to approve or reject it.
type Approval struct {
	ID        string    `json:"id"`
	Tool      string    `json:"tool"`
	Arguments Arguments `json:"arguments"`
	// Caller describes who made the call, and through which interface.
	Caller string `json:"caller"`
	// Lane and Checkout say whose settings the call runs with. Either may be empty.
	Lane     string    `json:"lane_id"`
	Checkout string    `json:"repo"`
	Created  time.Time `json:"created_at"`
	Expires  time.Time `json:"expires_at"`
}

// NewApproval returns an approval with a random id, which expires ApprovalTimeout after
// now.
func NewApproval(tool string, args Arguments, now time.Time) Approval {
	var id [5]byte
	_, _ = rand.Read(id[:]) // it never fails
	return Approval{ID: fmt.Sprintf("tool:%x", id), Tool: tool, Arguments: args, Created: now, Expires: now.Add(ApprovalTimeout)}
}

// approvalID requires ten digits, because the approval of a lane named "tool" has the
// same prefix and eight.
var approvalID = lazyregexp.New(`^tool:[0-9a-f]{10}$`)

// IsApprovalID reports whether id belongs to a tool call's approval, and not to that
// of a lane or a lane's question.
func IsApprovalID(id string) bool { return approvalID.MatchString(id) }

// Question is the call with its exact arguments, as one line that is safe to print.
func (a Approval) Question() string {
	if len(a.Arguments) == 0 {
		return a.Tool
	}
	return a.Tool + " " + plain.JSON(job.ReadableJSON(a.Arguments, ""))
}
