package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/homeloan"
	"github.com/laneward/laneward/internal/sandbox/mounts"
)

func (s *Sandbox) home() homeloan.Home {
	home := homeloan.Home{Dir: s.spec.Home, Ledger: cmp.Or(s.spec.HomeLedger, filepath.Join(s.spec.Dir, "ledger")), UID: -1, GID: -1}
	if s.engine.ServiceAccount {
		home.UID, home.GID = s.engine.UID, s.engine.GID
	}
	return home
}

// fillHome puts in HOME what the container is to find there. Where they overlap, a
// mount wins over one of Spec.HomeFiles, and that wins over one of Spec.HomeLoans.
func (s *Sandbox) fillHome() error {
	points, err := s.spec.homeMountPoints()
	if err != nil {
		return err
	}
	loans := slices.Clone(s.spec.HomeLoans)
	for name := range s.spec.HomeFiles {
		loans = slices.DeleteFunc(loans, overlapping(name))
	}
	if err := s.home().Lend(slices.Concat(points, loans)); err != nil {
		return err
	}
	for name, text := range s.spec.HomeFiles {
		if slices.ContainsFunc(points, overlapping(name)) {
			continue
		}
		if err := s.putInHome(name, text); err != nil {
			return err
		}
	}
	return nil
}

func overlapping(name string) func(homeloan.Item) bool {
	return func(item homeloan.Item) bool { return mounts.Within(name, item.Name) || mounts.Within(item.Name, name) }
}

// homeMountPoints returns a place for each mount beneath HOME, the outermost first. If the OCI runtime
// made those, it would follow a link that the lane has left, and the lane could not write beside them.
func (s *Spec) homeMountPoints() (points []homeloan.Item, err error) {
	for _, m := range s.Mounts {
		name, inHome := strings.CutPrefix(m.Target, layout.Home+"/")
		if !inHome {
			continue
		}
		source, err := os.Stat(m.Source)
		if err != nil {
			return nil, err
		}
		points = append(points, homeloan.Item{Name: name, Mode: source.Mode()&fs.ModeDir | 0o755})
	}
	slices.SortFunc(points, func(a, b homeloan.Item) int { return cmp.Compare(a.Name, b.Name) })
	return points, nil
}

// putInHome replaces a file of HOME. An earlier container may have left anything
// there, so it follows no link out of HOME. If the lane has put something in the
// way, the lane does without the file.
func (s *Sandbox) putInHome(name, text string) error {
	home, err := os.OpenRoot(s.spec.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	if home.MkdirAll(filepath.Dir(name), 0o755) != nil {
		return nil
	}
	if home.RemoveAll(name) != nil {
		return nil
	}
	if err := home.WriteFile(name, []byte(text), 0o644); err != nil {
		return err
	}
	if !s.engine.ServiceAccount {
		return nil
	}
	for path := name; path != "."; path = filepath.Dir(path) {
		if err := home.Lchown(path, s.engine.UID, s.engine.GID); err != nil {
			return err
		}
	}
	return nil
}
