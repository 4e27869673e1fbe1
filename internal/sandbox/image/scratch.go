package image

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// scratchName matches the directories that builds make in /var/tmp, which end in a long random number.
var scratchName = lazyregexp.New(`^laneward-(build|packages|base)-[0-9]{7,10}$`)

// AbandonedScratch lists the temporary directories of this account's builds that were killed.
// They have no lock, so it lists only those that are older than any build takes.
func (b *Builder) AbandonedScratch() (dirs []string) {
	const parent, longestBuild = "/var/tmp", 24 * time.Hour
	entries, _ := os.ReadDir(parent) // a build reports a /var/tmp that cannot be used
	for _, entry := range entries {
		if !entry.IsDir() || !scratchName.MatchString(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < longestBuild {
			continue
		}
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner == os.Geteuid() || owner == b.Engine.UID {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}
