package lane

import "time"

// Job is the Kubernetes Job in which a remote lane runs. While a lane has one it is running,
// even if no process of the person's follows it.
type Job struct {
	// The cluster is recorded so that a change of settings cannot hide the Job.
	Name      string `json:"name"`
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
	// MaxAttempts is how many attempts the lane gets in it.
	MaxAttempts int `json:"max_attempts"`
	// Deadline is when the cluster ends it.
	Deadline time.Time `json:"deadline,omitzero"`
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
	// WorkStays says why some of the agent's work is only in the pod. It is usually "".
	WorkStays string `json:"work_stays,omitempty"`
}

// IsRemote reports whether the lane is to run on the person's cluster.
func (s Spec) IsRemote() bool { return s.Remote != nil && *s.Remote }

// BeginJob records the Job of a running lane. Save the lane before the Job is created, so that none is ever lost sight of.
func (l *Lane) BeginJob(job Job) { l.Job = &job }

// SetHeldBy records why the lane's Job is not getting on, or "" if it is.
func (l *Lane) SetHeldBy(why string) { l.Job.HeldBy = why }

// StopJob records that the lane's Job is to be stopped.
func (l *Lane) StopJob() { l.Job.Stopping = true }

// SendTo records the pod that the lane is about to be given to, with its worktree at tree.
func (l *Lane) SendTo(pod, tree string, sent Sent) {
	l.Job.Pod, l.Job.Tree, l.Job.Sent = pod, tree, sent
}

// DoubtTree records that the pod's trees may not have reached the disk, so that the next one is fetched whole.
func (l *Lane) DoubtTree() { l.Job.Tree = "" }

// EndJob records that the lane has no Job any more. The lane is still running.
func (l *Lane) EndJob() {
	switch job := l.Job; {
	case job.Pod != "" && job.End == nil:
		// The agent's session was lost with the pod. An older copy would not know what the record says it was told.
		l.AgentSession = AgentSession{}
	case job.End != nil && job.End.WorkStays != "":
		l.KeptJob = &Job{Name: job.Name, Context: job.Context, Namespace: job.Namespace, Deadline: job.Deadline, Pod: job.Pod}
	}
	l.Job = nil
}

// ForgetKeptJob records that the lane's KeptJob has been deleted.
func (l *Lane) ForgetKeptJob() { l.KeptJob = nil }

// InPod returns the record that a pod starts from: a pending, local lane for which nothing has been prepared.
// It names none of the person's directories, and the pod fills in its own.
func (l *Lane) InPod(maxAttempts int) *Lane {
	copied := *l
	copied.Checkout, copied.Repository, copied.Dir, copied.LogDir = "", "", "", ""
	copied.Status, copied.Job, copied.KeptJob, copied.PolicyBase = Pending, nil, nil, 0
	copied.Spec.Remote, copied.Spec.After, copied.Spec.Attempts = nil, nil, maxAttempts
	copied.Spec.Image, copied.Spec.Mounts = "", nil // the settings that go with it name its image
	copied.SetUp, copied.Installs, copied.Snapshot, copied.Migrated = "", nil, "", false
	copied.MayMendSetup = l.MayMendSetup || l.hasStartedAgent()
	copied.Recovered, copied.GuardFrom, copied.Boot, copied.Unflushed = false, nil, "", time.Time{}
	return &copied
}

// SetDirs records where a lane that InPod has made keeps its files.
func (l *Lane) SetDirs(dir, logDir string) { l.Dir, l.LogDir = dir, logDir }
