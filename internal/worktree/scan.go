package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
	"github.com/laneward/laneward/internal/worktree/sighting"
)

// ErrTooLarge means that a change exceeds the limits of what Laneward judges.
var ErrTooLarge = errors.New("the change is too large to judge")

// The limits of a change.
const (
	maxBytes = 2 << 30
	maxPaths = 100_000
)

var (
	errTooManyBytes = fmt.Errorf("%w: its files hold more than %d GiB", ErrTooLarge, maxBytes>>30)
	errTooManyPaths = fmt.Errorf("%w: it has more than %d paths", ErrTooLarge, maxPaths)
	errTooDeep      = fmt.Errorf("%w: a path has more than %d levels or %d bytes", ErrTooLarge, fileio.MaxDepth, fileio.MaxPathLen)
)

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
	return fileio.OpenContent(ctx, root, f.path, f.mode == git.ModeLink, f.size)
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

// statFile is newScannedFile for what a Cursor has found.
func statFile(name string, stat *unix.Stat_t) scannedFile {
	f := scannedFile{diskFile{path: name, size: stat.Size}, stat.Mtim.Nano()}
	switch kind := fileio.TypeOf(stat.Mode); {
	case kind == fs.ModeSymlink:
		f.mode = git.ModeLink
	case kind.IsRegular() && stat.Mode&0o100 != 0:
		f.mode = git.ModeExec
	case kind.IsRegular():
		f.mode = git.ModeFile
	}
	return f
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

func (s *scanResult) changedFiles() []diskFile {
	files := make([]diskFile, len(s.changed))
	for i, f := range s.changed {
		files[i] = f.diskFile
	}
	return files
}

// A scanner walks a worktree and builds a scanResult.
type scanner struct {
	scanResult
	root         *os.Root
	base         *baseline
	baseRules    *ignore.Matcher
	laneRules    *laneIgnoreRules // nil if only the base's rules apply
	unlimited    bool
	maxNewFiles  int // if it is not 0, the scan ends with errOutgrown beyond it
	cursor       *fileio.Cursor
	toCompare    []string        // files that the baseline or setup also has
	seen         map[string]bool // the baseline's paths that are still there
	changedBytes int64

	withheldDir string     // empty if nothing is withheld
	layers      []*os.Root // those beneath the worktree, the uppermost first

	stamper  fileio.Stamper
	sighting sighting.Sighting // what the scan has looked at, without a Result
	// trusted has the stamps at which files need not be read to count as unchanged. Only SeemsToMatch sets it.
	trusted map[string]fileio.Stamp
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
	s.stamper = fileio.NewStamper()
	s.sighting.Records = w.stampRecords(s.stamper)
	s.sighting.Withheld = s.stamper.OfTrees(w.withheldDir())
	s.baseRules = w.baseIgnoreRules(s.base)
	s.setup = w.loadSetupFiles()
	s.withheldDir = w.withheldDir()
	s.layers = w.openLayers()
	defer closeAll(s.layers)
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
	s.cursor = &fileio.Cursor{Root: s.root}
	defer s.cursor.Close()
	top, err := s.cursor.Lstat(".")
	if err != nil {
		return nil, err
	}
	if err := s.walk(ctx, ".", &top); err != nil {
		if errors.Is(err, errTooManyPaths) || errors.Is(err, errOutgrown) {
			s.sighting.KeepOnlyNames()
		}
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

func (s *scanner) walk(ctx context.Context, dir string, stat *unix.Stat_t) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := s.cursor.ListDir(dir)
	if err != nil && !fileio.IsReplaced(err) {
		return fileio.ReadError(dir, err)
	}
	s.sighting.Dirs = append(s.sighting.Dirs, sighting.NewDir(dir, s.stamper.Of(stat), entries))
	if slices.Contains(entries, fileio.Entry{Name: ".gitignore"}) {
		s.watchRules(dir)
	}
	for _, e := range entries {
		name := fileio.Join(dir, e.Name)
		if !e.IsDir() && !e.IsSpecial() && !isDotGit(e.Name) && s.base.Files[name].tracked() {
			s.seen[name] = true
			s.toCompare = append(s.toCompare, name)
		} else if err := s.visit(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// watch adds a file to the sighting.
func (s *scanner) watch(name string, stat *unix.Stat_t) {
	s.sighting.Files = append(s.sighting.Files, sighting.File{Path: name, Stamp: s.stamper.Of(stat)})
}

// watchRules adds a directory's .gitignore to the sighting, even if it is ignored.
func (s *scanner) watchRules(dir string) {
	name := fileio.Join(dir, ".gitignore")
	stat, _ := s.cursor.Lstat(name) // if it is gone, the sighting does not hold
	s.watch(name, &stat)
}

// visit classifies a directory entry that is not listed as one of the base's files, and
// descends into it if necessary.
func (s *scanner) visit(ctx context.Context, name string) error {
	stat, err := s.cursor.Lstat(name)
	if fileio.IsReplaced(err) {
		return nil
	} else if err != nil {
		return fileio.ReadError(name, err)
	}
	f := statFile(name, &stat)
	_, inBaseline := s.base.Files[name]
	switch {
	case name == ".git", f.mode == "" && !fileio.TypeOf(stat.Mode).IsDir():
		return nil
	case git.IsRegular(f.mode) && s.base.isSubmoduleGitFile(name):
		return nil // the worktree is lent
	case f.isDir() && s.base.isDir(name):
		s.seen[name] = true
		return s.walk(ctx, name, &stat)
	case isDotGit(path.Base(name)):
		ignored, err := s.baseRules.Ignores(ctx, path.Dir(name), true)
		if !ignored {
			s.nestedGit = append(s.nestedGit, name)
		}
		return err
	case s.setup.hasIgnored(f):
		s.watch(name, &stat)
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
	case fileio.TooDeep(name) && !s.unlimited:
		return errTooDeep
	case !f.isDir() && (inBaseline || fromSetup || s.adoptInstalled(ctx, f)):
		s.toCompare = append(s.toCompare, name)
		return nil
	case !f.isDir():
		if s.maxNewFiles > 0 && len(s.changed) >= s.maxNewFiles { // the walk adds only new files
			return errOutgrown
		}
		s.watch(name, &stat)
		return s.addChanged(f)
	case ignore.DirIgnoresItself(s.root, name):
		s.watchRules(name)
		s.selfIgnoring = append(s.selfIgnoring, name)
		return s.checkLimits()
	}
	return s.walk(ctx, name, &stat)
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
	files := make([]scannedFile, len(s.toCompare))
	sighted := make([]sighting.File, len(s.toCompare))
	err := fileio.InParallel(ctx, s.root, len(s.toCompare), func(c *fileio.Cursor, i int) (err error) {
		name := s.toCompare[i]
		if files[i], sighted[i], err = s.compare(ctx, c, name); err != nil && !fileio.IsReplaced(err) {
			return fileio.ReadError(name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.sighting.Files = append(sighted, s.sighting.Files...)
	for i, f := range files {
		if f.mode == "" { // it has gone since it was listed
			delete(s.seen, s.toCompare[i])
		} else if !sighted[i].Unchanged {
			if err := s.addChanged(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare looks at one file of toCompare.
func (s *scanner) compare(ctx context.Context, c *fileio.Cursor, name string) (f scannedFile, sighted sighting.File, err error) {
	sighted.Path = name
	stat, err := c.Lstat(name)
	if err != nil {
		return f, sighted, err
	}
	f = statFile(name, &stat)
	sighted.Stamp = s.stamper.Of(&stat)
	if sighted.Unchanged = sighted.Stamp.Is(s.trusted[name]); !sighted.Unchanged {
		sighted.Unchanged, err = s.isUnchanged(ctx, c, f)
	}
	return f, sighted, err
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

// adoptInstalled reports whether a layer has a file at f's path. If so, the scan goes on as if setup had
// made that file. So an agent that installs again what git does not ignore has changed nothing.
func (s *scanner) adoptInstalled(ctx context.Context, f scannedFile) bool {
	for _, layer := range s.layers {
		c := &fileio.Cursor{Root: layer}
		state := stateAt(ctx, c, f.path)
		c.Close()
		if state != (fileState{}) {
			s.setup[f.path] = setupFile{Stamp: state}
			return true
		}
	}
	return false
}
