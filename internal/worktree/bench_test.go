package worktree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// largeRepo has 5,000 files of about 4 kB in 250 directories.
func largeRepo(b *testing.B) *gitrepo.Repo {
	tree := gittest.Files{".gitignore": "*.log\n"}
	for i := range 5000 {
		tree[fmt.Sprintf("p%d/q%d/f%d.go", i%10, i%250, i)] = strings.Repeat(fmt.Sprintf("line of file %4d\n", i), 230)
	}
	r := newRepo(b, tree)
	gittest.Git(b, r.Root, "gc")
	return r
}

func BenchmarkCreate(b *testing.B) {
	w := newLane(b, largeRepo(b), nil) // fills the cache
	for b.Loop() {
		b.StopTimer()
		check(b, w.Remove(b.Context()))
		b.StartTimer()
		check(b, w.Create(b.Context(), nil))
	}
}

func BenchmarkEvidence(b *testing.B) {
	w := newLane(b, largeRepo(b), nil)
	gittest.Write(b, w.Path(), gittest.Files{"p0/q0/f0.go": "edited\n", "new.go": "new\n"})
	for b.Loop() {
		evidence(b, w)
	}
}

func BenchmarkLendAndReclaim(b *testing.B) {
	w := newLane(b, largeRepo(b), nil)
	for b.Loop() {
		runLane(b, w, nil)
	}
}
