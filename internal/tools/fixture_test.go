package tools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/laneward/laneward/internal/tools/convert"
	"github.com/laneward/laneward/test/prereq"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == convert.Command {
		if err := convert.Work(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// A fixture is a Host that runs commands directly, without a container, and allows
// only its own test server.
type fixture struct {
	*Host
	t       *testing.T
	url     string
	ran     [][]string
	refused []string
	asked   []Approval
}

func newFixture(t *testing.T, origin http.HandlerFunc) *fixture {
	server := httptest.NewServer(origin)
	t.Cleanup(server.Close)
	r := &fixture{t: t, url: server.URL}
	r.Host = &Host{
		Dir: t.TempDir(), MayCreate: true, Search: Search{URL: server.URL}, Run: r.exec,
		LogRefused: func(_, url string) { r.refused = append(r.refused, url) },
		Check: func(_, raw string) (*Refusal, error) {
			u, err := url.Parse(raw)
			if err != nil || u.Host == server.Listener.Addr().String() {
				return nil, err
			}
			return &Refusal{Entry: u.Host, Fix: "laneward allow " + u.Host}, nil
		},
		RequestApproval: func(_ context.Context, tool string, args Arguments) (Approval, error) {
			r.asked = append(r.asked, NewApproval(tool, args, time.Now()))
			return r.asked[len(r.asked)-1], nil
		},
	}
	if _, err := exec.LookPath("curl"); err != nil && origin != nil {
		prereq.Missing(t, "curl is not installed")
	}
	return r
}

func (r *fixture) exec(ctx context.Context, c Command) (int, error) {
	r.ran = append(r.ran, c.Argv)
	if c.Laneward {
		c.Argv = append([]string{"/proc/self/exe"}, c.Argv...) // see TestMain
	}
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	// The race detector would otherwise pause for a second at each exit.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}

func (r *fixture) set() *Set { return New(r.Host, func(err error) { r.t.Error(err) }) }

func (r *fixture) call(name string, args Arguments) Result {
	return r.set().Call(r.t.Context(), name, args)
}

// mustSucceed returns the text of a call that must succeed.
func (r *fixture) mustSucceed(name string, args Arguments) string {
	r.t.Helper()
	result := r.call(name, args)
	if !result.Success {
		r.t.Fatalf("%s %.200v: %.500s", name, args, result.Text())
	}
	return result.Text()
}

// mustFail fails the test unless the call fails with a text that contains each of
// wanted.
func (r *fixture) mustFail(name string, args Arguments, wanted ...string) {
	r.t.Helper()
	result := r.call(name, args)
	if result.Success {
		r.t.Errorf("%s %.200v succeeded: %.500s", name, args, result.Text())
	}
	contains(r.t, result.Text(), wanted...)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.1000s", want, text)
		}
	}
}
