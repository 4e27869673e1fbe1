package e2e

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/services/server"
)

// psql is a shell command that prints the bare result of its argument.
const psql = `psql "$DATABASE_URL" -qAtv ON_ERROR_STOP=1 -c `

func (w *world) databaseContainers() string {
	w.t.Helper()
	return databaseContainers(w.t, w.homeID(), "{{.Names}}")
}

func (w *world) sql(id, statement string) string {
	w.t.Helper()
	return strings.TrimSpace(w.ok("db", "shell", id, "--", "-qAtc", statement))
}

func TestDatabaseOfALane(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n")
	w.write(".env", "DATABASE_URL=postgres://me:real-password@db.example.test/prod?application_name=app\nDATABASE_PASSWORD=real-password\n")
	w.env = append(w.env, "DATABASE_URL=postgres://me:real-password@db.example.test/prod", "PGPASSWORD=real-password", "PGSERVICE=none")

	if r := w.completed(w.run("a", "true", "--own", "src")); r.Database != nil || exists(r.Worktree, "../db") {
		t.Errorf("a lane that never connected has a database\n%s", r)
	}
	r := w.completed(w.run("b", `
		env; cat .env; . ./.env
		`+psql+`"CREATE TABLE kept AS SELECT 'name=' || current_database()"
		createdb more_test && psql -d more_test -Atc "SELECT 'second=' || current_database()"`, "--own", "lib"))
	w.contains(r.stderr, "DATABASE_URL=postgres://lane:", "@127.0.0.1:5432/laneward_lane_b?application_name=app", "second=more_test")
	way, _ := server.ChooseStarter(t.Context(), findEngine(t))
	if db := w.show("b").Database; strings.Contains(r.stderr, "real-password") || db == nil || db.Running || db.StartedBy != way || w.databaseContainers() != "" {
		t.Errorf("after the lane has ended, its database is %+v\n%s", db, r)
	}
	w.contains(w.ok("show", "b"), "laneward_lane_b")
	w.contains(w.sql("b", "TABLE kept"), "name=laneward_lane_b")

	address := strings.TrimSpace(w.ok("db", "url", "b"))
	parsed, err := url.Parse(address)
	check(t, err)
	if parsed.Hostname() != "127.0.0.1" {
		t.Fatalf("db url printed %s", address)
	}
	if got, err := query(t.Context(), address, dialer("tcp", parsed.Host), "TABLE kept"); got != "name=laneward_lane_b" {
		t.Errorf("through db url: %q, %v", got, err)
	}
	if again := strings.TrimSpace(w.ok("db", "url", "b")); again != address || !w.show("b").Database.Running {
		t.Errorf("db url printed %s, then %s", address, again)
	}
	// The port is open on the host, and no lane can get to it.
	if r := w.sh("a", "psql '"+address+"' -c 'TABLE kept'"); r.code == 0 || !strings.Contains(r.stderr, "refused") {
		t.Error(r)
	}

	// A pool reconnects until the port has closed.
	var pool sync.WaitGroup
	pool.Go(func() {
		for err := error(nil); !errors.Is(err, syscall.ECONNREFUSED) && t.Context().Err() == nil; {
			_, err = query(t.Context(), address, dialer("tcp", parsed.Host), "SELECT pg_sleep(60)")
		}
	})
	w.ok("rm", "--force", "b")
	w.eventually("the port closes", func() bool {
		conn, err := dialer("tcp", parsed.Host)(t.Context())
		return err != nil || conn.Close() != nil
	})
	pool.Wait()
	if left := w.databaseContainers(); left != "" || exists(r.Worktree, "..") {
		t.Errorf("rm left %q, or the lane's directory", left)
	}
}

func TestDatabaseForFiveLanesAtOnce(t *testing.T) {
	w := newWorld(t)
	var ids []string
	var running []*process
	for n := range 5 {
		id := fmt.Sprint(strings.Repeat("x", 63), n) // longer than a database's name may be
		ids = append(ids, id)
		running = append(running, w.background("run", id, "--json", "--own", fmt.Sprint("dir", n), "--", "sh", "-ec",
			psql+fmt.Sprintf(`"CREATE TABLE mine AS SELECT %d"; echo "url $DATABASE_URL created"`, n)+`
			until `+psql+`"TABLE released" 2>/dev/null; do sleep 0.2; done; echo "mine holds $(`+psql+`"TABLE mine")"`))
	}
	names := map[string]bool{}
	for n, p := range running {
		p.await(" created")
		names[w.show(ids[n]).Database.Name] = true
	}
	if len(names) != 5 || len(strings.Fields(w.databaseContainers())) != 5 {
		t.Errorf("databases %v in containers %q", names, w.databaseContainers())
	}
	for n, p := range running {
		w.sql(ids[n], "CREATE TABLE released ()")
		w.contains(w.completed(w.report(p.wait())).stderr, fmt.Sprintf("mine holds %d\n", n))
	}

	stolen := strings.TrimSpace(w.must(w.sh(ids[0], `echo "$DATABASE_URL"`)))
	if r := w.sh(ids[1], "psql '"+stolen+"' -c 'TABLE mine'"); r.code == 0 || !strings.Contains(r.stderr, "password authentication failed") {
		t.Error(r)
	}
}

