package attempt_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/test/modelapi"
)

const apiHost = "api.anthropic.com"

// apiCertificate is the mock's.
var apiCertificate tls.Certificate

// trustMockAPI makes apiCertificate. Go reads the roots that it trusts once, so this must come before any test.
func trustMockAPI() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{DNSNames: []string{apiHost}, IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	apiCertificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	file, err := os.CreateTemp("", "roots")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := pem.Encode(file, &pem.Block{Type: "CERTIFICATE", Bytes: der}); err != nil {
		return err
	}
	os.Setenv("SSL_CERT_FILE", file.Name()) // runnertest.Main unsets it
	_, err = x509.SystemCertPool()
	return err
}

// An agentFixture has a mock of Anthropic's API, a key for it, and a "claude" that follows a script.
type agentFixture struct {
	*runnertest.Fixture
	t       *testing.T
	api     *modelapi.Server
	mapping string

	mu     sync.Mutex
	script []string
	starts []agentStart
}

// An agentStart is what the agent was started with. resumed is the session that it was to resume.
type agentStart struct{ resumed, prompt string }

// newAgentFixture gives the agent a line of script for each start. Its commands are split at ";", and the
// first that fails ends the run. Besides those of containertest there are:
//
//	ask        makes a model call, and fails unless it is answered; "ask side" is a short one to another model
//	try        makes a model call, and goes on whatever the answer
//	commit     is refused a git commit, and goes on
//	say TEXT   is the model's message
//	cost USD   ends the run with that estimate for the session
//	giveup     ends the run on an error, with exit code 0
func newAgentFixture(t *testing.T, script ...string) *agentFixture {
	f := &agentFixture{Fixture: newFixture(t, goodCheck), t: t, api: &modelapi.Server{Key: "sk-made-up-key-of-the-tests"}, script: script}
	server := httptest.NewUnstartedServer(f.api)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{apiCertificate}}
	server.StartTLS()
	t.Cleanup(server.Close)
	f.mapping = apiHost + ":443=" + server.Listener.Addr().String()
	f.storeKey(f.api.Key)

	programs := f.Runtime.Programs
	programs["sh"] = func(*containertest.Call, []string) int { return 0 } // the probe finds the agent in the image
	programs["claude"] = f.agent
	programs["ask"] = ask
	programs["try"] = func(call *containertest.Call, _ []string) int {
		ask(call, nil)
		return 0
	}
	programs["commit"] = func(call *containertest.Call, _ []string) int {
		call.Run("git", "commit")
		return 0
	}
	programs["say"] = event(`{"type": "assistant", "message": {"content": [{"type": "text", "text": %q}]}}`)
	programs["cost"] = event(`{"type": "result", "total_cost_usd": %s}`)
	programs["giveup"] = event(`{"type": "result", "subtype": "success", "is_error": true}%s`)
	return f
}

func (f *agentFixture) storeKey(value string) {
	must(f.t, secrets.Vault{Dir: f.Runner.Dirs.Secrets()}.Set("ANTHROPIC_API_KEY", value))
}

func (f *agentFixture) request(id string) runner.Request {
	spec := lane.Spec{Agent: "claude", Brief: "Make it good.", Owned: ownership.Owned{"src"}, MapHosts: []string{f.mapping}}
	return runner.Request{ID: id, Dir: f.Repo, Spec: spec}
}

// again runs the lane "a" once more.
func (f *agentFixture) again() *lane.Lane { return run(f.Fixture, runner.Request{ID: "a"}) }

// runQueued adds a lane, and runs it as the conductor does.
func (f *agentFixture) runQueued(id string) *lane.Lane {
	f.t.Helper()
	f.Add(f.request(id))
	_, err := f.Runner.RunQueued(f.t.Context(), id, false)
	must(f.t, err)
	return f.Lane(id)
}

// approve says yes to what the lane "a" asks.
func (f *agentFixture) approve() {
	f.t.Helper()
	_, err := f.Runner.Decide(f.t.Context(), "a", true, "", "test")
	must(f.t, err)
}

func (f *agentFixture) agent(call *containertest.Call, args []string) int {
	prompt, _ := io.ReadAll(call.Stdin)
	start := agentStart{prompt: string(prompt)}
	for _, arg := range args {
		if id, ok := strings.CutPrefix(arg, "--resume="); ok {
			start.resumed = id
		}
	}
	f.mu.Lock()
	f.starts = append(f.starts, start)
	number := len(f.starts)
	f.mu.Unlock()
	if number > len(f.script) {
		f.t.Errorf("the agent was started %d times", number)
		return lane.ExitNoRetry
	}
	session := start.resumed
	if session == "" {
		session = fmt.Sprint("session-", number)
	}
	fmt.Fprintf(call.Stdout, `{"type": "system", "subtype": "init", "session_id": %q}`+"\n", session)
	for command := range strings.SplitSeq(f.script[number-1], ";") {
		if code := call.Run(strings.Fields(command)...); code != 0 {
			return code
		}
	}
	return 0
}

func event(format string) containertest.Program {
	return func(call *containertest.Call, args []string) int {
		fmt.Fprintf(call.Stdout, format+"\n", strings.Join(args, " "))
		return 0
	}
}

// ask makes one model call through the lane's gate.
func ask(call *containertest.Call, args []string) int {
	transport := &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: layout.ProxyAddress}),
		DialContext:     func(_ context.Context, _, address string) (net.Conn, error) { return call.Dial(address) },
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, // a fake container has no file with the gate's certificate
	}
	defer transport.CloseIdleConnections()
	body := strings.NewReader(`{"model": "big", "stream": true, "system": "You are an agent.", "messages": []}`)
	if slices.Contains(args, "side") {
		body.Reset(`{"model": "s"}`)
	}
	request, _ := http.NewRequestWithContext(call.Context, http.MethodPost, "https://"+apiHost+"/v1/messages", body)
	key := call.Env[slices.IndexFunc(call.Env, func(entry string) bool { return environ.Name(entry) == "ANTHROPIC_API_KEY" })]
	request.Header.Set("X-Api-Key", strings.TrimPrefix(key, "ANTHROPIC_API_KEY="))
	request.Header.Set("Content-Type", "application/json")
	reply, err := transport.RoundTrip(request)
	if err != nil {
		fmt.Fprintln(call.Stdout, err)
		return 2
	}
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.StatusCode != http.StatusOK {
		return 1
	}
	return 0
}

// wantStarts fails the test unless the agent was started once for each of those sessions, where "" is a new one.
func (f *agentFixture) wantStarts(resumed ...string) []agentStart {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.EqualFunc(f.starts, resumed, func(start agentStart, id string) bool { return start.resumed == id }) {
		f.t.Fatalf("the agent was started with %.20q, want the sessions %q\n%s", f.starts, resumed, f.Messages())
	}
	return slices.Clone(f.starts)
}

func wantNoText(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in:\n%s", part, text)
	}
}

// spentBy returns what that many of the mock's replies count towards a budget.
func spentBy(replies int64) int64 {
	return replies * (modelapi.PerReply.Input + modelapi.PerReply.Output)
}
