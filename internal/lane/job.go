package lane

import (
	"fmt"
	"slices"
	"time"
)

// Job is the Kubernetes Job in which a remote lane runs. While a lane has one it is running,
// even if no process of the person's follows it.
type Job struct {
	// The cluster is recorded so that a change of settings cannot hide the Job.
	Name      string `json:"name"`
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
	// MaxAttempts is how many attempts the lane gets in it.
	MaxAttempts int `json:"max_attempts"`
	// Pod is the only pod that may be given the lane. It is "" until one runs.
	Pod string `json:"pod,omitempty"`
	// HeldBy says why the lane is not getting on, or why there is no news of it. It is usually "".
	HeldBy string `json:"held_by,omitempty"`
	// Stopping says that the person has stopped the lane, which the pod may not know yet.
	Stopping bool `json:"stopping,omitempty"`

	Sent Sent `json:"sent,omitzero"`
	// Tree is the git tree that the worktree was sent with, or was last brought to.
	Tree string `json:"tree,omitempty"`
	// TreeBytes counts what has been received of the pod's trees.
	TreeBytes int64 `json:"tree_bytes,omitempty"`
	// Verdicts counts the pod's verdicts that are in the lane's history.
	Verdicts int `json:"verdicts,omitempty"`
	// End is set once all that the pod has to give is at home.
	End *JobEnd `json:"end,omitempty"`
}

// Sent is what held when a lane was given to its pod. The pod's news is read in its light.
type Sent struct {
	// Begun is the lane's Begun.
	Begun int `json:"begun,omitempty"`
	// LogSizes has the size of each of the lane's logs, by name. The pod's go on from there.
	LogSizes map[string]int64 `json:"log_sizes,omitempty"`
	// RunConfig is for the verdicts, and Account for a Wait.
	RunConfig *RunConfig `json:"terms,omitempty"`
	Account   string     `json:"account,omitempty"`
	// Delay is how long it took to get the lane there, which the first verdict's duration includes.
	Delay time.Duration `json:"delay_ns,omitempty"`
}

// The names in Sent.LogSizes of the logs that belong to no attempt. The others are named by their attempt's number.
const (
	NetLog   = "net"
	GuardLog = "guard"
)

// JobEnd is how a lane's run in a pod has ended. Without a Verdict, the lane is to be pending again.
type JobEnd struct {
	Verdict *Verdict `json:"verdict,omitempty"`
	// Interrupted says that the pod was told to end.
	Interrupted bool `json:"interrupted,omitempty"`
	// Trouble is the error that ended the run, if any. NeedsPerson says that waiting does not mend it.
	Trouble     string `json:"trouble,omitempty"`
	NeedsPerson bool   `json:"needs_person,omitempty"`
	// WorkStays says that the pod could make no tree of its worktree, so the latest edits are only there.
	WorkStays bool `json:"work_stays,omitempty"`
}

// IsRemote reports whether the lane is to run on the person's cluster.
func (s Spec) IsRemote() bool { return s.Remote != nil && *s.Remote }

// BeginJob records the Job of a running lane. Save the lane before the Job is created, so that none is ever lost sight of.
func (l *Lane) BeginJob(name, context, namespace string, maxAttempts int) {
	l.Job = &Job{Name: name, Context: context, Namespace: namespace, MaxAttempts: maxAttempts}
}

// SetHeldBy records why the lane's Job is not getting on, or "" if it is.
func (l *Lane) SetHeldBy(why string) { l.Job.HeldBy = why }

// StopJob records that the lane's Job is to be stopped.
func (l *Lane) StopJob() { l.Job.Stopping = true }

// SendTo records the pod that the lane is about to be given to, with its worktree at tree.
func (l *Lane) SendTo(pod, tree string, sent Sent) {
	l.Job.Pod, l.Job.Tree, l.Job.Sent = pod, tree, sent
}

// TakeTree records that the worktree has been brought to a tree of the pod's.
func (l *Lane) TakeTree(tree string) { l.Job.Tree = tree }

// CountTreeBytes records that more of the pod's trees has been received.
func (l *Lane) CountTreeBytes(more int64) { l.Job.TreeBytes += more }

// maxAttemptsInAPod bounds what a pod can claim, since each attempt has files and rows at home.
const maxAttemptsInAPod = 1000

