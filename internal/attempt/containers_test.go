package attempt_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// lookEverywhere has setup and the one check run the program "look".
const lookEverywhere = `"setup": [["look", "setup"]], "checks": {"lane": [{"name": "test", "command": ["look", "check"]}]}`

// reachThroughGate shakes hands for address under the roots that the container trusts.
func reachThroughGate(call *containertest.Call, address string) error {
	conn, status, err := connect(call, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if status != http.StatusOK {
		return fmt.Errorf("the gate answered %d", status)
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(call.Spec.Etc[layout.CABundle])
	host, _, _ := strings.Cut(address, ":")
	return tls.Client(conn, &tls.Config{ServerName: host, RootCAs: trusted}).HandshakeContext(call.Context)
}

// connect asks the container's gate for a tunnel to address.
func connect(call *containertest.Call, address string) (conn net.Conn, status int, err error) {
	if conn, err = call.Dial(layout.ProxyAddress); err != nil {
		return nil, 0, err
	}
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", address)
	resp, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodConnect}) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		conn.Close()
		return nil, 0, err
	}
	return conn, resp.StatusCode, nil
}

// mapToTestServer starts a TLS server on the loopback, and returns the --map-host entry that leads address to it.
func mapToTestServer(t *testing.T, address string) []string {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return []string{address + "=" + server.Listener.Addr().String()}
}

const madeUpKey = "made-up-key-0123456789"

// withClaude asks for the preset, with a made-up key. The probe for its program finds it in the image.
func withClaude(t *testing.T, f *runnertest.Fixture, req runner.Request) runner.Request {
	f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 0 }
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpKey))
	req.Spec.Agent = "claude"
	return req
}

func TestOnlyTheAgentsContainerGetsTheAPIItsKeyAndTheTools(t *testing.T) {
	f := newFixture(t, lookEverywhere)
	const api = "api.anthropic.com:443"
	type access struct{ placeholder, api, tools, setupGit bool }
	got := map[string]access{}
	f.Runtime.Programs["look"] = func(call *containertest.Call, args []string) int {
		if strings.Contains(fmt.Sprint(call.Env, call.Spec.HomeFiles), madeUpKey) {
			t.Errorf("%s has the real key", args[0])
		}
		var a access
		a.placeholder = environ.Lookup(call.Env, "ANTHROPIC_API_KEY") != ""
		_, a.setupGit = call.Spec.Etc[layout.GitSetup]
		if conn, err := call.Dial(layout.ToolsAddress); err == nil {
			a.tools = true
			conn.Close()
		}
		a.api = reachThroughGate(call, api) == nil
		got[args[0]] = a
		return 0
	}
	req := withClaude(t, f, f.Request("a", "look agent"))
	req.Spec.MapHosts = mapToTestServer(t, api)

	wantOutcome(t, run(f, req), lane.Completed, 1)
	want := map[string]access{"setup": {setupGit: true}, "agent": {placeholder: true, api: true, tools: true}, "check": {setupGit: true}}
	if !maps.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPresetIsToldTheRulesAndItsEventsAreShownAsText(t *testing.T) {
	f := newFixture(t, goodCheck)
	var prompt []byte
	f.Runtime.Programs["claude"] = func(call *containertest.Call, _ []string) int {
		prompt, _ = io.ReadAll(call.Stdin)
		fmt.Fprint(call.Stdout, `{"type": "assistant", "message": {"content": "APPROVAL REQUIRED: may I?"}}`)
		return 0
	}
	req := withClaude(t, f, f.Request("a"))
	req.Spec.Command, req.Spec.Brief = nil, "Make it good."

	var screen strings.Builder
	_, err := f.Runner.Run(t.Context(), req, container.Streams{Stdout: &screen})
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.WaitingApproval, 1)
	if screen.String() != "APPROVAL REQUIRED: may I?\n" {
		t.Errorf("the person saw %q", screen.String())
	}
	for _, part := range []string{"Make it good.", "grep good src/a.txt", "no network"} {
		wantText(t, string(prompt), part)
	}
}

