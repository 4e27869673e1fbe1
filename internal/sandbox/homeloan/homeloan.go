// Package homeloan puts files and mount points in a container's HOME for as long as that
// container runs. Call Home.Lend before it starts, and Home.TakeBack once it has ended.
//
// An earlier container may have left anything in HOME, so no link there is ever followed.
// No container may use HOME during either call.
package homeloan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
)

// Item is a file or an empty directory to lend.
type Item struct {
	// Name is a clean path within HOME.
	Name string
	// Mode has the permissions, and fs.ModeDir for a directory.
	Mode fs.FileMode
	Data []byte
}

// Home is the host's directory behind a container's HOME.
type Home struct {
	Dir string
	// Ledger is a directory that no container can reach, on the same file system. While there is a
	// loan it holds the list of changes, and whatever was in their way. So a kill loses nothing.
	Ledger string
	// UID and GID are to own what is lent. With -1 that is the caller.
	UID, GID int
}

// A change is a name that Lend creates.
type change struct {
	// Name is kept as bytes, because JSON would alter a string that is not UTF-8.
	Name  []byte
	IsDir bool
	// Displaces is set if something had that name, which then waits in the ledger.
	Displaces bool

	item Item
}

func (h Home) listFile() string       { return filepath.Join(h.Ledger, "changes.json") }
func (h Home) displaced(i int) string { return filepath.Join(h.Ledger, strconv.Itoa(i)) }

// Lend puts items in HOME, with the directories above them. It leaves out an item that is at,
// above or beneath an earlier one. It first takes back any loan that a kill has left.
func (h Home) Lend(items []Item) error {
	if err := h.TakeBack(); err != nil {
		return err
	}
	changes, err := h.changesFor(withParents(items))
	if err != nil || len(changes) == 0 {
		return err
	}
	list, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.Ledger, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(h.listFile(), list, 0o600); err != nil {
		return err
	}
	for i, c := range changes {
		if err := h.apply(i, c); err != nil {
			return fmt.Errorf("cannot put %q in the lane's HOME: %w", c.Name, err)
		}
	}
	return nil
}

// withParents returns the items that do not overlap an earlier one, each after the directories above it.
func withParents(items []Item) (all []Item) {
	isItem := map[string]bool{} // false for a directory above one
	for _, item := range items {
		_, overlaps := isItem[item.Name]
		var missing []string
		for dir := filepath.Dir(item.Name); dir != "." && dir != "/"; dir = filepath.Dir(dir) {
			taken, listed := isItem[dir]
			overlaps = overlaps || taken
			if !listed {
				missing = append(missing, dir)
			}
		}
		if overlaps {
			continue
		}
		for _, dir := range slices.Backward(missing) {
			isItem[dir] = false
			all = append(all, Item{Name: dir, Mode: fs.ModeDir | 0o755})
		}
		isItem[item.Name] = true
		all = append(all, item)
	}
	return all
}

// changesFor returns a change for each item but the directories that HOME has already.
func (h Home) changesFor(items []Item) (changes []change, err error) {
	for _, item := range items {
		if !filepath.IsLocal(item.Name) || item.Name == "." || item.Name != filepath.Clean(item.Name) {
			return nil, fmt.Errorf("%q is not a path within HOME", item.Name)
		}
		var found unix.Stat_t
		err := inParent(h.Dir, item.Name, func(dir int, base string) error {
			return unix.Fstatat(dir, base, &found, unix.AT_SYMLINK_NOFOLLOW)
		})
		if err != nil && !isAbsent(err) {
			return nil, fmt.Errorf("cannot look at %q in the lane's HOME: %w", item.Name, err)
		}
		exists := err == nil
		if exists && item.Mode.IsDir() && found.Mode&unix.S_IFMT == unix.S_IFDIR {
			continue
		}
		changes = append(changes, change{Name: []byte(item.Name), IsDir: item.Mode.IsDir(), Displaces: exists, item: item})
	}
	return changes, nil
}

func (h Home) apply(i int, c change) error {
	return inParent(h.Dir, c.item.Name, func(dir int, base string) error {
		if c.Displaces {
			if err := moveOut(dir, base, h.displaced(i)); err != nil {
				return err
			}
		}
		if err := create(dir, base, c.item); err != nil {
			return err
		}
		return unix.Fchownat(dir, base, h.UID, h.GID, unix.AT_SYMLINK_NOFOLLOW)
	})
}

// TakeBack removes what was lent, edited or not, and puts back what it displaced. A directory
// stays if the container has put something of its own in it.
func (h Home) TakeBack() error {
	list, err := os.ReadFile(h.listFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var changes []change
	_ = json.Unmarshal(list, &changes) // if a kill cut the list short, nothing was changed yet
	for i, c := range slices.Backward(changes) {
		err := h.undo(i, c)
		replaced := errors.Is(err, unix.EISDIR) || errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST)
		if err != nil && !isAbsent(err) && !replaced {
			return fmt.Errorf("cannot take %q out of the lane's HOME: %w", c.Name, err)
		}
	}
	return dirtree.RemoveAll(h.Ledger)
}

func (h Home) undo(i int, c change) error {
	if c.Displaces {
		// If it is absent, a kill came before it was moved out, or after it was put back.
		if _, err := os.Lstat(h.displaced(i)); err != nil {
			return err
		}
	}
	return inParent(h.Dir, string(c.Name), func(dir int, base string) error {
		flags := 0
		if c.IsDir {
			flags = unix.AT_REMOVEDIR
		}
		err := unix.Unlinkat(dir, base, flags)
		if !c.Displaces || err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
		return unix.Renameat(unix.AT_FDCWD, h.displaced(i), dir, base)
	})
}
