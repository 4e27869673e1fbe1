package mounts

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	// fewestDirs is the size below which a search costs too little to be worth a record.
	fewestDirs = 50
	// settleTime is how old a directory's last change must be. File times are coarse, so
	// a change soon after another might leave the time as it was.
	settleTime = 2 * time.Second
)

// timedFileSystems are those whose times this kernel keeps itself. A network's or a FUSE driver's could be anything.
var timedFileSystems = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC}

// A searchRecord lists the directories of a tree in which a search found nothing to refuse.
//
// Nothing can be made in a directory, linked or moved into it without changing its
// ctime, which nobody can set. Mounting over it changes its device or inode. So while
// every directory has the same stamp, the search would find the same.
type searchRecord struct {
	began time.Time
	// fields are each directory's path and then its stamp.
	fields []string
	// timed says of each device seen whether it has one of timedFileSystems.
	timed map[uint64]bool
	// unreliable is set if some directory could change without a change of its stamp.
	unreliable bool
}

func newSearchRecord() *searchRecord {
	return &searchRecord{began: time.Now(), timed: map[uint64]bool{}}
}

func stampOf(stat *unix.Stat_t) string {
	return fmt.Sprint(stat.Dev, stat.Ino, stat.Ctim.Nano())
}

// add notes a directory. Call it before reading the directory, so that a change in between spoils the record.
func (r *searchRecord) add(dir string) {
	var stat unix.Stat_t
	if r.unreliable || unix.Lstat(dir, &stat) != nil {
		r.unreliable = true
		return
	}
	if _, seen := r.timed[stat.Dev]; !seen {
		var system unix.Statfs_t
		r.timed[stat.Dev] = unix.Statfs(dir, &system) == nil && slices.Contains(timedFileSystems, uint32(system.Type))
	}
	isSettled := r.began.Sub(time.Unix(stat.Ctim.Unix())) > settleTime
	r.unreliable = !isSettled || !r.timed[stat.Dev]
	r.fields = append(r.fields, dir, stampOf(&stat))
}

func recordFile(source, records string) string {
	return filepath.Join(records, fmt.Sprintf("%.16x", sha256.Sum256([]byte(source))))
}

// save stores the record if it is worth it. After a failure the tree is searched again.
func (r *searchRecord) save(source, records string) {
	if records == "" || r.unreliable || len(r.fields) < 2*fewestDirs {
		return
	}
	_ = os.Mkdir(records, 0o700) // it usually exists
	_ = renameio.WriteFile(recordFile(source, records), []byte(strings.Join(r.fields, "\x00")), 0o600)
}

// isRecorded reports whether source has been searched, and none of its directories has changed since.
func isRecorded(source, records string) bool {
	if records == "" {
		return false
	}
	text, err := os.ReadFile(recordFile(source, records))
	fields := strings.Split(string(text), "\x00")
	if err != nil || fields[0] != source || len(fields)%2 != 0 {
		return false
	}
	for pair := range slices.Chunk(fields, 2) {
		var stat unix.Stat_t
		if unix.Lstat(pair[0], &stat) != nil || stampOf(&stat) != pair[1] {
			return false
		}
	}
	return true
}