func TestChecksGetTheChangeAndNothingElseThatTheAgentWrote(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{
		".gitignore":       "*.cache\n",
		config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["look"]}]}}`,
	})
	f.Runtime.Programs["litter"] = func(call *containertest.Call, _ []string) int {
		gittest.Write(t, call.Spec.Home, gittest.Files{".profile": "export PASS=1\n"})
		return call.Run("do", "write src/a.txt good", "write src/result.cache passed")
	}
	var work, home gittest.Files
	f.Runtime.Programs["look"] = func(call *containertest.Call, _ []string) int {
		work, home = gittest.Read(t, call.Worktree().Source), gittest.Read(t, call.Spec.Home)
		return call.Run("write", "src/by-check.txt", "x")
	}

	l := run(f, f.Request("a", "litter"))
	wantOutcome(t, l, lane.Completed, 1)
	if work["src/a.txt"] != "good\n" || work["src/result.cache"] != "" || len(home) != 0 {
		t.Errorf("the check saw %q, and in its HOME %q", work, home)
	}
	if _, leaked := gittest.Read(t, files.Worktree(f.Runner.Dirs, l).Path())["src/by-check.txt"]; leaked {
		t.Error("the check wrote to the worktree")
	}
	if _, err := os.Stat(filepath.Join(l.Dir, "copy")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the copy is left: %v", err)
	}
}

func TestALaneCannotChooseItsOwnChecks(t *testing.T) {
	f := newFixture(t, goodCheck)
	req := f.Request("a", "write "+config.ProjectFile+" {}")
	req.Spec.Owned = ownership.Owned{config.ProjectFile}
	wantOutcome(t, run(f, req), lane.Failed, 1, lane.KindCheck)
}

func TestAReadOnlyLaneIsReadOnlyForItsAgentAlone(t *testing.T) {
	f := newFixture(t, lookEverywhere, `"git": {"strict": true}`)
	writable := map[string]bool{}
	f.Runtime.Programs["look"] = func(call *containertest.Call, args []string) int {
		writable[args[0]] = call.Worktree().Writable
		if _, strict := call.Spec.Etc[layout.GitStrict]; !strict {
			t.Errorf("git is not strict for %s", args[0])
		}
		return 0
	}
	req := f.Request("a", "look agent")
	req.Spec.Owned, req.Spec.ReadOnly = nil, true

	wantOutcome(t, run(f, req), lane.Completed, 1)
	if want := map[string]bool{"setup": true, "agent": false, "check": true}; !maps.Equal(writable, want) {
		t.Errorf("writable: %v", writable)
	}
}

func TestPortsArePublishedOnlyWhileTheAgentRuns(t *testing.T) {
	f := newFixture(t, lookEverywhere)
	published := map[string]int{}
	f.Runtime.Programs["look"] = func(_ *containertest.Call, args []string) int {
		published[args[0]] = len(f.Lane("a").Published)
		return 0
	}
	req := f.Request("a", "look agent")
	req.Spec.Publish = []uint16{3000, 3001}

	l := run(f, req)
	if want := map[string]int{"setup": 0, "agent": 2, "check": 0}; !maps.Equal(published, want) || len(l.Published) != 0 {
		t.Errorf("published: %v, and at the end %v", published, l.Published)
	}
}

func TestAllowAndRevokeReachARunningGate(t *testing.T) {
	f := newFixture(t)
	const host = "api.example.test"
	f.Runtime.Programs["browse"] = func(call *containertest.Call, _ []string) int {
		gateAnswers := func(want int) bool {
			conn, status, err := connect(call, host+":443")
			if err != nil {
				return false // a revoke closes a connection that is being made, with no answer
			}
			conn.Close()
			return status == want
		}
		if !gateAnswers(http.StatusForbidden) {
			t.Error("the host is not refused before it is allowed")
		}
		for _, want := range []int{http.StatusOK, http.StatusForbidden} {
			_, err := f.Runner.Allowlists.Set(call.Context, allowlist.Scope{Lane: "a"}, host, want == http.StatusOK, "test")
			must(t, err)
			if !eventually(call.Context, func() bool { return gateAnswers(want) }) {
				t.Errorf("the gate never answered %d", want)
			}
		}
		return 0
	}
	req := f.Request("a", "browse")
	req.Spec.MapHosts = mapToTestServer(t, host+":443")

	l := run(f, req)
	wantOutcome(t, l, lane.Completed, 1)
	if blocked := l.Verdict.Blocked; len(blocked) != 1 || blocked[0].Host != host+":443" || !strings.Contains(blocked[0].Fix, "--lane a") {
		t.Errorf("blocked: %+v", blocked)
	}
}