// CheckAttempt refuses the number of an attempt that the lane's pod cannot have come to.
func (l *Lane) CheckAttempt(number int) error {
	if first := l.Job.Sent.Begun; number < first || number > first+maxAttemptsInAPod {
		return fmt.Errorf("lane %s cannot be at attempt %d", l.ID, number)
	}
	return nil
}

// TakeResult records how one of the pod's attempts has ended, without counting it. The store keeps an
// attempt's result up to date only until it counts, so save the lane before you call TakeProgress.
func (l *Lane) TakeResult(attempt int, result AgentResult) {
	l.Begun, l.AgentResult = attempt, result
	l.Attempts = min(l.Attempts, max(attempt-1, 0))
}

// TakeVerdict adds to the lane's history a verdict on its latest attempt, after which the pod went on.
func (l *Lane) TakeVerdict(v *Verdict) error {
	if l.Job.Verdicts >= maxAttemptsInAPod {
		return fmt.Errorf("lane %s cannot have so many verdicts", l.ID)
	}
	l.keepVerdict(v)
	l.Job.Verdicts++
	return nil
}

// TakeProgress copies from the pod's record of the lane what its attempts have changed. It
// takes nothing that says what the lane may do, where its files are, or what its status is.
// hasItsWork says that the worktree holds all that the agent had done by then.
func (l *Lane) TakeProgress(inPod *Lane, hasItsWork bool) {
	l.Begun = inPod.Begun
	l.Attempts = min(max(inPod.Attempts, 0), inPod.Begun)
	l.Failures, l.LastFailure = inPod.Failures, inPod.LastFailure
	l.Judging, l.AgentResult = inPod.Judging && hasItsWork, inPod.AgentResult
	l.RevisionsRead = min(max(inPod.RevisionsRead, 0), len(l.Revisions))
	l.VerdictUnseen, l.MayMendSetup = inPod.VerdictUnseen, inPod.MayMendSetup
	l.AgentSession, l.Usage, l.Budget.Tokens = inPod.AgentSession, inPod.Usage, inPod.Budget.Tokens
	l.Wait, l.WaitsInARow = inPod.Wait, max(inPod.WaitsInARow, 0)
	if l.Wait != nil {
		l.Wait.Account = l.Job.Sent.Account
	}
	// The pod's own limits bound these two, although Podman inside it cannot.
	l.Unenforced = slices.DeleteFunc(slices.Clone(inPod.Unenforced), func(limit string) bool { return limit == "memory" || limit == "cpus" })
	l.GuardFrom = nil
	if inPod.GuardFrom != nil { // so that losing the pod does not excuse a refused git call
		l.GuardFrom = new(l.Job.Sent.LogSizes[GuardLog] + max(*inPod.GuardFrom, 0))
	}

	phases := inPod.Timeline[max(0, len(inPod.Timeline)-maxPhases):]
	if inPod.Phase() == string(inPod.Status) && len(phases) > 0 {
		phases = phases[:len(phases)-1] // its status here is yet to be decided
	}
	l.Timeline = slices.Clone(phases)
}

// CollectJob records how the run in the pod has ended, once all its results are at home.
func (l *Lane) CollectJob(end JobEnd) { l.Job.End = &end }

// EndJob records that the lane has no Job any more. The lane is still running.
func (l *Lane) EndJob() {
	if l.Job.Pod != "" && l.Job.End == nil {
		// The agent's session was lost with the pod. An older copy would not know what the record says it was told.
		l.AgentSession = AgentSession{}
	}
	l.Job = nil
}

// InPod returns the record that a pod starts from: a pending, local lane for which nothing has been prepared.
// It names none of the person's directories, and the pod fills in its own.
func (l *Lane) InPod(maxAttempts int) *Lane {
	copied := *l
	copied.Checkout, copied.Repository, copied.Dir, copied.LogDir = "", "", "", ""
	copied.Status, copied.Job, copied.PolicyBase = Pending, nil, 0
	copied.Spec.Remote, copied.Spec.After, copied.Spec.Attempts = nil, nil, maxAttempts
	copied.Spec.Image, copied.Spec.Mounts = "", nil // the settings that go with it name its image
	copied.SetUp, copied.Installs, copied.Snapshot, copied.Migrated = "", nil, "", false
	copied.Recovered, copied.GuardFrom, copied.Boot, copied.Unflushed = false, nil, "", time.Time{}
	return &copied
}

// SetDirs records where a lane that InPod has made keeps its files.
func (l *Lane) SetDirs(dir, logDir string) { l.Dir, l.LogDir = dir, logDir }
