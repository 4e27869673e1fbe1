package channel

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/progress"
)

// A chat is the smallest Transport, and the test's end of it.
type chat struct {
	t        *testing.T
	in       chan Incoming
	out      chan string
	warnings chan string
	runner   *runner.Runner
}

func (c chat) Limit() int { return 4096 }

func (c chat) Send(_ context.Context, to string, m Message) error {
	if c.out <- to + ": " + m.String(); strings.HasPrefix(to, "9") { // these have blocked the bot
		return fmt.Errorf("%w for %s", ErrUndeliverable, to)
	}
	return nil
}

func (c chat) Listen(ctx context.Context, receive func(Incoming), _ func(error)) error {
	for {
		select {
		case in := <-c.in:
			receive(in)
		case <-ctx.Done():
			return nil
		}
	}
}

// newChat runs a channel that trusts "12".
func newChat(t *testing.T) chat {
	t.Parallel()
	dir, quiet := t.TempDir(), func(string, string) {}
	r, err := runner.Open(t.Context(), runner.Options{
		Dirs:     home.Dirs{State: dir, Data: dir, Logs: dir, Config: filepath.Join(dir, "config")},
		Progress: progress.Reporter{Step: quiet, Warn: quiet},
	})
	if err != nil {
		t.Fatal(err)
	}
	c, done := chat{t, make(chan Incoming), make(chan string, 100), make(chan string, 100), r}, make(chan struct{})
	c.configure(`{"whitelist": ["12"]}`)
	go func() {
		defer close(done)
		(&Channel{Name: "telegram", Transport: c, Runner: r, Warn: func(_, text string) { c.warnings <- text }}).Run(t.Context())
	}()
	t.Cleanup(func() { <-done; r.Close() })
	return c
}

func (c chat) configure(channel string) {
	_ = os.MkdirAll(c.runner.Dirs.Config, 0o700)
	if err := os.WriteFile(c.runner.Dirs.ConfigFile(), []byte(`{"tools": {"create_tool": true}, "channels": {"telegram": `+channel+`}}`), 0o600); err != nil {
		c.t.Fatal(err)
	}
}

// write returns once the channel has taken the message in.
func (c chat) write(from, text string) {
	c.in <- Incoming{Sender: from, Text: text, Sent: time.Now()}
	c.in <- Incoming{Sender: "nobody", Backlog: true}
}

// expect fails unless the next messages hold each of wanted, in any order, and returns them.
func (c chat) expect(wanted ...string) (got string) {
	c.t.Helper()
	for range wanted {
		select {
		case m := <-c.out:
			got += m + "\n"
		case <-time.After(30 * time.Second):
		}
	}
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			c.t.Fatalf("%q is missing from %q", want, got)
		}
	}
	return got
}

