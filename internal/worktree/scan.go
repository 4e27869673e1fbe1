package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// ErrTooLarge means that a change is past what Laneward judges.
var ErrTooLarge = errors.New("the change is too large to judge")

const (
	maxBytes   = 2 << 30
	maxPaths   = 100_000
	maxDepth   = 100
	maxPathLen = 2048 // leaves room under PATH_MAX for the directory that a copy goes in
)

var (
	errTooManyBytes = fmt.Errorf("%w: its files hold more than %d GiB", ErrTooLarge, maxBytes>>30)
	errTooManyPaths = fmt.Errorf("%w: it has more than %d paths", ErrTooLarge, maxPaths)
	errTooDeep      = fmt.Errorf("%w: a path has more than %d levels or %d bytes", ErrTooLarge, maxDepth, maxPathLen)
)

func tooDeep(name string) bool { return len(name) > maxPathLen || strings.Count(name, "/") >= maxDepth }

// found is a file or symlink on disk.
type found struct {
	path, mode string
	size       int64
}

// survey is how a directory differs from the baseline.
type survey struct {
	touched  []found
	deleted  []string
	nested   []string // entries named .git, which no tree can hold
	unjudged []string
	ignored  []found // files, and whole directories, which have no mode
}

type scanner struct {
	survey
	root   *os.Root
	base   *baseline
	ignore *ignorer
	known  []found         // at a path that the baseline has
	seen   map[string]bool // the baseline's paths that are still there
	bytes  int64
}

// scan compares the worktree with the baseline. A lane may be writing: what
// vanishes meanwhile counts as absent, and what cannot be read is an error.
func (w *Worktree) scan(ctx context.Context, root *os.Root, base *baseline) (*survey, error) {
	s := &scanner{root: root, base: base, ignore: w.ignorer(base), seen: make(map[string]bool, len(base.Files))}
	defer s.ignore.close()
	if err := s.walk(ctx, "."); err != nil {
		return nil, err
	}
	if err := s.compareKnown(ctx); err != nil {
		return nil, err
	}
	for name, o := range base.Files {
		if o.tracked() && !s.seen[name] {
			s.deleted = append(s.deleted, name)
		}
	}
	return &s.survey, s.checkLimits()
}

func (s *scanner) walk(ctx context.Context, dir string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := readDir(s.root, dir)
	if err != nil && !replaced(err) {
		return unreadable(dir, err)
	}
	for _, info := range entries {
		if err := s.visit(ctx, path.Join(dir, info.Name()), info); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) visit(ctx context.Context, name string, info fs.FileInfo) error {
	f := found{name, modeOf(info), info.Size()}
	o, known := s.base.Files[name]
	switch {
	case name == ".git", !info.IsDir() && f.mode == "":
		return nil
	case info.IsDir() && s.base.isDir(name):
		s.seen[name] = true
		return s.walk(ctx, name)
	case isDotGit(info.Name()):
		ignored, err := s.ignore.ignores(ctx, path.Dir(name), true)
		if !ignored {
			s.nested = append(s.nested, name)
		}
		return err
	case !info.IsDir() && o.tracked():
		s.seen[name] = true
		s.known = append(s.known, f)
		return nil
	}

	switch ignored, err := s.ignore.ignores(ctx, name, info.IsDir()); {
	case err != nil:
		return err
	case ignored:
		if !known {
			s.ignored = append(s.ignored, f)
		}
		return nil
	case tooDeep(name):
		return errTooDeep
	case !info.IsDir() && known:
		s.known = append(s.known, f)
		return nil
	case !info.IsDir():
		return s.touch(f)
	case ignoresItself(s.root, name):
		s.unjudged = append(s.unjudged, name)
		return s.checkLimits()
	}
	return s.walk(ctx, name)
}

func (s *scanner) compareKnown(ctx context.Context) error {
	same := make([]bool, len(s.known))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	const batch = 64 // neighbours, which share their directories
	for first := 0; first < len(s.known); first += batch {
		group.Go(func() (err error) {
			c := &cursor{root: s.root}
			defer c.close()
			for i := first; i < min(first+batch, len(s.known)); i++ {
				if same[i], err = s.base.untouchedAt(ctx, c, s.known[i]); err != nil && !replaced(err) {
					return unreadable(s.known[i].path, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, f := range s.known {
		if !same[i] {
			if err := s.touch(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) touch(f found) error {
	s.touched = append(s.touched, f)
	s.bytes += min(f.size, maxBytes+1)
	return s.checkLimits()
}

func (s *scanner) checkLimits() error {
	switch {
	case s.bytes > maxBytes:
		return errTooManyBytes
	case len(s.touched)+len(s.deleted)+len(s.nested)+len(s.unjudged) > maxPaths:
		return errTooManyPaths
	}
	return nil
}

// replaced reports whether err means that an entry is no longer of the kind
// that was listed.
func replaced(err error) bool {
	// os.Root does not export its refusal of a link that leads out.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Err.Error() == "path escapes from parent" {
		return true
	}
	return missing(err) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENXIO)
}

// unreadable words an error about a path that a lane may have named.
func unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("read %s: %w", printable(name), pathErr.Err)
	}
	return err
}
