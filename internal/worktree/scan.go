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

// ErrTooLarge means that a change exceeds the limits of what Laneward judges.
var ErrTooLarge = errors.New("the change is too large to judge")

// The limits of a change.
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
	withheldIn string // if the file is withheld, the directory that holds it
}

// open returns a symlink's target or a file's content. It reads at most f.size
// bytes, the size that was counted against the limit, even if the file has grown.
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

// A scannedFile is a diskFile with its modification time. An empty mode means a
// directory.
type scannedFile struct {
	diskFile
	modTime int64
}

func newScannedFile(name string, info fs.FileInfo) scannedFile {
	return scannedFile{diskFile{path: name, mode: git.ModeOf(info), size: info.Size()}, info.ModTime().UnixNano()}
}

func (f scannedFile) isDir() bool { return f.mode == "" }

// A scanResult says how a worktree differs from its baseline, apart from what
// setup did.
type scanResult struct {
	changed      []scannedFile
	deleted      []string
	nestedGit    []string      // entries named .git, which no tree can hold
	selfIgnoring []string      // new directories whose own .gitignore is "*"
	ignored      []scannedFile // files and whole directories; a directory may also hold setup's files
	setup        setupFiles
}

// A scanner walks a worktree and builds a scanResult.
type scanner struct {
	scanResult
	root         *os.Root
	base         *baseline
	baseRules    *ignore.Matcher
	laneRules    *laneIgnoreRules // nil if only the base's rules apply
	unlimited    bool
	toCompare    []scannedFile   // files that the baseline or setup also has
	seen         map[string]bool // the baseline's paths that are still there
	changedBytes int64

	withheldDir string // empty if nothing is withheld
}

// scan finds the lane's change. A lane may be writing at the same time: a file
// that vanishes counts as absent, and one that cannot be read is an error.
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

// scanIncludingSetup finds every difference from the baseline, including those
// that setup made. It applies only the base's ignore rules, and no size limit.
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
	for name, original := range s.base.Files {
		if original.tracked() && !s.seen[name] && !s.setup.deleted(name) {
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

// visit classifies one directory entry, and descends into it if necessary.
func (s *scanner) visit(ctx context.Context, name string, info fs.FileInfo) error {
	f := newScannedFile(name, info)
	original, inBaseline := s.base.Files[name]
	switch {
	case name == ".git", !info.IsDir() && f.mode == "":
		return nil
	case git.IsRegular(f.mode) && s.base.isSubmoduleGitFile(name):
		return nil // the worktree is lent
	case info.IsDir() && s.base.isDir(name):
		s.seen[name] = true
		return s.walk(ctx, name)
	case isDotGit(info.Name()):
		ignored, err := s.baseRules.Ignores(ctx, path.Dir(name), true)
		if !ignored {
			s.nestedGit = append(s.nestedGit, name)
		}
		return err
	case !info.IsDir() && original.tracked():
		s.seen[name] = true
		s.toCompare = append(s.toCompare, f)
		return nil
	case s.setup.hasIgnored(f):
		return nil
	}

	_, fromSetup := s.setup[name]
	switch ignored, err := s.ignores(ctx, f); {
	case err != nil:
		return err
	case ignored:
		if !inBaseline || f.isDir() {
			s.ignored = append(s.ignored, f)
		}
		return nil
	case tooDeep(name) && !s.unlimited:
		return errTooDeep
	case !info.IsDir() && (inBaseline || fromSetup):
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

// ignores reports whether both the base's rules and the lane's ignore f. So by
// editing a .gitignore a lane can add a file to its change, but cannot hide one. A
// masked file that the base ignores stays ignored, and so does whatever displaces a
// file outside the cone.
func (s *scanner) ignores(ctx context.Context, f scannedFile) (bool, error) {
	if s.base.Adopted[f.path] {
		return false, nil
	}
	if s.base.displacesOutside(f) {
		return true, nil
	}
	ignored, err := s.baseRules.Ignores(ctx, f.path, f.isDir())
	if !ignored || err != nil {
		return false, err
	}
	_, masked := s.base.Masked[f.path]
	if s.laneRules == nil || masked && !f.isDir() {
		return true, nil
	}
	if changed, err := s.laneRules.loadRulesAbove(f.path); !changed || err != nil {
		return true, err
	}
	return s.laneRules.ignores(f.path, f.isDir())
}

// isUnchanged reports whether f is as setup or Create left it.
func (s *scanner) isUnchanged(ctx context.Context, c *fileio.Cursor, f scannedFile) (bool, error) {
	if entry, ok := s.setup[f.path]; ok {
		if same, err := entry.Stamp.matches(ctx, c, f); same || err != nil {
			return same, err
		}
	}
	return s.base.isUnchangedAt(ctx, c, f.diskFile)
}

// compareContents hashes the files of toCompare in parallel, and adds those that
// differ to the change.
func (s *scanner) compareContents(ctx context.Context) error {
	same := make([]bool, len(s.toCompare))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	// Neighbouring files share a directory, which one cursor opens only once.
	const batch = 64
	for first := 0; first < len(s.toCompare); first += batch {
		group.Go(func() (err error) {
			c := &fileio.Cursor{Root: s.root}
			defer c.Close()
			for i := first; i < min(first+batch, len(s.toCompare)); i++ {
				same[i], err = s.isUnchanged(ctx, c, s.toCompare[i])
				if err != nil && !fileio.IsReplaced(err) {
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
	s.changedBytes += min(f.size, maxBytes+1) // capped, so that sparse files cannot overflow the sum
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
