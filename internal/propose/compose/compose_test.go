package compose

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// A project holds committed files. A name that starts with "?" is there, but not committed.
type project map[string]string

func (p project) Has(name string) bool    { return p.Text(name) != "" }
func (p project) Text(name string) string { return p[name] + p["?"+name] }
func (p project) Find(pattern string) []string {
	var found []string
	for name := range p {
		if ok, _ := path.Match(pattern, name); ok && name[0] != '?' {
			found = append(found, name)
		}
	}
	return found
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	gotText, _ := json.Marshal(got)
	wantText, _ := json.Marshal(want)
	if string(gotText) != string(wantText) {
		t.Errorf("\n got %s\nwant %s", gotText, wantText)
	}
}

func firstStack(t *testing.T, p project) Stack {
	t.Helper()
	stacks, err := All(p)
	if err != nil || len(stacks) == 0 {
		t.Fatalf("got %v, %v", stacks, err)
	}
	return stacks[0]
}

// only reads a service that is written on one line.
func only(t *testing.T, definition string) Service {
	t.Helper()
	return firstStack(t, project{"compose.yml": "services:\n  db: {" + definition + "}"}).Services[0]
}

func TestPlaces(t *testing.T) {
	const whole, overlay = "services: {db: {image: redis}}", "services: {db: {ports: [1]}}"
	stacks, err := All(project{
		"compose.yaml": whole, "compose.override.yaml": overlay, "docker-compose.yml": whole,
		"docker-compose.test.yml": whole, "docker-compose-ci.yml": overlay, "docker-compose.prod.yml": whole,
		"docker/dev.compose.yml": whole, ".devcontainer/docker-compose.yml": whole, "tests/compose.yml": whole,
		"examples/compose.yml": whole, "composer.yml": whole, "?dev/compose.yml": whole, "ci/compose.yml": "# nothing yet",
		"scripts/compose.yml": "services: [",
	})
	var got []string
	for _, s := range stacks {
		got = append(got, fmt.Sprint(s.Files, s.ForTests))
	}
	same(t, got, []string{
		"[compose.yaml compose.override.yaml] false", "[compose.yaml docker-compose-ci.yml] true", "[docker-compose.test.yml] true",
		"[docker/dev.compose.yml] false", "[.devcontainer/docker-compose.yml] false", "[tests/compose.yml] true",
	})
	if err == nil || !strings.HasPrefix(err.Error(), "scripts/compose.yml: ") {
		t.Errorf("the broken file gave %v", err)
	}
}

func TestServices(t *testing.T) {
	const text = `---
x-login: &login
  POSTGRES_USER: shop
  POSTGRES_PASSWORD: 0123
x-base: &base
  profiles: [data]
services:
  app:
    build: {context: .., dockerfile: docker/Dockerfile, target: dev, args: [V=1.10, TOKEN]}
    environment: ["URL=postgres://db/shop?a=b", EMPTY=]
    command: sh -c 'sleep 1; echo $$HOME'
    depends_on: {db: {condition: service_healthy}}
    links: ["db:pg"]
  db:
    <<: *base
    image: postgres:16
    container_name: shop-db
    networks: {back: {aliases: [sql]}, front: }
    environment:
      <<: *login
      DEBUG: yes
    ports:
      - 15432:5432
    volumes: [data:/var/lib/postgresql, ./init.sql:/docker-entrypoint-initdb.d/1.sql:ro, /etc:/docker-entrypoint-initdb.d/etc]
`
	want := []Service{{
		Name: "app", Build: &Build{"docker/Dockerfile", ".", "dev", map[string]string{"V": "1.10"}},
		Env:     map[string]string{"URL": "postgres://db/shop?a=b", "EMPTY": ""},
		Command: []string{"sh", "-c", "sleep 1; echo $HOME"}, Unset: []string{"TOKEN"},
	}, {
		Name: "db", Aliases: []string{"pg", "shop-db", "sql"}, Image: "postgres:16", Ports: []Port{{5432, 15432}},
		Env:      map[string]string{"POSTGRES_USER": "shop", "POSTGRES_PASSWORD": "0123", "DEBUG": "yes"},
		Profiles: []string{"data"}, InitScripts: []string{"docker/init.sql"},
		Server: &Server{Kind: Postgres, Port: 5432, User: "shop", Password: "0123", Database: "shop"},
	}}
	for _, saved := range []string{text, strings.ReplaceAll(text, "\n", " \r\n")} {
		same(t, firstStack(t, project{"docker/compose.yml": saved}).Services, want)
	}
}

