package k8s

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/lane"
)

func TestShowSaysWhyAPodWaits(t *testing.T) {
	t.Parallel()
	const image = registry + "/nobody/pushed-this:1"
	for name, test := range map[string]struct {
		cluster object
		want    []string
	}{
		"no node":  {object{"node_selector": object{"pool": "none"}}, []string{"no node takes the pod", "selector"}},
		"no image": {object{"image": image}, []string{"cannot pull the image", image}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.configure(nil, test.cluster)
			w.ok(remote("add", "stuck", "echo new >src/a.txt", "--own", "src")...)
			w.serve().await(test.want[0])
			var shown string
			// The conductor prints the reason a moment before it saves it.
			for deadline := time.Now().Add(time.Minute); !strings.Contains(shown, test.want[0]) && time.Now().Before(deadline); time.Sleep(time.Second) {
				shown = w.ok("show", "stuck")
			}
			w.contains(shown, test.want...)

			w.ok("stop", "stuck")
			w.hasNoJobs()
			w.configure(nil, nil)
			w.ok("retry", "stuck")
			w.completed(w.awaitVerdict("stuck"), 1)
		})
	}
}

func TestUnreachableCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.noError(err)
	closed := listener.Addr().String()
	w.noError(listener.Close())
	kubeconfig, err := os.ReadFile(filepath.Join(rig, "person.kubeconfig"))
	w.noError(err)
	w.write("../closed.kubeconfig", strings.ReplaceAll(string(kubeconfig), apiServer, closed))
	usual := slices.Clone(w.env)
	w.env = append(w.env, "KUBECONFIG="+filepath.Join(w.dir, "closed.kubeconfig"))

	run := remote("run", "away", "echo new >src/a.txt", "--own", "src")
	r := w.laneward(run...)
	w.contains(r.stderr, "the cluster does not answer", closed, "kubectl --context test version")
	if shown := w.show("away"); r.code != 125 || shown.Status != lane.Pending || shown.Attempts != 0 {
		t.Errorf("want exit code 125, and a pending lane with no attempt spent\n%s\n%s", r, shown)
	}
	w.contains(w.doctor(1)["cluster"].Detail, "the cluster does not answer", closed)

	w.env = usual
	w.completed(w.report(w.laneward(run...)), 1)
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	findings := w.doctor(0)
	for _, name := range []string{"cluster", "cluster rights", "registry", "remote lane"} {
		if findings[name].Status != host.OK {
			t.Errorf("%s: %+v", name, findings[name])
		}
	}
	w.hasNoJobs()

	role := decode[struct {
		Rules []struct {
			APIGroups []string `json:"apiGroups"`
			Resources []string `json:"resources"`
			Verbs     []string `json:"verbs"`
		}
	}](w, w.kubectl("get", "role", "laneward", "--output=json"))
	var rules []any
	for _, rule := range role.Rules {
		if !slices.Contains(rule.Resources, "pods/exec") {
			rules = append(rules, rule)
		}
	}
	w.kubectl("patch", "role", "laneward", "--type=merge", "--patch", w.encode(object{"rules": rules}))
	rights := w.doctor(1)["cluster rights"]
	if rights.Status != host.Fail || !strings.HasSuffix(rights.Detail, "you may not create pods/exec") || !strings.Contains(rights.Fix, "rbac.yaml") {
		t.Errorf("without pods/exec: %+v", rights)
	}
}

// doctor returns the findings by name. The command must exit with that code.
func (w *world) doctor(code int) map[string]host.Finding {
	w.t.Helper()
	r := w.laneward("doctor", "--json")
	if r.code != code {
		w.t.Fatalf("want exit code %d\n%s", code, r)
	}
	byName := map[string]host.Finding{}
	for _, finding := range decode[[]host.Finding](w, r.stdout) {
		byName[finding.Name] = finding
	}
	return byName
}
