package install

import (
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/util/dirtree"
)

// The parts of a step's layer. A part in which the step wrote nothing is absent.
const (
	workPart = "work"
	homePart = "home"
)

// SiteIn returns the Site whose Dir is dir, with nothing beneath it.
func SiteIn(dir string) Site {
	return Site{Dir: dir, Work: filepath.Join(dir, workPart), Home: filepath.Join(dir, homePart)}
}

// A Stack has the layer of each step, in the order of the steps.
type Stack []layer.Layer

// Names returns what Installer.Open needs to find the stack again.
func (s Stack) Names() (names []string) {
	for _, l := range s {
		names = append(names, l.Name)
	}
	return names
}

// Work returns the directories that lie beneath a worktree, the uppermost first.
func (s Stack) Work() []string { return s.parts(workPart) }

// Home returns the directories that lie beneath HOME, the uppermost first.
func (s Stack) Home() []string { return s.parts(homePart) }

func (s Stack) parts(name string) (dirs []string) {
	for _, l := range slices.Backward(s) {
		if dir := filepath.Join(l.Path, name); dirtree.MayExist(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
