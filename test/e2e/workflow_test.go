package e2e

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/workflow"
)

func TestRootAndOthersReplayInTheWorkflow(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1,
		"checks": {"lane": [{"name": "greets", "command": ["sh", "-c", "echo ::error::from the lane; grep -q hello src/b"]}]}}`)
	flow := decode[workflow.Workflow](w, w.ok("init", "--ci", "github", "--json"))
	w.contains(w.laneward("init", "--ci", "github").String(), "exited 2", "exists already")
	w.commit()

	const hostile = "-o $(touch pwned) `touch pwned` \"; touch pwned; '\n::error::é.lane.tar.gz"
	w.write(flow.Bundles+"/.gitkeep", "", flow.Bundles+"/broken.lane.tar.gz", "not a bundle")
	w.completed(w.run("a", "echo hello > src/b", "--own", "src"))
	export := []string{"bundle", "a", "--thin", "-o", flow.Bundles + "/" + hostile}
	if os.Geteuid() == 0 {
		export = append(export, "--with-image") // quicker than building one for the new account
	}
	w.ok(export...)
	w.git("config", "core.compression", "0")
	w.commit()

	sum := w.script(w.dir, `tar -c -C "$1" --transform 's,^,laneward/bin/,' laneward laneward-guest | gzip -1 | tee archive | sha256sum`, bin)
	releases := w.origin(func(rw http.ResponseWriter, r *http.Request) { http.ServeFile(rw, r, w.dir+"/archive") })
	runner := w.newRunner(flow.Path)
	replay := func(bundle, sum string) jobRun {
		return runner.run("replay", map[string]string{
			"matrix.bundle": bundle, "vars.LANEWARD_ARCHIVE": "http://" + releases.address + "/laneward.tar.gz\r\n", "vars.LANEWARD_SHA256": sum,
		})
	}

	found := runner.run("find", nil)
	w.must(found.result)
	matrix := decode[[]string](w, strings.TrimPrefix(found.outputs, "bundles="))
	if slices.Sort(matrix); !slices.Equal(matrix, []string{hostile, "broken.lane.tar.gz"}) {
		t.Fatalf("the matrix is %q", matrix)
	}

	same := replay(matrix[0], sum)
	w.must(same.result)
	w.contains(same.artifact, "<testsuite", "greets")
	w.contains(same.summary, "greets")
	if !strings.HasPrefix(same.stdout, "::stop-commands::") || same.stderr != "" {
		t.Errorf("the lane's output could pass for workflow commands\n%s", same)
	}
	if exists(runner.dir, "work/pwned") {
		t.Error("a file's name was run")
	}

	broken := replay(matrix[1], sum)
	w.contains(broken.String(), "exited 2")
	w.contains(broken.artifact, "<testsuite")
	w.contains(replay(matrix[0], strings.Repeat("0", 64)).stdout, "is not LANEWARD_SHA256")
	w.contains(replay(matrix[0], "").stdout, "Set the repository variables")
}
