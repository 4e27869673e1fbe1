package e2e

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// editStore runs a statement on the state database, behind Laneward's back.
func (w *world) editStore(statement string) {
	w.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(w.dir, "state/laneward.db")+"?_pragma=busy_timeout(30000)")
	check(w.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	check(w.t, err)
}

func TestWorkIsGotBackFromADamagedStore(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n")
	w.write(".env", "API_KEY=sk-made-up-0123456789abcdef\n")
	worktree := w.completed(w.run("a", "echo edited > src/a.txt; echo new > src/new.txt", "--own", "src")).Worktree
	path := filepath.Join(w.dir, "state/laneward.db")
	whole := []byte(w.read(path))
	w.editStore(`UPDATE lanes SET record = json_set(record, '$.attempts', 'many', '$.spec.owned_paths', 7)`)
	const page = 4096
	for name, content := range map[string][]byte{
		"a bad record": []byte(w.read(path)),
		"garbage":      bytes.Repeat([]byte("garbage "), page),
		"truncated":    whole[:len(whole)/2],
		"emptied":      nil,
		"bad pages":    append(whole[:3*page:3*page], bytes.Repeat([]byte{0xff}, len(whole)-3*page)...),
	} {
		check(t, os.WriteFile(path, content, 0o600))
		for _, command := range []string{"ls", "show a", "diff a", "run a", "rm a", "add a", "gc"} {
			if r := w.laneward(strings.Fields(command)...); r.code != 125 || !strings.Contains(r.stderr, "database is damaged") || !strings.Contains(r.stderr, "laneward doctor") {
				t.Errorf("%s: %s", name, r)
			}
		}
		if r := w.laneward("doctor"); r.code != 1 || !strings.Contains(r.stdout, "database is damaged") {
			t.Errorf("%s: %s", name, r)
		}
	}

	// The steps are run as doctor prints them, but for ID. Nothing is deleted before gc --force.
	printed := w.laneward("doctor").stdout
	_, advice, _ := strings.Cut(printed, "database is damaged")
	steps := regexp.MustCompile(`(?m)^ +(?:fix:|then) [^:]+: (.+)$`).FindAllStringSubmatch(advice, -1)
	if len(steps) != 5 {
		t.Fatal(printed)
	}
	for _, step := range steps {
		if step[1] == "laneward gc --force" {
			w.contains(w.ok("doctor"), "not on record: a")
			w.ok("gc")
			w.contains(w.read(worktree, "src/new.txt"), "new")
		}
		w.must(w.finish(w.command("sh", "-ec", strings.NewReplacer("~", w.dir, "ID", "a").Replace(step[1]))))
	}
	if got := w.git("status", "--short"); got != "M src/a.txt\n?? src/new.txt" || exists(worktree, ".") {
		t.Errorf("the checkout has %q, or the worktree is left", got)
	}
	w.contains(w.read(w.repo, ".env"), "sk-made-up")
	w.completed(w.run("a", "true"))
}

func TestADatabaseIsMigratedAgainWheneverItIsEmpty(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"database": {"migrate": ["psql", "-c", "CREATE TABLE users AS SELECT 7 AS id"]}}`)
	const reads = `[ "$(psql -Atc 'SELECT id FROM users')" = 7 ]`
	worktree := w.completed(w.run("a", reads)).Worktree

	w.editStore(`CREATE TRIGGER refuse BEFORE UPDATE ON lanes BEGIN SELECT raise(FAIL, 'cannot be written'); END`)
	if r := w.laneward("db", "reset", "a"); r.code == 0 {
		t.Error(r)
	}
	w.editStore(`DROP TRIGGER refuse`)
	w.completed(w.run("a", reads))

	// The data goes some other way, and db shell makes an empty database in its place.
	check(t, os.Remove(filepath.Join(worktree, "../db/filled")))
	w.sql("a", "SELECT 1")
	w.completed(w.run("a", reads))
}

func TestSetupRunsAgainOnceItsDownloadsAreGone(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"setup": [["sh", "-c", "[ -e ~/tool ] || echo fetched > ~/tool"]]}`)
	w.completed(w.run("a", "cat ~/tool"))
	w.removeCaches()
	w.completed(w.run("a", "cat ~/tool"))
}
