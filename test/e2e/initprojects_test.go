package e2e

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose"
)

// initAlone runs init, and fails the test if that knows of a problem.
func (w *world) initAlone() {
	w.t.Helper()
	p := decode[propose.Proposal](w, w.ok("init", "--json"))
	if len(p.Problems) > 0 || p.Project.Image.Base != "" {
		w.t.Fatalf("this test needs a toolchain from its makers on the PATH: %q, %q", p.Problems, p.Notes)
	}
}

func TestInitChecksCgoAndEveryGoModule(t *testing.T) {
	w := newWorld(t,
		"go.work", "go 1.21\n\nuse (\n\t.\n\t./src/member\n)\n",
		"go.mod", "module example.test/app\n\ngo 1.21\n", "src/app.go", "package app\n",
		"src/app_test.go", "//go:build slow\n\npackage app\n", // without the tag, the testing library would take a minute to build
		"src/member/go.mod", "module example.test/member\n\ngo 1.21\n", "src/member/a.go", "package member\n",
		"src/apart/go.mod", "module example.test/apart\n\ngo 1.21\n", "src/apart/a.go", "package apart\n")
	w.env = append(w.env, "GOENV=off", "GOPROXY=off")
	w.initAlone()

	const cgo = `printf 'package app\n\n// int two(void) { return %s; }\nimport "C"\n\nvar Two = C.two()\n' `
	w.completed(w.run("cgo", cgo+"2 > src/c.go", "--own", "src"))
	w.failed(w.run("broken-cgo", cgo+"undeclared > src/c.go", "--own", "src"), lane.KindCheck, "test")
	w.failed(w.run("member", "echo broken >> src/member/a.go", "--own", "src"), lane.KindCheck, "test")
	w.failed(w.run("apart", "echo broken >> src/apart/a.go", "--own", "src"), lane.KindCheck, "test-src/apart")
}

func TestInitAtATerminalRunsTheChecksOfCMake(t *testing.T) {
	w := newWorld(t,
		"CMakeLists.txt", `cmake_minimum_required(VERSION 3.20)
project(two C)
option(TWO_BUILD_TESTS "Build the tests" OFF)
if(TWO_BUILD_TESTS)
  enable_testing()
  add_executable(two src/two.c)
  add_test(NAME two COMMAND two)
endif()
`, "src/two.c", "int main(void) { return 1 + 1 != 2; }\n")
	w.ok("init")
	// The first lane installs the packages, which takes longer than a terminal is watched.
	w.completed(w.run("good", "cmake -B build && echo '/* fine */' >> src/two.c", "--own", "src"))
	w.failed(w.run("bad", "sed -i s/2/3/ src/two.c", "--own", "src"), lane.KindCheck, "test")

	at := w.atTerminal(w.command("sh", "-c", "laneward init --force; echo exit $?"))
	at.press("", "exit 0")
	w.contains(at.screen.String(), "check build", "test passed")
}

// The project's test speaks to both servers as a compose file's other containers would.
func TestInitGivesTestsTheServersOfAComposeFile(t *testing.T) {
	w := newWorld(t,
		"compose.yaml", `services:
  store:
    image: postgres:16
    ports: ["5433:5432"]
    environment: {POSTGRES_USER: shop, POSTGRES_PASSWORD: shop-pw, POSTGRES_DB: orders}
    volumes: ["./sql:/docker-entrypoint-initdb.d"]
  cache:
    image: redis:7
`,
		"sql/schema.sql", "create table orders (id int);\n",
		".devcontainer.json", `{"containerEnv": {"GREETING": "hello"}, "initializeCommand": "touch on-host", "postCreateCommand": "mkdir made-by-create"}`,
		"package.json", `{"scripts": {"test": "node src/test.js"}}`, ".gitignore", "node_modules\n",
		"src/test.js", `const { equal } = require('assert');
equal(process.env.GREETING, 'hello');
require('fs').statSync('made-by-create');
for (const address of ['store:5432', 'localhost:5433']) {
  require('child_process').execFileSync('psql', ['postgres://shop:shop-pw@' + address + '/orders', '-c', 'select id from orders']);
}
const redis = require('net').connect(6379, 'cache').on('data', answer => { equal(String(answer), '+PONG\r\n'); redis.end(); });
redis.write('PING\r\n');
`)
	needServiceImages(t)
	w.env = append(w.env, "npm_config_registry=http://packages.example.test/", "npm_config_update_notifier=false", "npm_config_audit=false")
	w.configure(`{"map_hosts": ["packages.example.test:80=` + packageOrigin(t, nil) + `"]}`)
	w.initAlone()
	w.completed(w.run("good", "npm test && echo b > src/b.txt", "--own", "src"))
	w.failed(w.run("bad", "sed -i s/id/total/ sql/schema.sql", "--own", "sql"), lane.KindCheck, "test")
	if exists(w.repo, "on-host") {
		t.Error("the devcontainer's host command ran")
	}
}
