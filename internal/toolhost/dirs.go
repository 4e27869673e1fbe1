package toolhost

import (
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
)

// A Dir holds the files of one of the tools' containers, or the copy of laneward that they
// link to. It is made again when it is needed, so whoever has its Lock may delete it.
type Dir struct{ Path, Lock string }

// Dirs lists the directories that exist now.
func Dirs(dirs home.Dirs) (all []Dir) {
	entries, _ := os.ReadDir(filepath.Dir(programCopies(dirs).Path)) // there may be none yet
	for _, entry := range entries {
		if dir := slotDir(dirs, entry.Name()); dir.Path == programCopies(dirs).Path {
			all = append(all, programCopies(dirs))
		} else {
			all = append(all, dir)
		}
	}
	return all
}

func slotDir(dirs home.Dirs, slot string) Dir {
	return Dir{Path: filepath.Join(dirs.Data, "outposts", slot), Lock: filepath.Join(dirs.Locks(), slot)}
}

func programCopies(dirs home.Dirs) Dir {
	return Dir{Path: slotDir(dirs, "program").Path, Lock: filepath.Join(dirs.Locks(), "_tools.program")}
}
