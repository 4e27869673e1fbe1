// Package wire is what a remote lane's pod and its home say to each other. Home calls a
// Client, and package pod answers. They speak HTTP/2 over one stream of `kubectl exec`.
//
// Home asks and the pod answers, so home needs no open port. Every request can be repeated,
// and the pod remembers nothing of what home has seen. So any process may take over at any time.
package wire

import (
	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/sandbox/image"
)

// The routes of a pod.
const (
	// PutWorktree takes what Worktree.Send writes, and PutHome an archive of homepack. Both are gzipped, and come before Start.
	PutWorktree = "PUT /worktree"
	PutHome     = "PUT /home"
	// Start takes a Task, and runs it. A pod runs only the first that it is given.
	Start = "POST /start"
	// Order takes Orders.
	Order = "POST /orders"
	// AskNews takes a Seen. It answers with News once there is any, or after a while.
	AskNews = "POST /news"
	// AskTree takes a TreeRequest, and answers with what Worktree.SendTree writes. AskHome answers with the lane's HOME.
	AskTree = "POST /tree"
	AskHome = "POST /home"
	// Dismiss ends the pod.
	Dismiss = "POST /dismiss"
	// Probe takes a Machine, and starts a sandbox on its images.
	Probe = "POST /probe"
)

// Machine is what a pod needs before it can start any sandbox.
type Machine struct {
	// Version is that of the Laneward at home. The pod refuses another than its own.
	Version string
	Images  *image.Pushed
	// Roots are the certificates that the person's machine trusts, as PEM.
	Roots []byte
}

// Task is a lane to run. It holds real secrets, which the pod keeps in memory.
type Task struct {
	Machine Machine
	Lane    *lane.Lane
	Sent    *plan.Sent
	// ConfigFiles are the person's presets and saved tools, by their path in the config directory.
	ConfigFiles map[string][]byte
	Orders      Orders
}

// Orders are what the person has said to a lane since it was added.
type Orders struct {
	// Policy is nil if there is nothing new to say of it.
	Policy *allowlist.Snapshot `json:",omitempty"`
	// Revisions are all that the lane has had.
	Revisions []lane.Revision `json:",omitempty"`
	Stop      bool            `json:",omitempty"`
}

// Seen says what home has of a pod's news.
type Seen struct {
	// Digest is that of the last News, or "".
	Digest string
	// Logs has the bytes received of each log, by its name in logs.Mirror.
	Logs               map[string]int64
	Verdicts, Messages int
}

// News is what has happened in a pod beyond a Seen. At home, none of it is trusted.
type News struct {
	// Lane is the pod's record of it. It is nil until the pod has been given a Task.
	Lane *lane.Lane
	// Tree holds the work in the worktree, and is no older than Lane. It is "" if that could not be read.
	Tree string
	// IsPart says that the change is too large for a tree, so that Tree holds only what fits.
	IsPart bool
	// Digest changes whenever Lane or Tree does.
	Digest string
	// Verdicts are those after which the pod went on, oldest first.
	Verdicts []Judged
	Logs     []LogChunk
	Messages []Message
	// End is set once the run is over, and there is no more news to come.
	End *End
}

// HasAllWork reports whether Tree holds the whole change.
func (n *News) HasAllWork() bool { return n.Tree != "" && !n.IsPart }

// Judged is an attempt with its verdict.
type Judged struct {
	Attempt int
	Result  lane.AgentResult
	Verdict lane.Verdict
}

// LogChunk is what follows in a log after the bytes that home has seen.
type LogChunk struct {
	Name string
	Data []byte
}

// Message is a step or a warning of the pod's supervisor.
type Message struct {
	Text      string
	IsWarning bool
}

// End is how a run has ended. If the Lane has no verdict and no wait, one of these fields says why.
type End struct {
	// Interrupted says that the pod was told to end, by home or by the cluster.
	Interrupted bool
	Trouble     string
	NeedsPerson bool
	// Ignored is what Worktree.TreeOfIgnored returns.
	Ignored string
}

// TreeRequest asks for the objects of Tree. Home has those of the base and of Since.
type TreeRequest struct{ Tree, Since string }
