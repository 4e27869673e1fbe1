package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
)

func TestToolApprovals(t *testing.T) {
	s, now := open(t, filepath.Join(t.TempDir(), "laneward.db")), time.Now()
	ask := func(caller string, n float64, at time.Time) (string, error) {
		a := tools.NewApproval("create_tool", tools.Arguments{"n": n}, at)
		a.Caller = caller
		a, err := s.AddToolApproval(t.Context(), a)
		return a.ID, err
	}
	decides := func(id string, at time.Time) bool {
		won, err := s.DecideTool(t.Context(), lane.Decision{ID: id, Approved: true, By: "cli:me", At: at})
		if err != nil {
			t.Fatal(err)
		}
		return won
	}
	id, _ := ask("lane:a", 0, now)
	for n := range maxWaiting {
		if again, err := ask("lane:a", float64(n), now); err != nil || (again == id) != (n == 0) {
			t.Errorf("call %d: got %s, %v; the first was %s", n, again, err, id)
		}
	}
	if _, err := ask("lane:a", maxWaiting, now); err == nil {
		t.Error("one caller opened too many")
	}
	if _, err := ask("lane:b", 0, now); err != nil {
		t.Error(err)
	}

	late := now.Add(tools.ApprovalTimeout)
	if waiting, err := s.ToolApprovals(t.Context(), late); err != nil || len(waiting) > 0 || decides(id, late) {
		t.Errorf("past their time, %v still wait (%v), or one was approved", waiting, err)
	}
	if !decides(id, late.Add(-time.Second)) || decides(id, now) {
		t.Error("it was not decided exactly once")
	}
	if got, err := s.ToolApproval(t.Context(), id); err != nil || got.Decision.By != "cli:me" || got.Call.Caller != "lane:a" {
		t.Errorf("on record: %+v, %v", got, err)
	}
	if waiting, err := s.ToolApprovals(t.Context(), now); err != nil || len(waiting) != maxWaiting {
		t.Errorf("%d wait, %v", len(waiting), err)
	}
}
