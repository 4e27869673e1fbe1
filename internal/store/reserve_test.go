package store

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheReserveLiesBesideTheDatabaseAndStaysWhileThereIsRoom(t *testing.T) {
	link, target := filepath.Join(t.TempDir(), "laneward.db"), filepath.Join(t.TempDir(), "real.db")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), dirsOf(link))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	s.ReleaseReserve()
	if info, err := os.Stat(target + ".reserve"); err != nil || info.Size() != reserveSize {
		t.Errorf("got %v, %v", info, err)
	}
	if err := s.Sync(); err != nil {
		t.Error(err)
	}
}
