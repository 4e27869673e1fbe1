package kube

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// recorded returns a file of testdata. Those are what kubectl printed for a cluster
// of version 1.34, less most of the fields that nothing reads. Here its objects
// become a minute old, and their grace periods end now.
func recorded(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	must(t, err)
	return withTime(withTime(string(text), "creationTimestamp", -time.Minute), "deletionTimestamp", 0)
}

// withTime sets each field of that name to a time relative to now.
func withTime(text, field string, fromNow time.Duration) string {
	value := time.Now().Add(fromNow).Format(time.RFC3339)
	return regexp.MustCompile(`"`+field+`": "[^"]*"`).ReplaceAllString(text, `"`+field+`": "`+value+`"`)
}

// edited replaces the first old in text, which must have one.
func edited(t *testing.T, text, old, replacement string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %s in %s", old, text)
	}
	return strings.Replace(text, old, replacement, 1)
}

// look calls Look on a cluster that has those objects and events. It also returns the number of kubectl's calls.
func look(t *testing.T, objects, events string) (State, int, error) {
	t.Helper()
	kubectl := newKubectl(t, `if [ "$4" = events ]; then cat "$dir/events"; else cat "$dir/objects"; fi`)
	kubectl.write(t, "objects", objects)
	kubectl.write(t, "events", events)
	job := "gone"
	if match := regexp.MustCompile(`"kind": "Job", (?:"metadata": \{)?"name": "([^"]*)"`).FindStringSubmatch(objects); match != nil {
		job = match[1]
	}
	state, err := cluster.Look(t.Context(), job)
	return state, len(kubectl.calls()), err
}

// wantState checks a state. Its Why must start with why, and be empty only if that is.
func wantState(t *testing.T, objects, events string, phase Phase, why string, needsPerson bool) {
	t.Helper()
	got, calls, err := look(t, objects, events)
	must(t, err)
	if got.Phase != phase || got.NeedsPerson != needsPerson || !strings.HasPrefix(got.Why, why) || (got.Why == "") != (why == "") {
		t.Errorf("got %+v\nwant %v, %q, %v", got, phase, why, needsPerson)
	}
	if events == "" && calls != 1 {
		t.Errorf("kubectl was called %d times", calls)
	}
}

func TestRecordedStates(t *testing.T) {
	for _, test := range []struct {
		objects, events string
		phase           Phase
		why             string
		needsPerson     bool
	}{
		{objects: "absent", phase: Absent},
		{objects: "suspended", phase: Waiting, why: "the Job is suspended"},
		{objects: "no-pod", events: "events-quota", phase: Waiting, why: "the pod cannot be created: exceeded quota: q, requested"},
		{objects: "no-pod", events: "events-pod-security", phase: Waiting, why: `the pod cannot be created: it violates PodSecurity "baseline:latest"; the cluster's admin`},
		{objects: "unschedulable", phase: Waiting, why: "no node takes the pod: 0/1 nodes are available"},
		{objects: "no-image", phase: Waiting, why: "the node cannot pull the image: "},
		{objects: "bad-image-name", phase: Waiting, why: "the node cannot pull the image: "},
		{objects: "creating", events: "events-mount", phase: Waiting, why: "the node cannot mount a volume of the pod: MountVolume"},
		{objects: "creating", events: "events-sandbox", phase: Waiting, why: "the node cannot create the pod's sandbox: "},
		{objects: "running", phase: Running},
		{objects: "deleting", phase: Running, why: podDeleted},
		{objects: "force-deleting", phase: Running, why: podDeleted},
		{objects: "job-deleted", phase: Running, why: jobDeleted},
		{objects: "evicting", phase: Running, why: "the pod was evicted: Eviction API"},
		{objects: "deadline-ending", phase: Running, why: deadlinePassed},
		{objects: "deleted", phase: Ended, why: podDeleted},
		{objects: "evicted", phase: Ended, why: "the pod was evicted or preempted"},
		{objects: "deadline", phase: Ended, why: deadlinePassed},
		{objects: "finished", phase: Ended, why: "the pod ended with exit code 0"},
		{objects: "crashed", phase: Ended, why: "the pod ended with exit code 3: laneward: Podman cannot start second line", needsPerson: true},
		{objects: "cannot-start", phase: Ended, why: "the pod's container cannot start: ", needsPerson: true},
		{objects: "oom", phase: Ended, why: "the pod ran out of memory", needsPerson: true},
		{objects: "storage-evicted", phase: Ended, why: "the pod was evicted: Pod ephemeral local storage", needsPerson: true},
	} {
		t.Run(test.objects+" "+test.events, func(t *testing.T) {
			events := ""
			if test.events != "" {
				events = recorded(t, test.events)
			}
			wantState(t, recorded(t, test.objects), events, test.phase, test.why, test.needsPerson)
		})
	}
}

func TestANodeThatStopsAnswering(t *testing.T) {
	silent := edited(t, recorded(t, "running"), `"Ready", "status": "True"`, `"Ready", "status": "False"`)
	wantState(t, silent, "", Running, "the node node has stopped answering", false)
	neverConfirmed := withTime(recorded(t, "evicting"), "deletionTimestamp", -time.Hour)
	wantState(t, neverConfirmed, "", Ended, "the pod was evicted: Eviction API: evicting, and the node", false)
}

func TestEndsThatNeedNotRepeat(t *testing.T) {
	preempted := edited(t, recorded(t, "evicting"), "EvictionByEvictionAPI", "PreemptionByScheduler")
	wantState(t, preempted, "", Running, "the pod was preempted", false)
	pressure := edited(t, recorded(t, "storage-evicted"), "Pod ephemeral local storage usage exceeds the total limit of containers", "The node was low on resource")
	wantState(t, pressure, "", Ended, "the pod was evicted: The node was low", false)
	late := withTime(withTime(recorded(t, "crashed"), "startedAt", -time.Hour), "finishedAt", 0)
	wantState(t, late, "", Ended, "the pod ended with exit code 3", false)
}

func TestEventsCountOnlyWhileTheyMatter(t *testing.T) {
	creating := recorded(t, "creating")
	wantState(t, withTime(creating, "creationTimestamp", 0), "", Waiting, "", false)
	overcome := `{"items": [{"type": "Normal", "reason": "Pulling", "lastTimestamp": "2027-01-01T00:00:09Z"},
		{"type": "Warning", "reason": "FailedMount", "lastTimestamp": "2027-01-01T00:00:01Z"}]}`
	wantState(t, creating, overcome, Waiting, "", false)
	wantState(t, creating, "unreadable", Waiting, "", false)
}

func TestOnlyTheJobsOwnPodCounts(t *testing.T) {
	running := withTime(recorded(t, "running"), "creationTimestamp", 0)
	state, _, err := look(t, running, "")
	if err != nil || !strings.HasPrefix(state.Pod, "ok-") {
		t.Errorf("got %+v, %v", state, err)
	}
	wantState(t, edited(t, running, `"uid": "`, `"uid": "another`), "", Waiting, "", false)
	wantState(t, edited(t, running, "ownerReferences", "none"), "", Waiting, "", false)
}

func TestLookRefusesAPodWithoutAUserNamespace(t *testing.T) {
	_, _, err := look(t, edited(t, recorded(t, "running"), `"hostUsers": false,`, ""), "")
	wantError(t, err, "no user namespace")
}
