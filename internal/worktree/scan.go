package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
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

// diskFile is a file or symlink on disk.
type diskFile struct {
	path, mode string
	size       int64
	withheldIn string // the directory that holds it in place of the worktree, if any
}

// open reads a link's target, or no more of a file than was counted against the limit.
func (f diskFile) open(ctx context.Context, root *os.Root) (content io.Reader, done func(), err error) {
	if f.withheldIn != "" {
		return f.openWithheld(ctx)
	}
	if f.mode == git.ModeLink {
		target, err := root.Readlink(f.path)
		return strings.NewReader(target), func() {}, err
	}
	file, err := fileio.OpenRegular(root, f.path)
	if err != nil {
		return nil, nil, err
	}
	return io.LimitReader(fileio.ContextReader(ctx, file), f.size), func() { file.Close() }, nil
}

// datedFile is a diskFile with its time, or with no mode a directory.
type scannedFile struct {
	diskFile
	modTime int64
}

func newScannedFile(name string, info fs.FileInfo) scannedFile {
	return scannedFile{diskFile{path: name, mode: git.ModeOf(info), size: info.Size()}, info.ModTime().UnixNano()}
}

func (f scannedFile) isDir() bool { return f.mode == "" }

// scanResult is how a directory differs from the baseline, but for what setup did.
type scanResult struct {
	changed      []scannedFile
	deleted      []string
	nestedGit    []string      // entries named .git, which no tree can hold
	selfIgnoring []string      // directories that ignore themselves
	ignored      []scannedFile // files, and whole directories, which may hold files of setup's
	setup        setupFiles
}

type scanner struct {
	scanResult
	root         *os.Root
	base         *baseline
	baseRules    *ignore.Matcher
	laneRules    *laneIgnoreRules // nil if the lane's rules do not count
	unlimited    bool
	toCompare    []scannedFile   // at a path that the baseline or setup has
	seen         map[string]bool // the baseline's paths that are still there
	changedBytes int64

	withheldDir string // empty if nothing is withheld
}

// scan finds the lane's change. A lane may be writing: what vanishes meanwhile
// counts as absent, and what cannot be read is an error.
func (w *Worktree) scan(ctx context.Context, root *os.Root, base *baseline) (*scanResult, error) {
	return w.runScanner(ctx, &scanner{root: root, base: base})
}

// scanUnlimited is scan for a change of any size.
func (w *Worktree) scanUnlimited(ctx context.Context, root *os.Root, base *baseline) (*scanResult, error) {
	return w.runScanner(ctx, &scanner{root: root, base: base, unlimited: true})
}

func (w *Worktree) runScanner(ctx context.Context, s *scanner) (*scanResult, error) {
	s.baseRules = w.baseIgnoreRules(s.base)
	s.setup = w.loadSetupFiles()
	s.withheldDir = w.withheldDir()
	if s.base.LaneRules {
		s.laneRules = w.laneIgnoreRules(ctx, s.root, s.base)
		defer s.laneRules.close()
	}
	return s.run(ctx)
}

// scanAll finds every difference from the baseline, setup's too, by the base's rules and with no limit.
func (w *Worktree) scanIncludingSetup(ctx context.Context, root *os.Root, base *baseline) (*scanResult, error) {
	s := &scanner{root: root, base: base, baseRules: w.baseIgnoreRules(base), unlimited: true}
	return s.run(ctx)
}

func (s *scanner) run(ctx context.Context) (*scanResult, error) {
	defer s.baseRules.Close()
	s.seen = make(map[string]bool, len(s.base.Files))
	if err := s.walk(ctx, "."); err != nil {
		return nil, err
	}
	if err := s.compareContents(ctx); err != nil {
		return nil, err
	}
	if err := s.addWithheld(ctx); err != nil {
		return nil, err
	}
	for name, o := range s.base.Files {
		if o.tracked() && !s.seen[name] && !s.setup.deleted(name) {
			s.deleted = append(s.deleted, name)
		}
	}
	return &s.scanResult, s.checkLimits()
}

