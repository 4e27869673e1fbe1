package gitrepo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestFind(t *testing.T) {
	r := newRepo(t, gittest.Files{"sub/a": "1"})
	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"link": "-> " + r.Root})
	gittest.Git(t, r.Root, "worktree", "add", dir+"/linked")
	gittest.Git(t, dir, "init", "--bare", "bare")

	equal(t, "through a symlink", *find(t, dir+"/link/sub"), Repo{r.Root, r.Root + "/.git"})
	equal(t, "linked worktree", *find(t, dir+"/linked/sub"), Repo{dir + "/linked", r.Root + "/.git"})
	for name, says := range map[string]string{".": "git init", "bare": "bare repository", "absent": "not a directory"} {
		_, err := Find(t.Context(), filepath.Join(dir, name))
		wantInputError(t, err, says)
	}

	t.Setenv("GIT_DIR", dir+"/bare")
	t.Setenv("GIT_WORK_TREE", dir)
	equal(t, "with GIT_DIR set", *find(t, r.Root), *r)
}

func TestRootFindsAnotherUsersRepository(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	r := newRepo(t, nil)
	t.Setenv("SUDO_UID", "0")
	check(t, dirtree.Chown(r.Root, 4242, 4242))
	_, err := Find(t.Context(), r.Root)
	wantInputError(t, err, "another user", "safe.directory "+r.Root)
}

func TestResolve(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Git(t, r.Root, "tag", "-am", "First", "v1")
	head := gittest.Git(t, r.Root, "rev-parse", "HEAD")
	for _, rev := range []string{"HEAD", "main", "v1", head[:10], ":/Some work"} {
		got, err := r.Resolve(t.Context(), rev)
		check(t, err)
		equal(t, rev, got, head)
	}
	for _, rev := range []string{"", "nope", "--all", "-h", "--git-dir", "HEAD:a", "^HEAD", "HEAD..HEAD", "@{u}", strings.Repeat("1", 40)} {
		_, err := r.Resolve(t.Context(), rev)
		wantInputError(t, err, "not a commit")
	}

	empty := gittest.TempDir(t)
	gittest.Git(t, empty, "init")
	_, err := find(t, empty).Resolve(t.Context(), "HEAD")
	wantInputError(t, err, "no commit yet", "git commit")
}

func TestFilesAndBlob(t *testing.T) {
	r := newRepo(t, gittest.Files{"d/a\tb\n": "#!x\n\x00", "link": "-> d"})
	entries, err := r.Files(t.Context(), "HEAD")
	check(t, err)
	oid := func(name string) string { return gittest.Git(t, r.Root, "rev-parse", "HEAD:"+name) }
	equal(t, "files", entries, []git.Entry{
		{Path: "d/a\tb\n", Mode: "100755", OID: oid("d/a\tb\n"), Size: 5},
		{Path: "link", Mode: "120000", OID: oid("link"), Size: 1},
	})
	data, err := r.Blob(t.Context(), entries[0].OID)
	check(t, err)
	equal(t, "blob", string(data), "#!x\n\x00")
}

func TestUntracked(t *testing.T) {
	r := newRepo(t, gittest.Files{".gitignore": ".env\nnode_modules/\n", "tracked/.env": "1"})
	gittest.Git(t, r.Root, "init", "nested")
	gittest.Write(t, r.Root, gittest.Files{
		".env": "1", "only/ignored/.env": "1", "new/.env.local": "1", "link/.env": "-> ../.env",
		"tracked/.env": "2", "other": "1", "node_modules/x/.env": "1", "nested/.env": "1",
		"venv/.env/bin": "1", "dangling/.env": "-> nowhere", "pipe/.env": gittest.FIFO,
	})
	got, err := r.Status(t.Context(), func(base string) bool { return strings.HasPrefix(base, ".env") })
	check(t, err)
	equal(t, "untracked", got.Untracked, []string{".env", "link/.env", "new/.env.local", "only/ignored/.env"})
}

func TestDirty(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	dirty := func() bool {
		s, err := r.Status(t.Context(), func(string) bool { return false })
		check(t, err)
		return s.Dirty
	}
	gittest.Write(t, r.Root, gittest.Files{"a": "1", "untracked": "1"})
	equal(t, "touched", dirty(), false)
	gittest.Write(t, r.Root, gittest.Files{"a": "2"})
	equal(t, "edited", dirty(), true)
	gittest.Git(t, r.Root, "add", "a")
	equal(t, "staged", dirty(), true)
}
