package store

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestAFilterLooksAtIDBriefAndCheckoutAlone(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	for _, l := range []*lane.Lane{
		{ID: "fix", Status: lane.Pending, Checkout: "/home/Shop", Spec: lane.Spec{Brief: "Mend\nthe <Tür>", Command: []string{"make"}}},
		{ID: "bare", Status: lane.Pending, Checkout: "/home/blog", Spec: lane.Spec{Command: []string{"mend"}}},
	} {
		if err := s.Put(t.Context(), l); err != nil {
			t.Fatal(err)
		}
	}
	for filter, want := range map[string][]string{
		" ": {"bare", "fix"}, "mend": {"fix"}, "FIX shop <TÜR>": {"fix"}, "blog": {"bare"},
		"mend blog": nil, "make": nil, "home": nil, "nthe": nil, "u003c": nil, "brief": nil,
	} {
		var got []string
		for _, e := range must(s.Roster(t.Context(), filter)) {
			got = append(got, e.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", filter, got, want)
		}
	}
}
