package dirtree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantMode(t *testing.T, name string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(name)
	check(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
	}
}

// newHostileTree makes a closed tree with a set-uid file and a link to a file outside.
func newHostileTree(t *testing.T) (tree, outside string) {
	tree, outside = filepath.Join(t.TempDir(), "tree"), filepath.Join(t.TempDir(), "outside")
	check(t, os.MkdirAll(tree+"/d", 0o700), os.WriteFile(outside, nil, 0), os.Symlink(filepath.Dir(outside), tree+"/d/link"),
		os.WriteFile(tree+"/d/file", nil, 0), os.Chmod(tree+"/d/file", fs.ModeSetuid|0o100), os.Chmod(tree+"/d", 0))
	return tree, outside
}

func TestRemoveAllOpensDirectoriesAndFollowsNoLink(t *testing.T) {
	tree, outside := newHostileTree(t)
	check(t, RemoveAll(tree))
	if _, err := os.Lstat(tree); err == nil {
		t.Error("the tree is still there")
	}
	wantMode(t, outside, 0)
}

func TestTakeBackOpensEverythingAndFollowsNoLink(t *testing.T) {
	tree, outside := newHostileTree(t)
	check(t, RestoreAccess(tree))
	wantMode(t, tree+"/d", fs.ModeDir|0o700)
	wantMode(t, tree+"/d/file", 0o500)
	wantMode(t, outside, 0)
}
