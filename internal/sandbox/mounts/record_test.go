package mounts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestARecordedTreeIsSearchedAgainOnceItChanges(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	outside, records := t.TempDir(), t.TempDir()
	must(os.Mkdir(outside+"/dir", 0o755))
	must(syscall.Mkfifo(outside+"/fifo", 0o600))
	must(syscall.Mkfifo(outside+"/dir/fifo", 0o600))
	changes := map[string]func(dir string) error{
		"made":              func(dir string) error { return syscall.Mkfifo(dir+"/fifo", 0o600) },
		"linked":            func(dir string) error { return os.Link(outside+"/fifo", dir+"/fifo") },
		"in a directory":    func(dir string) error { return os.Rename(outside+"/dir", dir+"/dir") },
		"in a file's place": func(dir string) error { return os.Rename(mkfifo(t), dir+"/file") },
	}
	trees := map[string]string{}
	for name := range changes {
		tree := t.TempDir()
		for i := range fewestDirs {
			must(os.MkdirAll(fmt.Sprint(tree, "/lib/", i), 0o755))
		}
		must(os.WriteFile(tree+"/lib/7/file", nil, 0o644))
		trees[name] = tree
	}
	time.Sleep(settleTime + 100*time.Millisecond)

	for name, change := range changes {
		tree := trees[name]
		must(checkContent(tree, records))
		probe := newSearchRecord()
		probe.add(tree)
		if probe.unreliable {
			t.Skip("no record is kept on this file system")
		}
		if !isRecorded(tree, records) {
			t.Fatal("the search was not recorded")
		}
		dir := tree + "/lib/7"
		before, err := os.Stat(dir)
		must(err)
		must(change(dir))
		must(os.Chtimes(dir, before.ModTime(), before.ModTime()))
		if err := checkContent(tree, records); err == nil || !strings.Contains(err.Error(), "is a FIFO") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADirectoryThatHasJustChangedIsNotRecorded(t *testing.T) {
	t.Parallel()
	record := newSearchRecord()
	record.add(t.TempDir())
	record.add("/")
	if !record.unreliable {
		t.Error("the record counts as reliable")
	}
}

func mkfifo(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
