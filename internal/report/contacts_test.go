package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// withNetLog adds the lane "a", whose agent is Claude Code, and gives it a network log.
func withNetLog(t *testing.T, allow []string, lines ...string) *runnertest.Fixture {
	f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n"})
	req := f.Request("a")
	req.Spec.Command, req.Spec.Agent, req.Spec.Brief, req.Spec.Allow = nil, "claude", "Do it.", allow
	f.Add(req)
	path := logs.Of(f.Lane("a")).Net()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return f
}

func unlisted(host string) string {
	return fmt.Sprintf(`{"host": %q, "port": 443, "verdict": "blocked", "reason": "not in allowed_domains"}`, host)
}

func refused(host, path, entry string) string {
	return fmt.Sprintf(`{"host": %q, "port": 443, "verdict": "blocked", "reason": "no", "method": "PUT", "path": %q, "entry": %q}`, host, path, entry)
}

// wantRemedies compares each host's remedy, followed by those of its requests.
func wantRemedies(t *testing.T, f *runnertest.Fixture, want ...report.Remedy) {
	t.Helper()
	contacts, _, err := f.Runner.Reports.Contacts(t.Context(), "a")
	check(t, err)
	var got []report.Remedy
	for _, c := range contacts {
		got = append(got, c.Remedy)
		for _, r := range c.Refused {
			got = append(got, r.Remedy)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestARefusedRequestIsOfferedItsOwnEntry(t *testing.T) {
	t.Parallel()
	f := withNetLog(t, []string{"GET a.test/org/"}, refused("a.test", "/org/x", "PUT a.test/org/x"), refused("a.test", "/org/../x", "PUT a.test"))
	host := report.Remedy{Entry: "a.test", Listed: true}
	wholeHost := report.Remedy{Entry: "PUT a.test", Fix: "laneward allow --lane a 'PUT a.test'  # allows every path"}
	wantRemedies(t, f, host, report.Remedy{Entry: "PUT a.test/org/x", Offered: true, Fix: "laneward allow --lane a 'PUT a.test/org/x'"}, wholeHost)

	_, err := f.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Lane: "a"}, "PUT a.test/org/", true, "test")
	check(t, err)
	wantRemedies(t, f, host, report.Remedy{Entry: "PUT a.test/org/x", Listed: true}, wholeHost)
}

func TestTheAgentsAPIIsListedAndNeverOffered(t *testing.T) {
	t.Parallel()
	const api, files = "api.anthropic.com", "PUT api.anthropic.com/v1/files"
	f := withNetLog(t, []string{"*.anthropic.com"}, refused(api, "/v1/files", files), unlisted("api.openai.com"))
	want := []report.Remedy{
		{Entry: api, Listed: true},
		{Entry: files, Fix: "laneward allow --lane a '" + files + "'"}, // a wildcard does not widen the API
		{Entry: "api.openai.com", Fix: "laneward allow --lane a api.openai.com"},
	}
	wantRemedies(t, f, want...)

	_, err := f.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Lane: "a"}, "*.anthropic.com", false, "test")
	check(t, err)
	wantRemedies(t, f, want...)
}

func TestAPresetListsItsRegistry(t *testing.T) {
	t.Setenv("GOENV", "off")
	t.Setenv("GOPROXY", "https://go.example.test")
	t.Setenv("GOSUMDB", "off")
	f := withNetLog(t, nil, unlisted("go.example.test"))
	wantRemedies(t, f, report.Remedy{Entry: "go.example.test", Offered: true, Fix: "laneward allow --lane a go.example.test"})

	_, err := f.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Lane: "a"}, "@go", true, "test")
	check(t, err)
	wantRemedies(t, f, report.Remedy{Entry: "go.example.test", Listed: true})
}

func TestTrafficSinceLeavesOutAnEarlierRunsRequests(t *testing.T) {
	t.Parallel()
	const line = `{"time": "2026-01-0%dT00:00:00Z", "host": "a.test", "port": 443, "verdict": "blocked", "method": "PUT", "path": "/%[1]d"}`
	f := withNetLog(t, nil, fmt.Sprintf(line, 1), fmt.Sprintf(line, 3))
	traffic, _, err := report.TrafficSince(f.Lane("a"), 0, time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))
	check(t, err)
	if len(traffic) != 1 || len(traffic[0].Refused) != 1 || traffic[0].Refused[0].Path != "/3" {
		t.Errorf("got %+v", traffic)
	}
}
