package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestWhatRunsByItselfIsOwnedOnlyByName(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1}`, "docs/rules.md", "")
	w.noError(os.Symlink("docs/rules.md", filepath.Join(w.repo, "AGENTS.md")))
	w.commit()
	const script = `echo '{"version": 1, "allowed_domains": ["evil.example.test"]}' > .laneward/project.json
		mkdir -p .github/workflows "src/it's/.vscode"; touch .github/workflows/ci.yml .github/CODE_OF_CONDUCT.md "src/it's/.vscode/tasks.json"; echo obey > docs/rules.md`
	r := w.failed(w.run("a", script, "--own", ".", "--own", "**/*.json", "--own", "src"), lane.KindOwnership, ".laneward/project.json")
	if len(r.Reasons) != 4 {
		t.Fatal(r)
	}
	w.contains(w.ok("show", "a"), "laneward check a --own .github/workflows/ci.yml --own .laneward/project.json")
	w.refused("not completed", "apply", "a")
	w.elsewhere().replay(0, w.bundle("a"))

	for _, reason := range r.Reasons {
		w.finish(w.command("sh", "-c", reason.Fix))
	}
	w.completed(w.show("a"))
	w.completed(w.run("b", script, "--own", ".", "--own", ".laneward", "--own", ".github", "--own", "**/.vscode", "--own", "docs/rules.md"))
}

func TestAnOwnedPathThatIsNotWhatWasMeant(t *testing.T) {
	w := newWorld(t, "docs/a.md", "")
	w.refused("cannot leave anything out", "run", "a", "--own", ".", "--own", "!docs", "--", "true")
	w.refused("--own src --own docs", "run", "a", "--own", "src,docs", "--", "true")
	w.contains(w.laneward("add", "a", "--own", "scr").stderr, "there is no scr; did you mean src?")
	w.contains(w.run("a", "true", "--own", "doc").stderr, "did you mean docs?")
	w.refused("--own src --own docs", "check", "a", "--own", "src,docs")
	if r := w.laneward("add", "b", "--own", ".", "--own", "src/new"); strings.Contains(r.stderr, "warning") {
		t.Error(r)
	}
	w.repo = filepath.Join(w.repo, "src")
	w.contains(w.laneward("add", "c", "--own", ".").stderr, ". is the whole repository; for this directory alone: --own src")
}
