package worktree

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/test/prereq"
)

func lfsRepo(t *testing.T, tree gittest.Files) *gitrepo.Repo {
	prereq.Slow(t)
	if git.LookPath("git-lfs") == "" {
		prereq.Missing(t, "git-lfs is not installed")
	}
	r := newRepo(t, gittest.Files{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
	gittest.Git(t, r.Root, "lfs", "install", "--local", "--skip-repo")
	gittest.Commit(t, r.Root, tree)
	return r
}

func TestLFS(t *testing.T) {
	for _, storage := range []string{"", "elsewhere"} {
		t.Run("storage="+storage, func(t *testing.T) {
			r := lfsRepo(t, nil)
			if storage != "" {
				gittest.Git(t, r.Root, "config", "lfs.storage", storage)
			}
			gittest.Commit(t, r.Root, gittest.Files{"a.bin": "large a", "b.bin": "large b"})
			w := newLane(t, r, nil)
			equal(t, "files", gittest.Read(t, w.Path()), gittest.Read(t, r.Root))
			equal(t, "the person's status", gittest.Git(t, w.Path(), "status", "--short"), "")
			contains(t, laneGit(t, w.Dir, "config", "filter.lfs.clean"), "laneward-guest lfs-clean")
			runLane(t, w, gittest.Files{"a.bin": "large a"})
			wantChanges(t, w)

			before := gittest.Read(t, r.CommonDir)
			runLane(t, w, gittest.Files{"a.bin": "LARGE A", "c.bin": "large c"})
			tree := wantChanges(t, w, "modified a.bin", "added c.bin").Tree
			equal(t, "the repository", gittest.Read(t, r.CommonDir), before)
			var patch strings.Builder
			check(t, w.Diff(t.Context(), tree, &patch, false))
			contains(t, patch.String(), fmt.Sprintf("+oid sha256:%x", sha256.Sum256([]byte("large c"))))
			equal(t, "export", gittest.Read(t, export(t, w, tree)+"/work"), gittest.Read(t, w.Path()))
			check(t, w.Apply(t.Context(), tree, r))
			equal(t, "checkout", gittest.Read(t, r.Root), gittest.Read(t, w.Path()))
			equal(t, "unsaved", unsaved(t, w), "")
		})
	}
}

func TestALaneHasOnlyTheLFSObjectsOfItsBase(t *testing.T) {
	r := lfsRepo(t, gittest.Files{"a.bin": "earlier"})
	gittest.Commit(t, r.Root, gittest.Files{"a.bin": "large a"})
	w := newLane(t, r, nil)
	oid := fmt.Sprintf("%x", sha256.Sum256([]byte("large a")))
	for _, gitDir := range []string{w.GitDir(), export(t, w, evidence(t, w).Tree) + "/git"} {
		equal(t, "objects", gittest.Read(t, gitDir+"/lfs"), gittest.Files{objstream.LFSPath("", oid): "large a"})
	}
}

func TestMissingLFSObjectStaysAPointer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("git-lfs asked for %s", r.URL)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 7\n", sha256.Sum256([]byte("missing")))
	r := lfsRepo(t, gittest.Files{"here.bin": "here", "missing.bin": pointer, ".lfsconfig": "[lfs]\nurl = " + server.URL + "\n"})

	w := newLane(t, r, nil)
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Read(t, r.Root))
	wantChanges(t, w)
	runLane(t, w, gittest.Files{"copy.bin": pointer})
	equal(t, "export", gittest.Read(t, export(t, w, evidence(t, w).Tree)+"/work"), gittest.Read(t, w.Path()))
}
