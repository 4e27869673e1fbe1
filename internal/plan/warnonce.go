package plan

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/progress"
)

// A onceWarner gives each warning to one lane of a repository, and not again to later ones.
type onceWarner struct {
	dir string // has an empty file for each warning that was given
	say progress.Printer
}

func (pl *Planner) onceWarner(l *lane.Lane) onceWarner {
	return onceWarner{dir: filepath.Join(pl.Dirs.Cache(l.Repository), "warned"), say: pl.Progress.For(l.ID)}
}

func (o onceWarner) warn(format string, args ...any) {
	if o.isNew(fmt.Sprintf(format, args...)) {
		o.say.Warn(format, args...)
	}
}

// isNew reports whether this is the first call with that topic. If that cannot be
// recorded, every call is the first.
func (o onceWarner) isNew(topic string) bool {
	_ = os.MkdirAll(o.dir, 0o755)
	name := filepath.Join(o.dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(topic))))
	marker, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		marker.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}
