package cli

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// parseRequest gives args to the flags of `laneward add`.
func parseRequest(args ...string) (req runner.Request, err error) {
	in := new(invocation)
	add := in.add()
	add.Action = func(c *cli.Context) (err error) {
		req, err = in.request(c)
		return err
	}
	app := in.app()
	app.Commands = []*cli.Command{add}
	err = in.dispatch(context.Background(), app, append([]string{"add", "a"}, args...))
	return req, err
}

func briefFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "brief.md")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFlagsBecomeASpec(t *testing.T) {
	req, err := parseRequest("--brief", briefFile(t, textfile.BOM+"task"), "--own", "src", "--allow", "API.Example.Test",
		"--publish", "3000", "--env", "A=1", "--no-db", "--timeout", "90s", "--memory", "1g", "--attempts", "2", "--", "agent", "-x")
	want := lane.Spec{
		Brief: "task", Owned: ownership.Owned{"src"}, Allow: []string{"api.example.test"}, Publish: []uint16{3000}, Env: []string{"A=1"},
		Database: new(false), Timeout: 90 * time.Second, Memory: 1 << 30, Attempts: 2, Command: []string{"agent", "-x"},
	}
	if err != nil || req.ID != "a" || !reflect.DeepEqual(req.Spec, want) {
		t.Errorf("got %+v, %v", req, err)
	}
}

func TestABadFlagIsNamed(t *testing.T) {
	for want, args := range map[string][]string{
		"--attempts: must be from 1 to 100": {"--attempts", "0"},
		"--cpus: must be from":              {"--cpus", "NaN"},
		"--publish: cannot be port 53":      {"--publish", "53"},
		`--publish: "80:80" is not a port`:  {"--publish", "80:80"},
		"--no-db: cannot go with --db":      {"--db", "--no-db"},
		"--allow: ":                         {"--allow", "not a host"},
		"--model: must be":                  {"--model", "a\x1b"},
		"--own: has a value that is not":    {"--own", "\xff"},
		"the command must be a program":     {"--", ""},
		"brief.md is empty":                 {"--brief", briefFile(t, "")},
		"brief.md is over 1 MiB":            {"--brief", briefFile(t, textfile.BOM+strings.Repeat("x", lane.MaxBrief+1))},
	} {
		if _, err := parseRequest(args...); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFlagsKeepMethodsWithTheirHost(t *testing.T) {
	req, err := parseRequest("--allow", "head,get Code.Test/org/", "--secret", "KEY=GET,POST api.test/v1/")
	want := lane.Spec{Allow: []string{"GET,HEAD code.test/org/"}, Secrets: []string{"KEY=GET,POST api.test/v1/"}}
	if err != nil || !reflect.DeepEqual(req.Spec.Allow, want.Allow) || !reflect.DeepEqual(req.Spec.Secrets, want.Secrets) {
		t.Errorf("got %+v, %v", req.Spec, err)
	}
}
