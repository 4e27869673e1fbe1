package worktree

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/submodule"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

func TestSubmodulesArrive(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{"a": "1"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "2"})
	p := exportLane(t, w, "")
	arrived := p.wantSameAfterImport(t, w)
	work := asInContainer(t, arrived, p.Delivery.Tree)
	equal(t, "status", gittest.Git(t, work, "status", "--short"), " M a")
	equal(t, "history", gittest.Git(t, work+"/vendor/lib", "log", "--format=%s"), "Add a submodule")

	runLane(t, w, gittest.Files{"vendor/lib/data/case": "2"})
	p = exportLane(t, w, "")
	equal(t, "the change holds what was not edited", strings.Contains(p.change.String(), "#!run"), false)
	checkout := gittest.TempDir(t)
	gittest.Git(t, checkout, "clone", "--quiet", r.Root, ".")
	wantInputError(t, p.takeSourceFrom(t, checkout), "vendor/lib is not initialised", "git submodule update --init")
	gittest.Git(t, checkout, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	check(t, p.takeSourceFrom(t, checkout))
	wantChanges(t, p.wantSameAfterImport(t, w), "modified a", "modified vendor/lib/data/case")
}

func TestLFSFilesOfASubmoduleArrive(t *testing.T) {
	r := lfsRepo(t, nil)
	gittest.Git(t, r.Root, "init", "lib")
	gittest.Git(t, r.Root+"/lib", "lfs", "install", "--local", "--skip-repo")
	gittest.Commit(t, r.Root+"/lib", gittest.Files{".gitattributes": "*.dat filter=lfs\n", "a.dat": "large a"})
	gittest.Commit(t, r.Root, nil)
	w := newLane(t, r, nil)
	equal(t, "content", gittest.Read(t, w.Path())["lib/a.dat"], "large a")
	p := exportLane(t, w, "")
	p.wantSameAfterImport(t, w)
	check(t, p.takeSourceFrom(t, r.Root))
	p.wantSameAfterImport(t, w)
}

func TestForgedSubmodulesAreRefused(t *testing.T) {
	t.Parallel()
	f := new(objectForger)
	blob, absent := f.add("blob", strings.Repeat("x", 1<<20)), strings.Repeat("1", 40)
	commit := func(tree string) string {
		return f.add("commit", "tree "+tree+"\nauthor a <a@example.test> 0 +0000\ncommitter a <a@example.test> 0 +0000\n\nforged\n")
	}
	tree := f.tree("100644 a", blob)
	for range 12 {
		tree = f.tree("40000 a", tree, "40000 b", tree)
	}
	large := commit(tree) // 4 GiB, half of the limit
	top := f.tree("160000 a", large, "160000 b", large, "160000 c", large, "160000 d", absent)
	base := commit(top)

	for words, pins := range map[string]submodule.Pins{
		"":                 {{Path: "a", Commit: large}},
		"is too large":     {{Path: "a", Commit: large}, {Path: "b", Commit: large}, {Path: "c", Commit: large}},
		"lacks the commit": {{Path: "d", Commit: absent}},
		"no submodule a":   {{Path: "a", Commit: base}},
		"no submodule ../": {{Path: "../a", Commit: large}},
	} {
		if _, err := receive(t, transfer.Delivery{Origin: base, Base: base, Tree: top, Submodules: pins}, f.String()); words == "" {
			check(t, err)
		} else {
			wantInputError(t, err, words)
		}
	}
}
