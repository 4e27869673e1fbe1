package hub

import (
	"context"
	"net"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// aCluster is settings for a cluster that these tests never contact.
const aCluster = `{"kubernetes": {"context": "test", "namespace": "lanes", "registry": "registry.test/lanes"}}`

// A silentCluster stands in for kubectl, and never answers.
type silentCluster struct{}

func (silentCluster) Create(context.Context, kube.Job) error { return kube.ErrUnreachable }
func (silentCluster) Delete(context.Context, string) error   { return kube.ErrUnreachable }

func (silentCluster) Look(context.Context, string) (kube.State, error) {
	return kube.State{}, kube.ErrUnreachable
}

func (silentCluster) Connect(context.Context, string) (net.Conn, error) {
	return nil, kube.ErrUnreachable
}

func (f *fixture) noError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// configure writes the person's own settings.
func (f *fixture) configure(settings string) {
	f.t.Helper()
	dirs := f.lanes.Runner.Dirs
	f.noError(os.MkdirAll(dirs.Config, 0o700))
	f.noError(os.WriteFile(dirs.ConfigFile(), []byte(settings), 0o600))
}

// startJob adds a remote lane, and records that it has a Job on a silentCluster. pod is "" if none has been given the lane.
func (f *fixture) startJob(id, pod, heldBy string) {
	f.t.Helper()
	f.lanes.Runner.Remote.Cluster = func(string, string) remote.Cluster { return silentCluster{} }
	f.expect(201, "POST /lanes", f.newLane(object{"lane_id": id, "remote": true}))
	locked, err := f.lanes.Runner.Store.Lock(f.t.Context(), id, 0)
	f.noError(err)
	defer locked.Unlock()
	f.noError(locked.Lane.Start())
	locked.Lane.BeginJob(lane.Job{Name: "job-" + id, Context: "test", Namespace: "lanes", MaxAttempts: 1})
	locked.Lane.SendTo(pod, "", lane.Sent{})
	locked.Lane.SetHeldBy(heldBy)
	f.noError(locked.Save())
}

func TestARemoteLaneNeedsACluster(t *testing.T) {
	f := newFixture(t)
	body := f.newLane(object{"remote": true})
	f.get("/board/choices").has(`"has_cluster":false`)
	f.expect(400, "POST /lanes", body).has(`"field":"remote"`, "missing: kubernetes.context", `"hint":`)
	f.configure(`{"kubernetes": {"context": "test"}}`)
	f.expect(400, "POST /lanes", body).has(`"field":"remote"`, "missing: kubernetes.namespace")
	f.configure(`{"kubernetes": 7}`)
	f.expect(400, "POST /lanes", body).has(`"field":"remote"`)

	f.configure(aCluster)
	f.get("/board/choices").has(`"has_cluster":true`)
	f.expect(400, "POST /lanes", f.newLane(object{"remote": "yes"})).has(`"field":"remote"`)
	f.expect(201, "POST /lanes", body).has(`"remote":true`, `"job":null`)
	f.expect(201, "POST /lanes", f.newLane(object{"lane_id": "b"})).has(`"remote":false`)
}

func TestALaneOnTheClusterTakesWhatARunningLaneTakes(t *testing.T) {
	f := newFixture(t)
	f.configure(aCluster)
	f.startJob("a", "", "no node takes the pod")
	f.get("/lanes/a").has(`"job":{"name":"job-a","context":"test","namespace":"lanes","pod":"","held_by":"no node takes the pod",`, `"badge":"Held up"`)
	f.get("/board/sections").has(`"remote":true`, `"held_by":"no node takes the pod"`)

	gittest.Write(t, files.Worktree(f.lanes.Runner.Dirs, f.lanes.Lane("a")).Path(), gittest.Files{"src/a.txt": "mirrored\n"})
	f.get("/lanes/a/diff").has("+mirrored")
	f.get("/lanes/a/log/tail")
	f.get("/lanes/a/network")
	f.expect(200, "POST /lanes/a/revise", `{"text": "Use blue."}`).has(`"status":"running"`, "Use blue.")
	f.expect(200, "POST /lanes/a/allow", `{"domain": "docs.example.test"}`)
	f.expect(200, "POST /lanes/a/revoke", `{"domain": "docs.example.test"}`)
	for _, request := range []string{
		"POST /lanes/a/retry", "POST /lanes/a/check", "POST /lanes/a/rebase", "POST /lanes/a/apply", "POST /lanes/a/dismiss", "DELETE /lanes/a",
	} {
		f.expect(409, request, "{}")
	}
	f.hasStatus("a", lane.Running)
	f.expect(200, "POST /lanes/a/stop", "").has(`"stopped":true`, `"status":"pending"`)
}

func TestAPodOutOfReachIsReportedAndGivenUpOnlyByForce(t *testing.T) {
	f := newFixture(t)
	f.configure(aCluster)
	f.startJob("a", "pod-a", "")
	f.expect(200, "POST /lanes/a/allow", `{"domain": "docs.example.test"}`).has(`"warning":"it is saved, but`)
	f.expect(500, "POST /lanes/a/stop", "").has("is still in its Job", "laneward stop --force a")
	f.get("/lanes/a").has(`"stopping":true`, `"badge":"Stopping"`, `"command":"laneward stop --force a"`)
	f.expect(200, "POST /lanes/a/stop?force=true", "").has(`"stopped":true`, `"status":"pending"`)
}
