package propose

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

// loadable proposes settings for pairs of path and content, and fails unless they load with no warning but about trust.
func loadable(t *testing.T, host Host, files ...string) *Proposal {
	t.Helper()
	repo := sourcetest.Repository(t, files...)
	p, source := proposal(t, repo, host), sourceOf(t, repo)
	if err := p.Write(source, false); err != nil {
		t.Fatal(err)
	}
	loaded, err := source.Load()
	if err != nil || slices.ContainsFunc(loaded.Warnings, func(w string) bool { return !strings.Contains(w, "laneward trust") }) {
		t.Fatalf("%v, %q\n%s", err, loaded.Warnings, p.Project.Text())
	}
	return p
}

func compact(t *testing.T, parts ...any) string {
	t.Helper()
	text, err := json.Marshal(parts)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), `"`, "")
}

func withoutImages() Host {
	host := hostWith()
	host.HasImage = func(context.Context, string) bool { return false }
	return host
}

func TestServices(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	for name, tt := range map[string]struct {
		files []string
		want  string // the database, the services and env.set
	}{
		"a compose file": {
			[]string{"compose.yaml", `
services:
  app: {build: ., ports: ["3000:3000"]}
  db: {image: "postgres:16", ports: ["5433:5432"], environment: {POSTGRES_USER: app, POSTGRES_PASSWORD: pw}}
  cache: {image: "redis:7"}
  mail: {image: "axllent/mailpit", ports: ["8025:8025", "2525:1025"], environment: [MP_VERBOSE=1]}
  adminer: {image: adminer, ports: ["8080:8080"]}
`},
			"[{user:app,password:pw,name:app,hosts:[db],ports:[5433]}," +
				"{cache:{kind:redis},mail:{image:axllent/mailpit,port:1025,ports:[2525],env:{MP_VERBOSE:1}}},null]",
		},
		"the server for tests decides the login": {
			[]string{"docker-compose.yml", `
services:
  db: {image: postgres, environment: {POSTGRES_PASSWORD: dev}}
  test-db: {image: postgres, ports: ["5544:5432"], environment: {POSTGRES_PASSWORD: test}}
`},
			"[{user:postgres,password:test,name:postgres,hosts:[test-db,db],ports:[5544]},null,null]",
		},
		"a workflow, with the variables of its tests": {
			[]string{workflow, `
jobs:
  test:
    services:
      mysql: {image: "mysql:8", ports: ["3307:3306"], env: {MYSQL_ROOT_PASSWORD: top, MYSQL_USER: u, MYSQL_PASSWORD: pw, MYSQL_DATABASE: t}}
    env: {HOME: /root, DB_PORT: 3307, TOKEN: "${{ secrets.TOKEN }}"}
    steps: [{run: npm test, env: {DB_PASSWORD: pw}}, {run: npm publish, env: {TAG: next}}]
`},
			"[{},{mysql:{kind:mysql,user:u,password:pw,name:t,ports:[3307],env:{MYSQL_ROOT_PASSWORD:top}}},{DB_PASSWORD:pw,DB_PORT:3307}]",
		},
		"drivers alone": {
			[]string{"package.json", `{"scripts": {"migrate": "m"}, "dependencies": {"mysql2": "3", "ioredis": "5"}}`},
			"[{},{mysql:{kind:mysql,migrate:[npm,run,migrate]},redis:{kind:redis}},null]",
		},
		"two that want one port": {
			[]string{"compose.yml", "services:\n  a: {image: a/a, ports: [81]}\n  b: {image: b/b, ports: [81]}\n  'c d': {image: c/c, ports: [82]}\n"},
			"[{},{a:{image:a/a,port:81}},null]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := loadable(t, hostWith(), tt.files...).Project
			if got := compact(t, project.Database, project.Services, project.Env.Set); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}

func TestADatabasesFirstScriptsAreItsMigration(t *testing.T) {
	project := loadable(t, hostWith(), "sql/1 a.sql", "", "sql/2.sql", "", "sql/notes.txt", "",
		"compose.yml", "services:\n  db: {image: postgres, volumes: ['./sql:/docker-entrypoint-initdb.d']}").Project
	if migrate := project.Database.Migrate; len(migrate) != 6 || !slices.Equal(migrate[4:], []string{"sql/1 a.sql", "sql/2.sql"}) {
		t.Errorf("migrate: %q", migrate)
	}
}

func TestAServiceThatCannotBePulledTakesTheTick(t *testing.T) {
	files := []string{"Makefile", "test:\n\ttrue\n", "compose.yml", "services:\n  queue: {image: rabbitmq}"}
	if p := loadable(t, hostWith(), files...); !p.Found[0].Ready || p.Project.Services["queue"] == nil {
		t.Errorf("with a registry: %+v", p)
	}
	p := loadable(t, withoutImages(), files...)
	if p.Found[0].Ready || len(p.Project.Services) > 0 || !strings.Contains(strings.Join(p.Problems, ""), "rabbitmq") {
		t.Errorf("without: %+v", p)
	}
}
