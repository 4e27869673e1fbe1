package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
)

func TestOutlinesFollowTheRecords(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	want := []*lane.Lane{
		{ID: "judged", Status: lane.Failed, Checkout: `/"é"`, Spec: lane.Spec{Owned: ownership.Owned{"src"}},
			Verdict: &lane.Verdict{Tree: "t", Changed: []string{"a\nb"}, Added: 1, Deleted: 2}},
		{ID: "flags", Status: lane.Pending, Paused: true, Partial: true, Spec: lane.Spec{ReadOnly: true}, Published: []lane.Published{{Port: 1, URL: "u"}}},
	}
	for i := range 600 { // more than one batch
		want = append(want, &lane.Lane{ID: fmt.Sprint(i), Status: lane.Pending})
	}
	for _, l := range want {
		whole := *l
		whole.Spec.Brief = "left out"
		if err := errors.Join(s.Put(t.Context(), &lane.Lane{ID: l.ID, Status: lane.Running}), s.Put(t.Context(), &whole)); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := s.Outlines(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d lanes, %v", len(got), err)
	}
}

func TestUnsettledAndEvents(t *testing.T) {
	ctx, s := t.Context(), open(t, filepath.Join(t.TempDir(), "laneward.db"))
	for _, l := range []*lane.Lane{
		{ID: "failed", Status: lane.Failed}, {ID: "partial", Status: lane.Pending, Partial: true},
		{ID: "running", Status: lane.Running}, {ID: "pending", Status: lane.Pending},
	} {
		if err := s.Put(ctx, l); err != nil {
			t.Fatal(err)
		}
	}
	for failed, want := range map[bool][]string{false: {"partial", "running"}, true: {"failed", "partial", "running"}} {
		got, err := s.Unsettled(ctx, failed)
		if err != nil || !slices.EqualFunc(got, want, func(l *lane.Lane, id string) bool { return l.ID == id }) {
			t.Errorf("got %d lanes, %v; want %q", len(got), err, want)
		}
	}

	seq, err := s.LastEvent(ctx)
	l := &lane.Lane{ID: "pending", Status: lane.Running}
	if err := errors.Join(err, s.Put(ctx, l), s.Put(ctx, l), s.Delete(ctx, l.ID)); err != nil {
		t.Fatal(err)
	}
	want := []Event{{seq + 1, l.ID, lane.Running, true}, {seq + 2, l.ID, lane.Running, false}, {seq + 3, l.ID, "removed", true}}
	if got, err := s.Events(ctx, seq); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
