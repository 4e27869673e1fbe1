package hub

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/textfile"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAnAddedLaneIsStoredListedAndShown(t *testing.T) {
	f := newFixture(t)
	added := f.expect(201, "POST /lanes", textfile.BOM+f.newLane(object{"allow": []string{"API.Example.Test"}, "model": "deep", "unknown": 1}))
	added.has(`"lane_id":"a"`, `"status":"pending"`)
	spec := f.lanes.Lane("a").Spec
	if spec.Agent != "claude" || spec.Model != "deep" || !slices.Equal(spec.Allow, []string{"api.example.test"}) || !spec.Owned.Owns("src/b") {
		t.Errorf("got %+v", spec)
	}
	f.get(added.header.Get("Location")).has(`"original_brief":"Write b."`)
	f.get("/lanes").has(`"lane_id":"a"`)
	f.get("/lanes/a/gate").has(`"allowed":true`)
	f.expect(409, "POST /lanes", f.newLane(nil)).has("exists already", `"hint":`)
}

func TestAReviewOwnsNothingAndWaitsForItsLane(t *testing.T) {
	f := newFixture(t)
	f.expect(201, "POST /lanes", f.newLane(nil))
	f.expect(201, "POST /lanes", f.newLane(object{"lane_id": "b", "lane_type": "read_review", "depends_on": []string{"a"}, "repo": "", "worktree_path": f.lanes.Repo}))
	if spec := f.lanes.Lane("b").Spec; !spec.ReadOnly || len(spec.Owned) > 0 {
		t.Errorf("got %+v", spec)
	}
	f.get("/lanes/b/gate").has(`"allowed":false`, "it comes after a")
}

func TestABadFieldIsNamedAndAddsNothing(t *testing.T) {
	f := newFixture(t)
	for field, values := range map[string][]any{
		"lane_id":        {"", "../a", 7},
		"original_brief": {"", " \n", "a\x00", strings.Repeat("x", lane.MaxBrief+1)},
		"owned_paths":    {nil, "src", []string{"../x"}, []string{"!src"}, []string{"a\x00"}},
		"lane_type":      {"other"},
		"repo":           {"relative", t.TempDir()},
		"depends_on":     {[]string{"unknown"}},
		"allow":          {[]string{"not a host"}},
		"agent":          {"other"},
		"command":        {[]string{""}, []string{"sh", "a\x00"}},
		"model":          {"a\n"},
		"budget":         {0, -5, 1.5, 1e30, "", "2 dollars", true, []int{1}},
		"accept":         {[]string{"git"}},
	} {
		for _, value := range values {
			f.expect(400, "POST /lanes", f.newLane(object{field: value})).has(`"field":"` + field + `"`)
		}
	}
	f.expect(400, "POST /lanes", f.newLane(object{"repo": ""})).has(`"field":"worktree_path"`)
	for _, body := range []string{"", "lane_id=a", "[]", `{"lane_id": "a"`, "{\"lane_id\": \"\xff\"}"} {
		f.expect(400, "POST /lanes", body).has(`"field":"body"`)
	}
	f.expect(413, "POST /lanes", strings.Repeat(" ", maxBody+1))
	if got := f.get("/lanes").body; got != "[]\n" {
		t.Errorf("refused requests left %s", got)
	}
}

func TestABudgetIsANumberOrAString(t *testing.T) {
	f := newFixture(t)
	for id, budget := range map[string]any{"a": 1500000, "b": "1.5M"} {
		added := f.expect(201, "POST /lanes", f.newLane(object{"lane_id": id, "budget": budget}))
		added.has(`"budget":{"tokens":1500000,"ceiling":1500000}`, `"usage":null`, `"waits_until":null`)
	}
}

func TestACommandNeedsNoBrief(t *testing.T) {
	f := newFixture(t)
	f.expect(201, "POST /lanes", f.newLane(object{"original_brief": " \n", "agent": "", "command": []string{"exit", "0"}}))
	if brief := f.lanes.Lane("a").Spec.Brief; brief != "" {
		t.Errorf("got %q", brief)
	}
}

func TestWarningsReachTheCallerAndDoubtsCanRefuseALane(t *testing.T) {
	f := newFixture(t)
	gittest.Write(t, f.lanes.Repo, gittest.Files{"src/a.txt": "uncommitted\n"})
	mistyped := object{"owned_paths": []string{"scr", "nowhere"}, "refuse_doubts": true}
	f.expect(400, "POST /lanes", f.newLane(mistyped)).has(`"field":"owned_paths"`, `"doubts":["there is no scr`, "there is no nowhere")
	f.expect(404, "GET /lanes/a", "")

	mistyped["refuse_doubts"] = false
	f.expect(201, "POST /lanes", f.newLane(mistyped)).has(`"warnings":[`, "there is no scr", "without your uncommitted changes")
}