func (s *scanner) walk(ctx context.Context, dir string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := fileio.ReadDir(s.root, dir)
	if err != nil && !fileio.IsReplaced(err) {
		return fileio.ReadError(dir, err)
	}
	for _, info := range entries {
		if err := s.visit(ctx, path.Join(dir, info.Name()), info); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) visit(ctx context.Context, name string, info fs.FileInfo) error {
	f := newScannedFile(name, info)
	o, known := s.base.Files[name]
	switch {
	case name == ".git", !info.IsDir() && f.mode == "":
		return nil
	case info.IsDir() && s.base.isDir(name):
		s.seen[name] = true
		return s.walk(ctx, name)
	case isDotGit(info.Name()):
		ignored, err := s.baseRules.Ignores(ctx, path.Dir(name), true)
		if !ignored {
			s.nestedGit = append(s.nestedGit, name)
		}
		return err
	case !info.IsDir() && o.tracked():
		s.seen[name] = true
		s.toCompare = append(s.toCompare, f)
		return nil
	case s.setup.hasIgnored(f):
		return nil
	}

	_, bySetup := s.setup[name]
	switch ignored, err := s.ignores(ctx, f); {
	case err != nil:
		return err
	case ignored:
		if !known || f.isDir() {
			s.ignored = append(s.ignored, f)
		}
		return nil
	case tooDeep(name) && !s.unlimited:
		return errTooDeep
	case !info.IsDir() && (known || bySetup):
		s.toCompare = append(s.toCompare, f)
		return nil
	case !info.IsDir():
		return s.addChanged(f)
	case ignore.DirIgnoresItself(s.root, name):
		s.selfIgnoring = append(s.selfIgnoring, name)
		return s.checkLimits()
	}
	return s.walk(ctx, name)
}

// ignores reports whether both the base's rules and the lane's ignore f. So a
// lane can bring a file into its change, and can take none out. It cannot
// bring in a placeholder.
func (s *scanner) ignores(ctx context.Context, f scannedFile) (bool, error) {
	if s.base.Adopted[f.path] {
		return false, nil
	}
	ignored, err := s.baseRules.Ignores(ctx, f.path, f.isDir())
	if !ignored || err != nil {
		return false, err
	}
	if _, masked := s.base.Masked[f.path]; s.laneRules == nil || masked && !f.isDir() {
		return true, nil
	}
	if changed, err := s.laneRules.loadRulesAbove(f.path); !changed || err != nil {
		return true, err
	}
	return s.laneRules.ignores(f.path, f.isDir())
}

// untouched reports whether f is as setup or Create left it.
func (s *scanner) isUnchanged(ctx context.Context, c *fileio.Cursor, f scannedFile) (bool, error) {
	if entry, ok := s.setup[f.path]; ok {
		if same, err := entry.Stamp.matches(ctx, c, f); same || err != nil {
			return same, err
		}
	}
	return s.base.isUnchangedAt(ctx, c, f.diskFile)
}

func (s *scanner) compareContents(ctx context.Context) error {
	same := make([]bool, len(s.toCompare))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	const batch = 64 // neighbours, which share their directories
	for first := 0; first < len(s.toCompare); first += batch {
		group.Go(func() (err error) {
			c := &fileio.Cursor{Root: s.root}
			defer c.Close()
			for i := first; i < min(first+batch, len(s.toCompare)); i++ {
				if same[i], err = s.isUnchanged(ctx, c, s.toCompare[i]); err != nil && !fileio.IsReplaced(err) {
					return fileio.ReadError(s.toCompare[i].path, err)
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, f := range s.toCompare {
		if !same[i] {
			if err := s.addChanged(f); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) addChanged(f scannedFile) error {
	s.changed = append(s.changed, f)
	s.changedBytes += min(f.size, maxBytes+1)
	return s.checkLimits()
}

func (s *scanner) checkLimits() error {
	switch {
	case s.unlimited:
	case s.changedBytes > maxBytes:
		return errTooManyBytes
	case len(s.changed)+len(s.deleted)+len(s.nestedGit)+len(s.selfIgnoring) > maxPaths:
		return errTooManyPaths
	}
	return nil
}