func TestDatabaseIsMigratedAfreshForChecks(t *testing.T) {
	w := newWorld(t, "db/schema.sql", "CREATE TABLE users (id int);\n", ".laneward/project.json", `{"version": 1,
		"database": {"migrate": ["psql", "-qv", "ON_ERROR_STOP=1", "-f", "db/schema.sql"]},
		"checks": {"lane": [{"name": "test", "command": ["psql", "-c", "SELECT email FROM users"]}]}}`)
	w.failed(w.run("a", psql+`"ALTER TABLE users ADD email text"`, "--own", "db"), "check", "test")
	w.sql("a", "SELECT email FROM users")

	w.must(w.sh("a", "echo 'ALTER TABLE users ADD email text; INSERT INTO users VALUES (7);' >>db/schema.sql"))
	if r := w.completed(w.report(w.laneward("check", "a", "--json"))); r.Checks[0].Status != lane.CheckPassed {
		t.Error(r)
	}
	w.ok("db", "reset", "a")
	if got := w.sql("a", "SELECT id FROM users"); got != "7" {
		t.Errorf("after db reset, users holds %q", got)
	}

	w.write("db/schema.sql", "CREATE TABEL users;\n")
	w.commit()
	r := w.failed(w.run("broken", "echo the agent ran", "--own", "src"), "setup", "db/schema.sql exited")
	if w.contains(r.Reasons[0].Output, `"TABEL"`); strings.Contains(r.stderr, "the agent ran") || w.databaseContainers() != "" {
		t.Error(r)
	}

	w.write(".laneward/project.json", `{"checks": {"lane": [{"name": "test", "command": ["sh", "-c", "echo no such table; exit 1"]}]}}`)
	unmigrated := w.laneward("check", "a", "--accept", "settings")
	w.contains(unmigrated.stderr, "set database.migrate")
	w.contains(unmigrated.stdout, "laneward logs a")
}

func TestDatabaseOnAndOff(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n")
	const none = `test -z "${DATABASE_URL-}"; ! pg_isready -h 127.0.0.1`
	if r := w.completed(w.run("on", "true", "--own", "a", "--db")); r.Database == nil {
		t.Error(r)
	}
	w.completed(w.run("off", none, "--own", "b", "--no-db"))
	if r := w.laneward("db", "url", "off"); r.code != 2 || !strings.Contains(r.stderr, "has no database") {
		t.Error(r)
	}
	w.write(".env", "DATABASE_URL=mysql://me:real-password@db.example.test/prod\n")
	r := w.completed(w.run("mysql", "cat .env; "+none, "--own", "c"))
	if w.contains(r.stderr, "not PostgreSQL"); strings.Contains(r.stderr, "real-password") {
		t.Error(r)
	}
}

func TestDatabaseAfterItsLaneIsKilled(t *testing.T) {
	w := newWorld(t)
	abandon := func(id string) {
		p := w.background("run", id, "--own", id, "--", "sh", "-ec", psql+`"CREATE TABLE kept AS SELECT 'committed'"; echo stored; sleep 600`)
		p.await("stored")
		check(t, p.Process.Kill())
		p.wait()
	}
	abandon("a")
	if r := w.show("a"); r.Database.Running || w.databaseContainers() != "" {
		t.Errorf("recovery left the server running\n%s", r)
	}

	// gc spares a server that the person uses, and stops one that nobody does.
	shell := w.background("db", "shell", "a", "--", "-c", "TABLE kept", "-c", "SELECT pg_sleep(600)")
	shell.await("committed")
	if removed := w.ok("gc", "--json"); !strings.Contains(removed, `"containers": []`) {
		t.Errorf("while db shell ran, gc removed %s", removed)
	}
	spared := w.databaseContainers()
	check(t, shell.Process.Kill())
	shell.wait()
	if w.ok("gc"); spared == "" || w.databaseContainers() != "" {
		t.Errorf("gc left %q while db shell ran, and %q after", spared, w.databaseContainers())
	}

	abandon("b")
	orphan := w.databaseContainers()
	state, err := filepath.Glob(filepath.Join(w.dir, "state/laneward.db*"))
	check(t, err)
	for _, file := range state {
		check(t, os.Remove(file))
	}
	if w.contains(w.ok("gc", "--force", "--json"), orphan); orphan == "" || w.databaseContainers() != "" {
		t.Errorf("gc was to remove %q, and left %q", orphan, w.databaseContainers())
	}
}

func TestRootAndOthersHaveADatabase(t *testing.T) {
	w := newWorld(t)
	r := w.completed(w.run("a", psql+`"CREATE TABLE o (uid text); COPY o FROM PROGRAM 'id -u'; SELECT 'uid=' || uid FROM o"`, "--own", "src"))
	w.contains(r.stderr, fmt.Sprintf("uid=%d\n", findEngine(t).UID))
	way, why := server.ChooseStarter(t.Context(), findEngine(t))
	if w.contains(w.ok("doctor"), "✓ database", why); r.Database.StartedBy != way {
		t.Error(r)
	}
}
