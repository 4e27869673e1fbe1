package hub

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

const testToken = "a-token-that-the-test-made-up"

// A fixture is a hub on a loopback port, with one repository and fake containers.
type fixture struct {
	t      *testing.T
	lanes  *runnertest.Fixture
	server *httptest.Server
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, lanes: runnertest.New(t, gittest.Files{"src/a.txt": "old\n"})}
	f.start(testToken, "a-secret")
	return f
}

// start starts a new hub on the same lanes, and sends later requests to it.
func (f *fixture) start(token, secret string) {
	f.server = httptest.NewServer((&Hub{Runner: f.lanes.Runner, Token: token, Secret: secret}).Handler())
	f.server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	f.t.Cleanup(f.server.Close)
}

// open sends a request such as "GET /lanes", with the token. headers are pairs of name and value.
func (f *fixture) open(request, body string, headers ...string) *http.Response {
	f.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(f.t.Context(), method, f.server.URL+path, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+testToken)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response, err := f.server.Client().Do(r)
	if err != nil {
		f.t.Fatal(err)
	}
	return response
}

// An answer is a reply that has been read to its end.
type answer struct {
	t      *testing.T
	header http.Header
	body   string
}

// expect sends a request as open does, and fails the test unless the reply has that status.
func (f *fixture) expect(status int, request, body string, headers ...string) answer {
	f.t.Helper()
	response := f.open(request, body, headers...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		f.t.Fatalf("%s %q: want %d, got %d, %v: %.500s", request, headers, status, response.StatusCode, err, data)
	}
	return answer{t: f.t, header: response.Header, body: string(data)}
}

func (f *fixture) get(path string) answer {
	f.t.Helper()
	return f.expect(http.StatusOK, "GET "+path, "")
}

// has fails the test unless the body holds each of wanted.
func (a answer) has(wanted ...string) {
	a.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(a.body, want) {
			a.t.Errorf("%s is missing from %.2000s", want, a.body)
		}
	}
}

func parse[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.body), &value); err != nil {
		a.t.Fatalf("%v: %.500s", err, a.body)
	}
	return value
}

// newLane returns a valid body for POST /lanes, with changes made to it.
func (f *fixture) newLane(changes object) string {
	body := object{"lane_id": "a", "original_brief": "Write b.", "owned_paths": []string{"src"}, "repo": f.lanes.Repo, "agent": "claude"}
	maps.Copy(body, changes)
	data, _ := json.Marshal(body)
	return string(data)
}

// run runs the lane "a", which owns src, to its verdict.
func (f *fixture) run(script ...string) *report.Lane {
	f.t.Helper()
	return f.lanes.Run(f.lanes.Request("a", script...))
}

// addToolCall stores a call that waits for approval, and returns its id.
func (f *fixture) addToolCall() string {
	f.t.Helper()
	call, err := f.lanes.Runner.Store.AddToolApproval(f.t.Context(), tools.NewApproval("create_tool", tools.Arguments{}, time.Now()))
	if err != nil {
		f.t.Fatal(err)
	}
	return call.ID
}

func (f *fixture) hasStatus(id string, want lane.Status) {
	f.t.Helper()
	if got := f.lanes.Lane(id).Status; got != want {
		f.t.Errorf("lane %s is %s, not %s", id, got, want)
	}
}
