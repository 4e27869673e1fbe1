package k8s

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/test/modelapi"
)

// newModel gives the person a made-up key for Claude Code, a brief, and a gateway that leads to the mock.
// before is called with the body of each request, which waits until it returns.
func (w *world) newModel(before func(r *http.Request, body string)) *modelapi.Server {
	w.t.Helper()
	api := &modelapi.Server{Key: "sk-made-up-" + randomWord() + randomWord()}
	url := w.serveHTTPS(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		before(r, string(body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		api.ServeHTTP(rw, r)
	}))
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+api.Key)
	w.write("../brief.md", "Greet the reader.\n")
	return api
}

// withClaude are the flags of a lane for newModel.
var withClaude = []string{"--json", "--agent", "claude", "--brief", "../brief.md", "--own", "src"}

// search returns a command that prints "found NAME" for each of the values that is in some process's
// environment or arguments, or in a file beneath dirs. The command holds no part of a value, which the gate would replace.
func search(dirs string, values map[string]string) string {
	var patterns, tests []string
	for name, value := range values {
		pattern := "'[" + strings.Join(strings.Split(value, ""), "][") + "]'"
		patterns = append(patterns, "-e "+pattern)
		tests = append(tests, fmt.Sprintf(`echo "$hits" | /bin/grep -q %s && echo found %s;`, pattern, name))
	}
	// Claude Code's shell has another grep, which leaves out ignored and binary files.
	return fmt.Sprintf("hits=$(LC_ALL=C /bin/grep -rsaoh --devices=skip %s /proc/[0-9]*/environ /proc/[0-9]*/cmdline %s); %s true",
		strings.Join(patterns, " "), dirs, strings.Join(tests, " "))
}

func TestClaudeCode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ".gitignore", ".env\n*.log\n")
	// The model takes its time over each request that ends a run, so that the test can look into the pod.
	paused, resume := make(chan struct{}, 10), make(chan struct{})
	api := w.newModel(func(r *http.Request, body string) {
		if strings.Contains(body, "the tool says 42") {
			paused <- struct{}{}
			select {
			case <-resume:
			case <-r.Context().Done():
			}
		}
	})
	awaitPause := func() {
		t.Helper()
		w.eventually("the model is sent the tool's output", func() bool { return len(paused) > 0 })
		<-paused
	}

	// Every search must find the canary, which is no secret. That shows that it would find the others.
	password, canary := "pw"+randomWord()+randomWord(), "canary"+randomWord()
	w.write("src/canary.txt", canary+"\n", ".env", "PAYMENTS_SECRET="+password+"\n")
	w.commit()
	values := map[string]string{"the-key": api.Key, "the-password": password, "the-canary": canary}
	hasNoSecret := func(what, text string) {
		t.Helper()
		for _, name := range []string{"the-key", "the-password"} {
			if strings.Contains(text, values[name]) || strings.Contains(text, "found "+name) {
				t.Errorf("%s is in %s", name, what)
			}
		}
	}

	const inLane = `$(ls -d /* | grep -vx -e /proc -e /sys)`
	api.Play(
		modelapi.Turn{Run: "env; cat .env; echo hello >src/a.txt; echo noted >notes.log; (" + search(inLane, values) + `) >src/search.txt; echo the tool says $((6 * 7))`},
		modelapi.Turn{Say: "I have greeted the reader."},
	)
	run := w.background(slices.Concat([]string{"run", "greet", "--remote", "--env", "BASH_DEFAULT_TIMEOUT_MS=600000"}, withClaude)...)
	awaitPause()

	firstPod := w.podOf("greet")
	// Podman's namespace can also read the files of the pod's subordinate users.
	inPod := w.kubectl("exec", firstPod, "--", "podman", "unshare", "sh", "-c", search("/home /tmp /var/tmp /run /dev/shm /etc", values))
	w.contains(inPod, "found the-canary")
	hasNoSecret("the pod's files or processes", inPod)
	hasNoSecret("the Job, the pod or their events", w.kubectl("get", "jobs,pods,events", "--output=json"))
	hasNoSecret("the pod's log", w.kubectl("logs", firstPod))
	hasNoSecret("a ConfigMap", w.kubectl("get", "configmaps", "--output=json"))
	if secrets := w.kubectl("get", "secrets", "--output=name"); secrets != "" {
		t.Errorf("the namespace has %s", secrets)
	}
	resume <- struct{}{}

	r := w.completed(w.report(run.result()), 1)
	w.holds(r.Worktree, "src/a.txt", "hello\n", "notes.log", "noted\n", "src/search.txt", "found the-canary\n")
	w.contains(r.Summary, "I have greeted the reader.")
	w.hasUsed(r, api)
	requests := api.Requests()
	heard := requests[len(requests)-1]
	if got := heard.Header.Get("X-Api-Key"); got != api.Key {
		t.Errorf("the model was sent the key %q", got)
	}
	w.contains(heard.Body, "ANTHROPIC_API_KEY=laneward-", "PAYMENTS_SECRET=")
	if strings.Contains(heard.Body, api.Key) || strings.Contains(heard.Body, password) {
		t.Error("the tool's output holds a secret")
	}
	hasNoSecret("the output of run", r.stdout+r.stderr)
	w.hasNoJobs()

	api.Play(modelapi.Turn{Run: "echo goodbye >>src/a.txt"}, modelapi.Turn{Say: "I have said goodbye too."})
	revise := w.background("revise", "greet", "Also say goodbye.", "--now", "--json")
	awaitPause() // only a resumed session holds the first run's tool output
	if w.podOf("greet") == firstPod {
		t.Error("the revision runs in the first pod")
	}
	close(resume)
	r = w.completed(w.report(revise.result()), 2)
	w.holds(r.Worktree, "src/a.txt", "hello\ngoodbye\n")
	w.contains(api.Requests()[len(requests)].Body, "I have greeted the reader.", "Also say goodbye.")
	if !r.Resumed {
		t.Errorf("it does not say that the session was resumed\n%s", r)
	}
	w.hasUsed(r, api)
	w.hasNoJobs()

	w.contains(w.ok("logs", "greet", "--attempt", "1"), "I have greeted the reader.")
	w.noError(filepath.WalkDir(filepath.Join(w.dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(api.Key)) || bytes.Contains(content, []byte(password)) {
			t.Errorf("a secret is in %s", path)
		}
		return err
	}))
}

// hasUsed fails the test unless the lane's usage is what the model has counted.
func (w *world) hasUsed(r report, api *modelapi.Server) {
	w.t.Helper()
	if used := api.Usage(); r.Usage == nil || used.Output == 0 || r.Usage.Input != used.Input || r.Usage.Output != used.Output {
		w.t.Errorf("the lane used %+v, and the model says %+v", r.Usage, used)
	}
}
