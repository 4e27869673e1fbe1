package store

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestTheBriefIsCutWholeFromAStoredRecord(t *testing.T) {
	var ascii []byte
	for char := range byte(128) {
		ascii = append(ascii, char)
	}
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	for _, brief := range []string{"", "plain", string(ascii), `ends in \`, `\"`, `"`, `\u0041 \n`, "Ü 語 🙂 \u2028", `"spec":{"brief":"inner"}`} {
		l := &lane.Lane{ID: "a", Status: lane.Pending, Spec: lane.Spec{Brief: brief, Command: []string{`"spec":{"brief":"other"`}}}
		if err := s.Put(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		var record string
		if err := s.db.QueryRowContext(t.Context(), `SELECT record FROM lanes`).Scan(&record); err != nil {
			t.Fatal(err)
		}
		if got := string(appendBrief(nil, record)); got != brief {
			t.Errorf("got %q, want %q", got, brief)
		}
	}
}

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
