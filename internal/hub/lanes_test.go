package hub

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAnUnknownLaneIsNotFound(t *testing.T) {
	f := newFixture(t)
	for pattern := range new(Hub).routes() {
		if strings.Contains(pattern, "{id}") {
			f.expect(404, strings.ReplaceAll(pattern, "{id}", "unknown"), `{"approved": true, "domain": "api.example.test"}`).has(`"error":`)
		}
	}
}

func TestAQuestionIsAnsweredOnceAndOnlyByApproved(t *testing.T) {
	f := newFixture(t)
	id := f.run("echo APPROVAL REQUIRED: which colour?").ApprovalID
	f.get("/pending").has(`"id":"`+id+`"`, "which colour?", `"failed":[]`, `"tool_calls":[]`)
	f.expect(409, "POST /lanes/a/retry", "")
	for _, unclear := range []string{`{"decision": "yes"}`, `{"approved": null}`, `{"approved": "false"}`} {
		f.expect(400, "POST /approvals/"+id, unclear).has(`"field":"approved"`)
	}
	f.expect(404, "POST /approvals/a:00000000", `{"approved": true}`)
	f.hasStatus("a", lane.WaitingApproval)

	f.expect(200, "POST /approvals/"+id, `{"approved": true, "decision": "No red", "resolved_by": "script"}`).has(`"status":"pending"`)
	f.expect(409, "POST /approvals/"+id, `{"approved": false}`)
	if d := f.lanes.Lane("a").Decisions; len(d) != 1 || !d[0].Approved || d[0].Answer != "No red" || d[0].By != "hub:script" {
		t.Errorf("got %+v", d)
	}
}

func TestARejectedLaneFailsAndCanBeRetried(t *testing.T) {
	f := newFixture(t)
	id := f.run("exit 10").ApprovalID
	f.expect(200, "POST /approvals/"+id, `{"approved": false, "decision": "Yes, that is wrong."}`).has(`"hub:dashboard"`)
	f.get("/pending").has(`"failed":[{"lane_id":"a","status":"failed"}]`, `"waiting_approval":[]`)
	f.expect(200, "POST /lanes/a/retry", "").has(`"status":"pending"`)
	f.get("/lanes/a").has(`"status":"pending"`, `"badge":"Queued"`, `"title":"Rejected"`)
}

func TestAToolCallIsListedUntilItIsAnswered(t *testing.T) {
	f := newFixture(t)
	id := f.addToolCall()
	for _, path := range []string{"/pending", "/board"} {
		calls := parse[struct {
			Calls []object `json:"tool_calls"`
		}](f.get(path)).Calls
		want := []string{"arguments", "caller", "created_at", "expires_at", "id", "lane_id", "question", "repo", "tool"}
		if len(calls) != 1 || calls[0]["id"] != id || !slices.Equal(slices.Sorted(maps.Keys(calls[0])), want) {
			t.Errorf("%s: got %v", path, calls)
		}
	}
	f.expect(200, "POST /approvals/"+id, `{"approved": false}`)
	f.expect(409, "POST /approvals/"+id, `{"approved": true}`)
	f.get("/pending").has(`"tool_calls":[]`)
}

func TestCompletedWorkIsLostOnlyWithForce(t *testing.T) {
	f := newFixture(t)
	f.run("write src/a.txt new")
	f.expect(409, "POST /lanes/a/retry", "").has("is completed")
	f.expect(200, "POST /lanes/a/stop", "").has(`"stopped":false`, `"status":"completed"`)
	f.expect(409, "DELETE /lanes/a", "").has("would lose work")
	f.expect(409, "DELETE /lanes/a?force=false", "")
	f.hasStatus("a", lane.Completed)
	f.expect(200, "DELETE /lanes/a?force=true", "").has(`"deleted":true`, `"ref":"refs/`)
	f.expect(404, "GET /lanes/a", "")
}

func TestAStoppedLaneWaitsForARetry(t *testing.T) {
	f := newFixture(t)
	f.lanes.Add(f.lanes.Request("a", "exit 0"))
	f.expect(200, "POST /lanes/a/stop", "").has(`"interrupted":false`, `"stopped":true`, `"status":"pending"`)
	f.get("/lanes/a/gate").has(`"allowed":false`)
	f.expect(200, "POST /lanes/a/retry", "")
	f.get("/lanes/a/gate").has(`"allowed":true`)
}

