package gitrepo

import (
	"reflect"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func wantInputError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if !fault.IsInput(err) || !strings.Contains(err.Error()+fault.HintOf(err), word) {
			t.Fatalf("got %v, want an input error with %q", err, word)
		}
	}
}

func find(t *testing.T, dir string) *Repo {
	t.Helper()
	r, err := Find(t.Context(), dir)
	check(t, err)
	return r
}

func newRepo(t *testing.T, tree gittest.Files) *Repo {
	t.Helper()
	return find(t, gittest.Init(t, tree))
}
