package tools

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/plain"
)

// ApprovalLife is how long a call waits for a person.
const ApprovalLife = 10 * time.Minute

// maxQuestion lets a person see a whole call in one chat message.
const maxQuestion = 3000

// Approval is a call that waits for a person.
type Approval struct {
	ID        string    `json:"id"`
	Tool      string    `json:"tool"`
	Arguments Arguments `json:"arguments"`
	// Caller says who called, and through what.
	Caller string `json:"caller"`
	// Lane and Checkout say whose settings the call runs with. Either may be empty.
	Lane     string    `json:"lane_id"`
	Checkout string    `json:"repo"`
	Created  time.Time `json:"created_at"`
	Expires  time.Time `json:"expires_at"`
}

// NewApproval returns an approval that begins now.
func NewApproval(tool string, args Arguments, now time.Time) Approval {
	var id [5]byte
	_, _ = rand.Read(id[:]) // it never fails
	return Approval{ID: fmt.Sprintf("tool:%x", id), Tool: tool, Arguments: args, Created: now, Expires: now.Add(ApprovalLife)}
}

// The approval of a lane named "tool" has eight digits.
var approvalID = regexp.MustCompile(`^tool:[0-9a-f]{10}$`)

// IsApprovalID tells the id of a tool's approval from that of a lane or its question.
func IsApprovalID(id string) bool { return approvalID.MatchString(id) }

// Question is the call with its exact arguments, as one line that is safe to print.
func (a Approval) Question() string {
	if len(a.Arguments) == 0 {
		return a.Tool
	}
	return a.Tool + " " + plain.Line(encode(a.Arguments, ""))
}

// encode returns JSON that is meant for reading. The value must be plain data.
func encode(value any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
