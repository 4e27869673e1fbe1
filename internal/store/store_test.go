package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
)

// dirsOf returns the directories whose database is at path.
func dirsOf(path string) home.Dirs { return home.At(filepath.Dir(path)) }

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dirsOf(path))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#%name", "laneward.db")
	want := &lane.Lane{ID: "a", Repository: "/r", Status: lane.Pending, Spec: lane.Spec{Brief: "'); DROP TABLE lanes; --\n"}}
	if err := open(t, path).Put(t.Context(), want); err != nil {
		t.Fatal(err)
	}
	s := open(t, path)
	if got, err := s.Get(t.Context(), "a"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := s.Delete(t.Context(), "a"); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get(t.Context(), "a"); !errors.Is(err, ErrNotFound) || !fault.IsInput(err) {
		t.Errorf("got %v after Delete", err)
	}
}

func TestOnlyOneOverlappingLaneStarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "laneward.db")
	var started atomic.Int32
	var all sync.WaitGroup
	start := func(id, repository, owned string) bool {
		s, err := Open(t.Context(), dirsOf(path))
		if err != nil {
			t.Error(err)
			return false
		}
		defer s.Close()
		l := &lane.Lane{ID: id, Repository: repository, Status: lane.Pending, Spec: lane.Spec{Owned: ownership.Owned{owned}}}
		rival, err := s.Start(t.Context(), l)
		if err != nil || (rival == nil) != (l.Status == lane.Running) {
			t.Errorf("rival %v, status %s, error %v", rival, l.Status, err)
		}
		return rival == nil
	}
	for i := range 8 {
		all.Go(func() {
			if start(fmt.Sprint(i), "/r", "src") {
				started.Add(1)
			}
		})
	}
	all.Wait()
	if started.Load() != 1 {
		t.Errorf("%d lanes started", started.Load())
	}
	if !start("other-paths", "/r", "src2") || !start("other-repository", "/q", "src") {
		t.Error("a lane that overlaps none was held back")
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "laneward.db")
	if _, err := open(t, path).db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dirsOf(path)); err == nil || !strings.Contains(err.Error(), "version 999") {
		t.Errorf("got %v", err)
	}
}
