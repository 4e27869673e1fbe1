package stall

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A fileLock is a line of /proc/locks: a lock that is held or waited for.
type fileLock struct {
	process Process
	// file is "MAJOR:MINOR:INODE".
	file    string
	waiting bool
}

func fileLocks() []fileLock {
	table, _ := os.ReadFile("/proc/locks") // on an error, report no locks
	var locks []fileLock
	for line := range strings.Lines(string(table)) {
		// "1: FLOCK ADVISORY WRITE 12 fe:00:345 0 EOF", with "->" after the number for a waiter.
		waiting := strings.Contains(line, "->")
		fields := strings.Fields(strings.Replace(line, "->", "", 1))
		if len(fields) < 6 {
			continue
		}
		if pid, err := strconv.Atoi(fields[4]); err == nil && pid > 0 {
			locks = append(locks, fileLock{Process(pid), fields[5], waiting})
		}
	}
	return locks
}

// Holder finds a process that holds a lock on the file at path.
func Holder(path string) (holder Process, found bool) {
	file, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	// On btrfs and overlayfs, /proc/locks gives a different device number than stat does.
	// So match only the inode, and then check that the process has this file open.
	inode := ":" + strconv.FormatUint(file.Sys().(*syscall.Stat_t).Ino, 10)
	for _, lock := range fileLocks() {
		if !lock.waiting && strings.HasSuffix(lock.file, inode) && lock.process.hasOpen(file) {
			return lock.process, true
		}
	}
	return 0, false
}

func (p Process) hasOpen(file os.FileInfo) bool {
	descriptors, _ := filepath.Glob(p.path("fd/*")) // the pattern is valid
	return slices.ContainsFunc(descriptors, func(descriptor string) bool {
		open, err := os.Stat(descriptor)
		return err == nil && os.SameFile(open, file)
	})
}

// Blocker finds a suspended process that blocks one of processes. That is either one
// of them, or the holder of a file lock that one of them waits for.
func Blocker(processes ...Process) (blocker Process, found bool) {
	if i := slices.IndexFunc(processes, Process.Suspended); i >= 0 {
		return processes[i], true
	}
	locks := fileLocks()
	for _, wanted := range locks {
		if !wanted.waiting || !slices.Contains(processes, wanted.process) {
			continue
		}
		for _, held := range locks {
			if !held.waiting && held.file == wanted.file && held.process.Suspended() {
				return held.process, true
			}
		}
	}
	return 0, false
}
