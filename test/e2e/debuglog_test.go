package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestTheDebugLogHoldsEventsAndNothingPrivate(t *testing.T) {
	// Everything that the log must not hold has this in it.
	const private = "zq7private"
	w := newWorld(t, ".gitignore", ".env\n",
		".laneward/project.json", `{"checks": {"lane": [{"name": "test", "command": ["echo", "`+private+`-check"]}]}}`)
	w.write(".env", "DB_PASSWORD="+private+"-dotenv\n", "../brief.md", "Do the "+private+"-brief task.\n")
	w.env = append(w.env, "LANEWARD_DEBUG=1", "PASSED="+private+"-passed")
	file := filepath.Join(w.dir, "state", "debug.log")

	w.storeSecret("API_KEY", private+"-secret")
	r := w.completed(w.run("logged", `cat; echo "$SET $PASSED `+private+`-output"; test -n "$API_KEY"; echo b >src/`+private,
		"--own", "src", "--brief", "../brief.md", "--allow", "api.example.test", "--secret", "API_KEY=api.example.test",
		"--env", "SET="+private+"-set", "--env", "PASSED"))
	w.contains(r.stderr, "debug log: "+file, private+"-brief", private+"-set", private+"-passed", private+"-output")
	w.contains(w.ok("logs", "logged"), private+"-check")
	w.laneward("exec", "logged", "--", "sh", "-c", "exit 7", private+"-argument")
	w.laneward(private + "-command")

	h := w.hub()
	h.expect(200, "GET /lanes/logged?q="+private, "", "X-Note", private)
	h.expect(400, "POST /lanes", `{"lane_id": "../`+private+`"}`)
	h.expect(401, "GET /"+private, "", "Authorization", "Bearer "+private)
	h.expect(201, "POST /lanes", w.encode(map[string]any{
		"lane_id": "queued", "repo": w.repo, "lane_type": "read_review", "original_brief": private, "command": []string{"cat"},
	}))
	w.awaitStatus("queued", lane.Completed)
	h.end(syscall.SIGTERM)

	log := w.read(file)
	w.contains(log, `command="secret set"`, "command=run version=", "exit_code=0", "exit_code=7", "exit_code=2",
		"lane=logged status=pending", "lane=logged status=running", "lane=logged status=completed",
		`msg="container started"`, `msg="command ended"`, `msg="container closed"`,
		`msg="conductor started a lane"`, "lane=queued status=completed",
		`route="GET /lanes/{id}" status=200`, `route="POST /lanes" status=400`, `route="" status=401`)
	if strings.Contains(log, private) || strings.Contains(log, h.token) {
		t.Errorf("the log holds something private:\n%s", log)
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the log is %v, %v", info, err)
	}
}

func TestTheDebugLogIsOptional(t *testing.T) {
	w := newWorld(t)
	file := filepath.Join(w.dir, "state", "debug.log")
	if r := w.laneward("ls", "--json"); r.stderr != "" || exists(file) {
		t.Errorf("without the variable: %s", r)
	}

	w.noError(os.Mkdir(file, 0o700))
	w.env = append(w.env, "LANEWARD_DEBUG=1")
	r := w.laneward("ls", "--json")
	w.contains(r.stderr, "warning: there is no debug log")
	if r.code != 0 || r.stdout != "[]\n" {
		t.Errorf("with a log that cannot be opened: %s", r)
	}
}