// changes fails unless these are all the changes of policy.
func (c chat) changes(want ...string) {
	c.t.Helper()
	history, err := c.runner.Allowlists.History(c.t.Context(), "")
	var got []string
	for _, change := range history {
		got = append(got, change.By+" "+change.Entry)
	}
	if err != nil || !slices.Equal(got, want) {
		c.t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyATrustedSenderSteers(t *testing.T) {
	c := newChat(t)
	c.write("1", "/allow stranger.test")
	c.write("12", " /Allow@lanes_bot\u00a0Mine.Test ")
	c.expect("12: allowed mine.test for every repository")

	c.configure(`{"whitelist": ["34"], "allow_unlisted_senders": true}`)
	for _, text := range []string{"/allow struck-off.test", "/lanes", "/tool read_url url=mine.test"} {
		c.write("12", text)
		if got := c.expect("12: "); got != "12: You are not on this bot's whitelist, so it takes no commands from you. Your id is:\n12\n" {
			t.Errorf("got %q", got)
		}
	}
	c.configure(`{"whitelist": ["34"]`)
	c.write("34", "/allow broken.test")
	c.configure(`{"whitelist": ["34"]}`)
	c.write("34", "/revoke mine.test")
	c.expect("34: revoked mine.test")
	c.changes("telegram:12 mine.test", "telegram:34 mine.test")
}

func TestStrangersCauseNoWarningOfTrouble(t *testing.T) {
	c := newChat(t)
	c.configure(`{"whitelist": ["92"], "allow_unlisted_senders": true}`)
	for _, from := range []string{"91", "1", "92"} { // the reply to 1 follows all that is done about 91
		c.write(from, "hello")
		c.expect(from + ": ")
	}
	for text := range c.warnings {
		if strings.Contains(text, "refused") {
			if !strings.HasSuffix(text, "for 92") {
				t.Errorf("warned %q", text)
			}
			return
		}
	}
}

func TestTheNoticeOfACallNamesWhoMadeIt(t *testing.T) {
	if got := toolNotice(tools.Approval{Caller: "mcp:7", Lane: "a"}).String(); !strings.Contains(got, "by mcp:7 ") {
		t.Errorf("got %q", got)
	}
}

func TestLateCommandsDoNotRun(t *testing.T) {
	c := newChat(t)
	c.in <- Incoming{Sender: "12", Text: "/allow queued.test", Sent: time.Now(), Backlog: true}
	c.in <- Incoming{Sender: "12", Text: "/allow old.test", Sent: time.Now().Add(-time.Hour)}
	c.expect("was not listening")
	c.write("12", "/allow fresh.test")
	c.expect("allowed fresh.test")
	c.changes("telegram:12 fresh.test")
}

func TestBadCommandsAreExplained(t *testing.T) {
	for text, want := range map[string]string{
		"allow a.test":      "/allow [METHODS] DOMAIN[/PATH] [LANE]: ",
		"/allow":            "Write it as:\n/allow [METHODS] DOMAIN[/PATH] [LANE]",
		"/allow a.test b c": "Write it as",
		"/allow *.com":      "/allow did not work",
		"/allow a.test b":   "no lane",
		"/approve":          "Write it as",
		"/stop ../b":        "/stop did not work",
		"/tool rm":          "there is no tool",
		"/tool read_url x":  "is not KEY=VALUE",
	} {
		t.Run(text, func(t *testing.T) {
			c := newChat(t)
			c.write("12", text)
			c.expect(want)
			c.changes()
		})
	}
}

func TestAToolCallRunsOnceApproved(t *testing.T) {
	c := newChat(t)
	c.write("12", `/tool create_tool name=hi description=says a=b, twice command=["echo", "hi"]`)
	notice := c.expect("has not run", `│ create_tool {"command":["echo","hi"],"description":"says a=b, twice","name":"hi"`)
	_, approve, _ := strings.Cut(notice, "\n/approve ")
	id, _ := nextWord(approve)
	if !tools.IsApprovalID(id) {
		t.Fatalf("no id in %q", notice)
	}
	c.write("1", "/approve "+id)
	c.write("12", "/approve "+id)
	c.expect("create_tool gave:")
	c.write("12", "/approve "+id)
	c.expect("has been answered")
	c.write("12", "/tool hi")
	c.expect("once laneward serve has been restarted")
}

func TestAllowTakesMethodsAsAWord(t *testing.T) {
	c := newChat(t)
	for _, step := range [][2]string{
		{"/allow get,head code.test/org/", "allowed GET,HEAD code.test/org/ for every repository"},
		{"/revoke GET,HEAD code.test/org/", "revoked GET,HEAD code.test/org/"},
		{"/allow PUT code.test/x nope", `no lane named "nope"`},
		{"/allow GET", "GET has no host after it"},
		{"/allow api.openai.com", "warning: the entry api.openai.com opens all of that API"},
	} {
		c.write("12", step[0])
		c.expect(step[1])
	}
	c.changes("telegram:12 GET,HEAD code.test/org/", "telegram:12 GET,HEAD code.test/org/", "telegram:12 api.openai.com")
}

func TestTheListQuotesWhatHoldsUpARemoteLane(t *testing.T) {
	job := &report.Job{Followed: true, HeldBy: "no node\n/approve b:1"}
	got := Message{}.card(report.Card{ID: "a", Status: lane.Running, Note: "prepare", Remote: true, Job: job}).String()
	if want := "a: running, remote, held up\n│ no node\n│ /approve b:1"; got != want {
		t.Errorf("got %q", got)
	}
}
