package k8s

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestDatabase(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.commitCheck(`psql "$DATABASE_URL" -v ON_ERROR_STOP=1 -c 'DROP TABLE IF EXISTS users' -f src/schema.sql
		test "$(psql "$DATABASE_URL" -Atc 'SELECT name FROM users')" = ada`)
	r := w.report(w.laneward(remote("run", "users", `
		echo "CREATE TABLE users (name text); INSERT INTO users VALUES ('ada');" >src/schema.sql
		psql "$DATABASE_URL" -v ON_ERROR_STOP=1 -f src/schema.sql
		psql "$DATABASE_URL" -Atc 'SELECT upper(name) FROM users' >src/a.txt`, "--own", "src")...))

	w.completed(r, 1)
	w.holds(r.Worktree, "src/a.txt", "ADA\n")
	if len(r.Checks) != 1 || r.Checks[0].Status != lane.CheckPassed {
		t.Errorf("its checks are %+v", r.Checks)
	}
	w.hasNoJobs()
}

func TestOwnership(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const script = "echo new >src/a.txt; echo new >README.md"
	r := w.report(w.laneward(remote("run", "outside", script, "--own", "src")...))
	isForReadme := func(reason lane.Reason) bool { return reason.Kind == lane.KindOwnership && reason.Path == "README.md" }
	if r.Status != lane.Failed || r.code != 1 || !slices.ContainsFunc(r.Reasons, isForReadme) {
		t.Fatalf("it did not fail for README.md\n%s", r)
	}
	if applied := w.laneward("apply", "outside"); applied.code == 0 {
		t.Errorf("a failed lane was applied\n%s", applied)
	}
	w.holds(w.repo, "README.md", "readme\n")

	w.completed(w.report(w.laneward(remote("run", "within", script, "--own", "src", "--own", "README.md")...)), 1)
	w.hasNoJobs()
}
