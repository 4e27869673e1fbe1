package layer

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
)

// Request says which layer a lane wants.
type Request struct {
	// Recipe says how the layer is made, and Content from what. Layers of one recipe
	// are versions of each other.
	Recipe, Content string
	// Circumstances are further things, of which a layer may turn out to depend on one. See Draft.Circumstance.
	Circumstances []string
	// Base is the lane's base commit. InHistory reports whether a commit is an ancestor of Base.
	Base      string
	InHistory func(commit string) bool
	// Waiting, if it is set, is called before Ensure waits for another process that is making a layer of this recipe.
	Waiting func()
}

func (r Request) has(commit string) bool { return commit == r.Base || r.InHistory(commit) }

// prefix is how the name of a layer for r begins.
func (r Request) prefix(circumstance string) string {
	content := r.Content
	if circumstance != "" {
		content += "\x00" + circumstance
	}
	return Hash(r.Recipe) + "-" + Hash(content) + "-"
}

// A Draft is a layer while it is being filled. Whoever fills it sets the fields after Dir.
type Draft struct {
	Dir string
	// Portable says that the layer depends on no file of the base but those that the
	// request's Content describes, so that it may serve other histories too.
	Portable bool
	// Seed, if it is set, is the earlier layer that a portable one took files from.
	// The new one then serves only the histories that could have used that.
	Seed *Layer
	// Circumstance, if it is set, is one of the request's. The layer then serves only requests that have it too.
	Circumstance string
	// Made is the time that the layer will give. If it is zero, that is when the filling has ended.
	Made time.Time
	// Unflushed saves the wait for the disk. Use it only if the recipe names this boot of the host.
	Unflushed bool
}

func (d *Draft) name(need Request) string {
	name := need.prefix(d.Circumstance) + need.Base
	switch {
	case !d.Portable:
		return name
	case d.Seed != nil:
		return name + "-" + d.Seed.madeOn()
	}
	return name + "-" + anyHistory
}

// Find holds and returns the newest layer that meets need, if there is one.
func (s Store) Find(need Request) (Layer, bool) {
	for _, circumstance := range append([]string{""}, need.Circumstances...) {
		for _, l := range s.list(need.prefix(circumstance)) {
			if (l.scope() == anyHistory || need.has(l.scope())) && s.Holds.add(l.Path) {
				return l, true
			}
		}
	}
	return Layer{}, false
}

// Versions lists the layers of need's recipe, whatever their content and history, the newest first.
func (s Store) Versions(need Request) []Layer { return s.list(Hash(need.Recipe) + "-") }

// Earlier holds and returns the newest layer of need's recipe that was made in need's
// history, whatever its content. It returns nil if there is none.
func (s Store) Earlier(need Request) *Layer {
	for _, l := range s.Versions(need) {
		if need.has(l.madeOn()) && s.Holds.add(l.Path) {
			return &l
		}
	}
	return nil
}

// Ensure holds and returns a layer that meets need. If there is none, it makes one by
// calling fill on an empty directory. If several lanes need it at once, only one calls fill.
func (s Store) Ensure(ctx context.Context, need Request, fill func(*Draft) error) (Layer, error) {
	if l, found := s.Find(need); found {
		return l, nil
	}
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return Layer{}, err
	}
	draft := &Draft{Dir: filepath.Join(s.Dir, draftPrefix+Hash(need.Recipe))}
	if need.Waiting != nil && filelock.IsTaken(draft.Dir+lockSuffix) {
		need.Waiting()
	}
	unlock, err := filelock.Wait(ctx, draft.Dir+lockSuffix)
	if err != nil {
		return Layer{}, err
	}
	defer unlock()
	if l, found := s.Find(need); found { // another lane made it while we waited
		return l, nil
	}

	if err := dirtree.RemoveAll(draft.Dir); err != nil { // left by a crash
		return Layer{}, err
	}
	if err := os.Mkdir(draft.Dir, 0o755); err != nil {
		return Layer{}, err
	}
	defer dirtree.RemoveAll(draft.Dir) //nolint:errcheck // the next Ensure tries again, and reports it
	if err := fill(draft); err != nil {
		return Layer{}, err
	}
	return s.publish(draft, draft.name(need))
}

// publish turns a draft into a layer, which it holds.
func (s Store) publish(draft *Draft, name string) (Layer, error) {
	l := Layer{Name: name, Path: filepath.Join(s.Dir, name), Made: cmp.Or(draft.Made, time.Now())}
	if err := os.Chtimes(draft.Dir, time.Time{}, l.Made); err != nil {
		return Layer{}, err
	}
	// Without the flush, a power cut could leave empty files for every later lane.
	if !draft.Unflushed {
		if err := dirtree.Flush(draft.Dir); err != nil {
			return Layer{}, err
		}
	}
	// The hold comes first, so that there is no moment at which gc could take the layer.
	release, err := filelock.TryDirShared(draft.Dir)
	if err != nil {
		return Layer{}, err
	}
	if err := os.Rename(draft.Dir, l.Path); err != nil {
		release()
		return Layer{}, err
	}
	s.Holds.keep(l.Path, release)
	return l, nil
}
