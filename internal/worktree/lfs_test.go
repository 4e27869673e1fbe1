package worktree

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/git"
)

func lfsRepo(t *testing.T, tree files) *Repo {
	if git.LookPath("git-lfs") == "" {
		if os.Getenv("LANEWARD_E2E") != "" {
			t.Fatal("git-lfs is not installed")
		}
		t.Skip("git-lfs is not installed")
	}
	r := newRepo(t, files{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
	run(t, r.Root, "lfs", "install", "--local", "--skip-repo")
	commit(t, r.Root, tree)
	return r
}

func TestLFS(t *testing.T) {
	for _, storage := range []string{"", "elsewhere"} {
		t.Run("storage="+storage, func(t *testing.T) {
			r := lfsRepo(t, nil)
			if storage != "" {
				run(t, r.Root, "config", "lfs.storage", storage)
			}
			commit(t, r.Root, files{"a.bin": "large a", "b.bin": "large b"})
			w := newLane(t, r, nil)
			equal(t, "files", read(t, w.Path()), read(t, r.Root))
			equal(t, "the person's status", run(t, w.Path(), "status", "--short"), "")
			contains(t, laneGit(t, w.Dir, "config", "filter.lfs.clean"), "laneward-guest lfs-clean")
			attempt(t, w, files{"a.bin": "large a"})
			wantChanges(t, w)

			before := read(t, r.CommonDir)
			attempt(t, w, files{"a.bin": "LARGE A", "c.bin": "large c"})
			tree := wantChanges(t, w, "modified a.bin", "added c.bin").Tree
			equal(t, "the repository", read(t, r.CommonDir), before)
			var patch strings.Builder
			check(t, w.Diff(t.Context(), tree, &patch, false))
			contains(t, patch.String(), fmt.Sprintf("+oid sha256:%x", sha256.Sum256([]byte("large c"))))
			equal(t, "export", read(t, export(t, w, tree)+"/work"), read(t, w.Path()))
			check(t, w.Apply(t.Context(), tree, r))
			equal(t, "checkout", read(t, r.Root), read(t, w.Path()))
			equal(t, "unsaved", unsaved(t, w), "")
		})
	}
}

func TestMissingLFSObjectStaysAPointer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("git-lfs asked for %s", r.URL)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 7\n", sha256.Sum256([]byte("missing")))
	r := lfsRepo(t, files{"here.bin": "here", "missing.bin": pointer, ".lfsconfig": "[lfs]\nurl = " + server.URL + "\n"})

	w := newLane(t, r, nil)
	equal(t, "files", read(t, w.Path()), read(t, r.Root))
	wantChanges(t, w)
	attempt(t, w, files{"copy.bin": pointer})
	equal(t, "export", read(t, export(t, w, evidence(t, w).Tree)+"/work"), read(t, w.Path()))
}