func TestAllowAndRevokeChangeOneLane(t *testing.T) {
	f := newFixture(t)
	f.lanes.Add(f.lanes.Request("a", "exit 0"))
	f.expect(400, "POST /lanes/a/allow", `{"domain": "not a host"}`)
	f.expect(200, "POST /lanes/a/allow", `{"domain": "api.example.test", "resolved_by": "script"}`)
	f.expect(200, "POST /lanes/a/revoke", `{"domain": "api.example.test"}`)
	changes, err := f.lanes.Runner.Allowlists.History(t.Context(), "")
	var got []string
	for _, c := range changes {
		got = append(got, fmt.Sprintf("%s %s %v %s", c.Lane, c.Entry, c.Allowed, c.By))
	}
	if want := []string{"a api.example.test true hub:script", "a api.example.test false hub:dashboard"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheBoardIsPagedAndFiltered(t *testing.T) {
	f := newFixture(t)
	f.lanes.Add(f.lanes.Request("first", "exit 0"))
	f.lanes.Add(f.lanes.Request("second", "exit 0"))
	for query, want := range map[string]int{"": 2, "?pending=1": 1, "?q=second": 1, "?q=third": 0} {
		if got := strings.Count(f.get("/board"+query).body, `"lane_id"`); got != want {
			t.Errorf("%q: got %d lanes", query, got)
		}
	}
	f.expect(400, "GET /board?failed=-1", "").has(`"field":"failed"`)
}

func TestALanesEvidenceIsServed(t *testing.T) {
	f := newFixture(t)
	tree := f.run("echo hello", "write src/a.txt new").Tree
	f.get("/lanes/a/log").has("hello")
	f.get("/lanes/a/log/tail?attempt=1").has("hello", `"next":`)
	f.get("/lanes/a/evidence").has(`"id":"a@1"`, "tree:"+tree)
	f.get("/lanes/a/diff").has("+new", `"files":1`, `"lines_added":1`, `"truncated":false`)
	f.get("/lanes/a/network").has(`"hosts":[]`)
	f.expect(400, "GET /lanes/a/log?attempt=x", "").has(`"field":"attempt"`)
	f.expect(400, "GET /lanes/a/log/tail?from=-1", "").has(`"field":"from"`)
}

func TestALongPatchIsCutBetweenLines(t *testing.T) {
	f := newFixture(t)
	added := f.lanes.Add(f.lanes.Request("a", "exit 0"))
	const line = "a line of a long file\n"
	gittest.Write(t, added.Worktree, gittest.Files{"src/long": strings.Repeat(line, 2*maxPatch/len(line))})
	diff := parse[struct {
		Patch     string
		Truncated bool
	}](f.get("/lanes/a/diff"))
	if !diff.Truncated || len(diff.Patch) > maxPatch || !strings.HasSuffix(diff.Patch, "+"+line) {
		t.Errorf("got %d bytes, truncated: %v", len(diff.Patch), diff.Truncated)
	}
}

func TestSettingsAreServedWithoutSecrets(t *testing.T) {
	f := newFixture(t)
	gittest.Write(t, f.lanes.Runner.Dirs.Config, gittest.Files{"config.json": `{"limits": {"pids": 512}, "bot_token": "made-up"}`})
	settings := parse[struct{ Config json.RawMessage }](f.get("/settings"))
	if got := string(settings.Config); !strings.Contains(got, `"pids":512`) || !strings.Contains(got, `"bot_token":"********"`) {
		t.Errorf("got %s", got)
	}
}

func TestEntriesWithMethodsAndPaths(t *testing.T) {
	f := newFixture(t)
	f.expect(400, "POST /lanes", f.newLane(object{"allow": []string{"GET", "code.test"}})).has("GET has no host")
	f.expect(201, "POST /lanes", f.newLane(object{"allow": []string{"head,get code.test/org/"}}))
	f.expect(200, "POST /lanes/a/allow", `{"domain": "put code.test/org/x"}`).has(`"PUT code.test/org/x"`)
	f.expect(200, "POST /lanes/a/allow", `{"domain": "api.anthropic.com"}`).has("opens all of that API")
	if got := f.lanes.Lane("a").Spec.Allow; !slices.Equal(got, []string{"GET,HEAD code.test/org/"}) {
		t.Errorf("got %q", got)
	}
}
