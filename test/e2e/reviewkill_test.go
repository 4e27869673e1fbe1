package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// killAfter kills the process when delay has passed since the moment came. It fails the test if the process fails before that.
func (p *process) killAfter(moment func() bool, delay time.Duration) result {
	p.w.t.Helper()
	ended := make(chan result, 1)
	go func() { ended <- p.wait() }()
	for len(ended) == 0 && !moment() {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = p.Process.Kill() // it may have ended
	r := <-ended
	if r.code > 0 {
		p.w.t.Fatal(r)
	}
	return r
}

// Each round kills revise, rebase or integrate --apply at a random moment, and then has the lane come to its verdict.
func TestRecoveryFromKillsDuringReview(t *testing.T) {
	const rounds, mainFiles = 18, 150
	onMain := func(round int) (files []string) {
		for i := range mainFiles {
			files = append(files, fmt.Sprintf("lib/%d/%d", i%10, i), fmt.Sprintln("round", round))
		}
		return files
	}
	w := newWorld(t, append(onMain(0), ".gitignore", "*.log\n", "src/notes", "",
		".laneward/project.json", `{"checks": {"lane": [{"name": "ok", "command": ["true"]}]}}`)...)
	const agent = `grep '^note ' > src/notes || true; echo a > src/a; echo ignored > src/agent.log`
	w.write("../brief.md", "Keep notes.\n")
	worktree := w.completed(w.run("a", agent, "--own", "src", "--brief", "../brief.md")).Worktree
	random, s := rand.New(rand.NewPCG(16, 50)), w.store()

	// Counting writes to the store spreads the kills over all steps, however slow the machine.
	killAtRandom := func(writes int, args ...string) (ended bool) {
		seq, err := s.LastEvent(t.Context())
		check(t, err)
		wanted := seq + int64(random.IntN(writes+1))
		delay := time.Duration(random.IntN(1<<random.IntN(8))) * time.Millisecond
		hasWritten := func() bool {
			now, _ := s.LastEvent(t.Context())
			return now >= wanted
		}
		return w.background(args...).killAfter(hasWritten, delay).code == 0
	}
	// sameRound fails the test unless all of main's files in dir are from one round, and returns that.
	sameRound := func(dir string) string {
		t.Helper()
		files := onMain(0)
		first := w.read(dir, files[0])
		for file := range slices.Chunk(files, 2) {
			if got := w.read(dir, file[0]); got != first {
				t.Fatalf("%s is from %q, and %s from %q", files[0], first, file[0], got)
			}
		}
		return first
	}

	finishedByRecovery := 0
	for round := 1; round <= rounds; round++ {
		switch note := fmt.Sprint("note ", round); round % 3 {
		case 0:
			ended := killAtRandom(6, "revise", "a", note, "--now")
			if ended && !strings.Contains(w.read(worktree, "src/notes"), note) {
				t.Fatalf("%s was lost", note)
			}
		case 1:
			w.write(onMain(round)...)
			w.commit()
			killAtRandom(2, "rebase", "a")
		case 2:
			killAtRandom(4, "integrate", "a", "--apply")
			w.ok("ls")
			w.wantAllOrNoneApplied(worktree, "src/a", "src/notes")
			w.git("checkout", "--", ".")
			w.git("clean", "--force")
		}

		r := w.show("a")
		if strings.Contains(r.stderr, "its rebase was cut short") {
			finishedByRecovery++
		}
		if r.Status == lane.Pending {
			r = w.report(w.laneward("run", "a", "--json"))
		}
		w.completed(r)
		if r.Stale || slices.ContainsFunc(r.Changed, func(path string) bool { return !strings.HasPrefix(path, "src/") }) || !exists(worktree, "src/agent.log") {
			t.Fatalf("after round %d:\n%s", round, r)
		}
		if got, want := sameRound(worktree), w.git("show", r.Base+":lib/0/0"); strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Fatalf("the worktree is from %q, and its base from %q", got, want)
		}
		for _, revision := range r.Revisions {
			w.contains(w.read(worktree, "src/notes"), revision.Text+"\n")
		}
	}
	t.Logf("recovery finished %d rebases", finishedByRecovery)
	if ids, err := s.IDs(t.Context()); err != nil || !slices.Equal(ids, []string{"a"}) {
		t.Errorf("the lanes are %q (%v)", ids, err)
	}
	w.awaitNoContainers()
}

// wantAllOrNoneApplied expects the checkout to have every one of the worktree's files, or no change at all.
func (w *world) wantAllOrNoneApplied(worktree string, files ...string) {
	w.t.Helper()
	status := w.git("status", "--porcelain")
	for _, file := range files {
		if status != "" && w.read(w.repo, file) != w.read(worktree, file) {
			w.t.Fatalf("%s was not applied with the rest:\n%s", file, status)
		}
	}
}
