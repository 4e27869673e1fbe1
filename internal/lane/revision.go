package lane

import "time"

// Revision is a correction that the person has sent to a lane's agent.
type Revision struct {
	Text string `json:"text"`
	// By says who sent it and through what, as in "cli:root".
	By string    `json:"by"`
	At time.Time `json:"at"`
	// After is the number of the latest attempt that had begun when it was sent, or 0.
	After int `json:"after_attempt"`
}
