package worktree

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// An apply works from a staging directory, which holds:
//
//	new-N    the file that action N puts into the checkout, until it has
//	old-N    what action N took out of the checkout
//	journal  the list of actions; the checkout is touched only while it exists
//	done     the journal, renamed once every action is on the disk
//
// Every action is one rename, so these names show how far a killed apply came.
const (
	stagingName = ".laneward-apply"
	journalName = "journal"
	doneName    = "done"
)

func newName(action int) string { return "new-" + strconv.Itoa(action) }
func oldName(action int) string { return "old-" + strconv.Itoa(action) }

// A journal is what an apply is about to do.
type journal struct {
	Head    string // the checkout's commit at the time
	Actions []action
}

type action struct {
	Kind actionKind
	Path string
	Sum  string // of the new file, as sumFile gives it
}

type actionKind string

const (
	actionAdd     actionKind = "add"
	actionReplace actionKind = "replace"
	actionDelete  actionKind = "delete"
	actionMkdir   actionKind = "mkdir"
	actionRmdir   actionKind = "rmdir" // of a directory that holds no files
)

// An applyPlace is a checkout in which no other process applies anything.
type applyPlace struct {
	repo   *Repo
	gitDir string // the checkout's own, also if it is a linked worktree
	unlock func()
}

// lockApply locks the git directory itself. That leaves no file behind, and
// holds across state directories.
func (r *Repo) lockApply(ctx context.Context) (*applyPlace, error) {
	gitDir, err := r.checkout().Text(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	lock := flock.New(gitDir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another apply into %s: %w", r.Root, err)
	}
	return &applyPlace{repo: r, gitDir: gitDir, unlock: func() { lock.Close() }}, nil
}

// stagingDir is in the git directory, where git clean and git add do not reach.
// If no rename leads from there to the files, it has to be among them.
func (p *applyPlace) stagingDir() string {
	if sameMount(p.gitDir, p.repo.Root) {
		return filepath.Join(p.gitDir, stagingName)
	}
	return filepath.Join(p.repo.Root, stagingName)
}

func sameMount(a, b string) bool {
	var first, second unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, a, 0, unix.STATX_MNT_ID, &first) != nil || unix.Statx(unix.AT_FDCWD, b, 0, unix.STATX_MNT_ID, &second) != nil {
		return false
	}
	known := first.Mask&second.Mask&unix.STATX_MNT_ID != 0
	sameDevice := first.Dev_major == second.Dev_major && first.Dev_minor == second.Dev_minor
	return known && sameDevice && first.Mnt_id == second.Mnt_id
}

// A transaction is a journal with the two directories that it is about.
type transaction struct {
	journal
	checkout, staging *os.Root
}

func (p *applyPlace) open(stagingDir string) (*transaction, error) {
	checkout, err := os.OpenRoot(p.repo.Root)
	if err != nil {
		return nil, err
	}
	staging, err := os.OpenRoot(stagingDir)
	if err != nil {
		checkout.Close()
		return nil, err
	}
	return &transaction{checkout: checkout, staging: staging}, nil
}

func (t *transaction) close() {
	t.checkout.Close()
	t.staging.Close()
}

// staged reports whether the staging directory holds that name.
func (t *transaction) staged(name string) bool {
	_, err := t.staging.Lstat(name)
	return err == nil
}

// begin puts the new files on the disk, and then the journal.
func (t *transaction) begin() error {
	const draft = journalName + ".new"
	f, err := t.staging.Create(draft)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := gob.NewEncoder(f).Encode(t.journal); err != nil {
		return err
	}
	names := []string{draft}
	for i := range t.Actions {
		names = append(names, newName(i), oldName(i))
	}
	if err := fileio.Flush(t.staging, names); err != nil {
		return err
	}
	if err := t.staging.Rename(draft, journalName); err != nil {
		return err
	}
	return fileio.Flush(t.staging, []string{"."})
}

func (t *transaction) readJournal() error {
	f, err := t.staging.Open(journalName)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewDecoder(f).Decode(&t.journal)
}

// flushCheckout puts on the disk the directories that the actions are in.
func (t *transaction) flushCheckout() error {
	seen := map[string]bool{}
	var dirs []string
	for _, a := range t.Actions {
		for dir := path.Dir(a.Path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	return fileio.Flush(t.checkout, dirs)
}

// discard removes the staging directory. The journal goes first, because with
// some of the other files gone it would tell a wrong story.
func (t *transaction) discard() error {
	if err := t.staging.Remove(journalName); err != nil && !fileio.Missing(err) {
		return err
	}
	return dirtree.RemoveAll(t.staging.Name())
}

// A location is a path beneath a root.
type location struct {
	root *os.Root
	name string
}

// between makes a system call on two locations, each given to it as an open
// directory and a name in that.
func between(verb string, from, to location, call func(fromDir int, from string, toDir int, to string) error) error {
	fromDir, err := from.root.OpenFile(path.Dir(from.name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := to.root.OpenFile(path.Dir(to.name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer toDir.Close()
	return os.NewSyscallError(verb, call(int(fromDir.Fd()), path.Base(from.name), int(toDir.Fd()), path.Base(to.name)))
}

// moveOver renames, in place of whatever is there.
func moveOver(from, to location) error { return between("rename", from, to, unix.Renameat) }

// moveNew renames, and fails with fs.ErrExist if something is there.
func moveNew(from, to location) error {
	return between("rename", from, to, func(fromDir int, from string, toDir int, to string) error {
		err := unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
		if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		// The file system does not know that flag.
		if unix.Fstatat(toDir, to, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil {
			return fs.ErrExist
		}
		return unix.Renameat(fromDir, from, toDir, to)
	})
}

func hardLink(from, to location) error {
	return between("link", from, to, func(fromDir int, from string, toDir int, to string) error {
		return unix.Linkat(fromDir, from, toDir, to, 0)
	})
}