func TestPorts(t *testing.T) {
	for written, want := range map[string][]Port{
		`5432`: {{5432, 0}}, `"22:22/tcp"`: {{22, 22}}, `"127.0.0.1:1:2"`: {{2, 1}}, `"[::1]:1:2"`: {{2, 1}}, `"127.0.0.1::2"`: {{2, 0}},
		`"10-11:20-21"`: {{20, 10}, {21, 11}}, `"10-19:2"`: {{2, 0}}, `"53:53/udp"`: nil, `"${P:-1}:2"`: {{2, 1}}, `"${P}:2"`: {{2, 0}},
		`{target: 2, published: "1"}, 2`: {{2, 1}}, `{target: 2}`: {{2, 0}},
	} {
		same(t, only(t, "image: x, ports: ["+written+"]").Ports, want)
	}
}

func TestVariablesComeFromCommittedFilesAlone(t *testing.T) {
	t.Setenv("SECRET", "the host's")
	const text = `services:
  db:
    image: redis:${TAG}-alpine
    env_file: [db.env, {path: local.env, required: false}, ../outside.env]
    environment:
      SECRET:
      A: ${SECRET:-default}
      B: x${SECRET}
      C: ${NONE-${SECRET:-inner}}$$1
      D: ${SECRET:?set it}
      E: ${SECRET:+on}
`
	p := project{"compose.yml": text, "?.env": "SECRET=mine", "db.env": "A=lost\r\nF='f f'\r\nG=${F}g", "?local.env": "H=mine", "../outside.env": "I=i"}
	s := firstStack(t, p).Services[0]
	same(t, s.Env, map[string]string{"A": "default", "C": "inner$1", "E": "", "F": "f f", "G": "f fg"})
	same(t, s.Unset, []string{"SECRET", "TAG"})
	same(t, s.Image, "redis")

	s = firstStack(t, project{"compose.yml": text, ".env": "SECRET=s\nTAG=7"}).Services[0]
	same(t, s.Env, map[string]string{"SECRET": "s", "A": "s", "B": "xs", "C": "s$1", "D": "s", "E": "on"})
	same(t, s.Image, "redis:7-alpine")
}

func TestFilesAreMerged(t *testing.T) {
	stack := firstStack(t, project{
		"compose.yml": `
include: [lib/cache.yml]
services:
  db: {extends: {file: lib/base.yml, service: sql}, environment: {A: main, B: main}, ports: ["1:1"], profiles: [x]}
  copy: {extends: db}`,
		"compose.override.yml": `services: {db: {environment: [B=override], ports: !override ["2:2"], profiles: !reset []}}`,
		"lib/base.yml":         `services: {sql: {image: x, env_file: sql.env}}`,
		"lib/sql.env":          "C=file",
		"lib/cache.yml":        `services: {cache: {build: cache}}`,
	})
	same(t, stack.Service("db"), &Service{Name: "db", Image: "x", Ports: []Port{{2, 2}}, Env: map[string]string{"A": "main", "B": "override", "C": "file"}})
	same(t, stack.Service("copy").Env, map[string]string{"A": "main", "B": "main", "C": "file"})
	same(t, stack.Service("cache").Build.Dockerfile, "lib/cache/Dockerfile")
}

func TestLogins(t *testing.T) {
	for definition, want := range map[string]string{
		`image: postgres`: "postgres postgres:@5432/postgres",
		`image: "host:5000/postgis/postgis:16@sha256:ab", command: -p 5433, environment: [POSTGRES_DB=d]`: "postgres postgres:@5433/d extended",
		`image: bitnami/postgresql, environment: [POSTGRESQL_USERNAME=u, POSTGRESQL_PASSWORD=p]`:          "postgres u:p@5432/postgres",
		`image: "${REGISTRY}/mysql", environment: [MYSQL_ROOT_PASSWORD=r], command: [--port=3307]`:        "mysql root:r@3307/",
		`image: mariadb, environment: [MARIADB_USER=u, MYSQL_PASSWORD=p, MARIADB_DATABASE=d]`:             "mysql u:p@3306/d",
		`image: redis, environment: [REDIS_PASSWORD=ignored]`:                                             "redis :@6379/",
		`image: bitnami/valkey, environment: [VALKEY_PASSWORD=p]`:                                         "redis :p@6379/",
		`image: redis, command: redis-server --port 6380 --requirepass "p q"`:                             "redis :p q@6380/",
		`image: redis, command: redis-server --requirepass $NONE --port 1`:                                "redis :@1/",
		`image: redis, command: [sh, -c, redis-server --requirepass $$P], environment: [P=p]`:             "redis :p@6379/",
		`image: redis/redis-stack, environment: [REDIS_ARGS=--requirepass p]`:                             "redis :p@6379/ extended",
		`image: rediscommander/redis-commander`:                                                           "",
		`image: postgrest/postgrest`:                                                                      "",
	} {
		got := ""
		if s := only(t, definition).Server; s != nil {
			got = fmt.Sprintf("%s %s:%s@%d/%s", s.Kind, s.User, s.Password, s.Port, s.Database)
			if s.Extended {
				got += " extended"
			}
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", definition, got, want)
		}
	}
}

func TestBrokenFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"services:\n\tdb: {}":                   "no tab",
		"services:\n  db:\u00a0\n    image: a":  "no-break space",
		"services:\n  db:\n    image: [a]":      "line 3: unexpected list",
		"services:\n  db: {}\n  db: {}":         `"db" already defined`,
		"services: {db: *none}":                 "unknown anchor",
		"services: {db: {ports: [http]}}":       `service db: "http" is not a port`,
		"services: {db: {ports: [70000]}}":      "is not a port",
		"services: {db: {image: '${A'}}":        "not a valid variable",
		`services: {db: {command: "echo 'a"}}`:  "open quote",
		"services: {db: {extends: db}}":         "circle",
		"services: {db: {extends: none}}":       "no service none",
		"include: [compose.yml]":                "circle",
		"include: [../compose.yml]":             "not a committed file",
		bomb:                                    "excessive aliasing",
		strings.Repeat("#", maxFileBytes) + "#": "over the limit",
	} {
		_, err := Read(project{"compose.yml": text}, "compose.yml")
		if !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "compose.yml") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestWorkflows(t *testing.T) {
	stacks, err := Workflows(project{".github/workflows/broken.yml": "services: [", ".github/workflows/main.yaml": `
on: [push]
env: {NAME: shop, LEVEL: workflow}
jobs:
  lint:
    strategy: {matrix: "${{ fromJSON(needs.plan.outputs.matrix) }}"}
    env: ${{ fromJSON(vars.ENV) }}
  test:
    strategy:
      matrix:
        db: [{image: &old "mysql:8.0"}, {image: mariadb}]
        include: [{redis: 7.0, db: {image: other}}]
    env:
      LEVEL: job
      TOKEN: ${{ secrets.TOKEN }}
    services:
      cache: redis:${{ matrix.redis }}
      off: {image: ""}
      sql:
        image: ${{ matrix.db.image }}
        env:
          MYSQL_DATABASE: ${{ env.NAME }}
          KEY: ${{ github.ref == 'a' && 'b' || 'c' }}
        ports: [3306/tcp]
        options: >-
          --health-cmd="mysqladmin ping" -e MYSQL_ROOT_PASSWORD=${{ secrets.DB || 'root' }}
    steps:
      - uses: actions/checkout@v4
      - run: make test
        env:
          PORT: ${{ job.services.sql.ports['3306'] }}
`})
	if err == nil || !strings.HasPrefix(err.Error(), ".github/workflows/broken.yml: ") {
		t.Errorf("the broken file gave %v", err)
	}
	same(t, stacks, []Stack{{
		Files: []string{".github/workflows/main.yaml"}, ForTests: true,
		Env:   map[string]string{"NAME": "shop", "LEVEL": "job"},
		Steps: []Step{{"make test", map[string]string{"PORT": "3306"}}},
		Services: []Service{{
			Name: "cache", Image: "redis:7.0", Env: map[string]string{}, Server: &Server{Kind: Redis, Port: 6379},
		}, {
			Name: "sql", Image: "mysql:8.0", Ports: []Port{{3306, 0}}, Env: map[string]string{"MYSQL_DATABASE": "shop", "MYSQL_ROOT_PASSWORD": "root"},
			Server: &Server{Kind: MySQL, Port: 3306, User: "root", Password: "root", Database: "shop", RootPassword: "root"},
			Unset:  []string{"github.ref == 'a' && 'b' || 'c'"},
		}},
	}})
}
