package e2e

import (
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/test/botapi"
)

const (
	botSecret             = "made-up-bot-secret"
	botToken              = "42:" + botSecret
	botOwner, botPasserBy = 5_000_000_001, 500_000_000
	botOwnerForTheRecord  = "telegram:5000000001"
)

// A phone is the owner's chat with a bot that is logged in.
type phone struct {
	*botapi.Server
	w    *world
	seen int
}

// newPhone adds more to the person's settings.
func (w *world) newPhone(more string) *phone {
	p := &phone{Server: botapi.New(botToken, botOwner), w: w}
	server := httptest.NewServer(p)
	w.t.Cleanup(server.Close)
	w.configure(fmt.Sprintf(`{%s"channels": {"telegram": {"whitelist": [%d], "api_url": %q}}}`, more, botOwner, server.URL))
	w.contains(w.must(p.login("\ufeff"+botToken+"\r\n")), "@lanes_bot")
	return p
}

func (p *phone) login(token string) result {
	cmd := p.w.command("laneward", "channel", "login", "telegram")
	cmd.Stdin = strings.NewReader(token)
	return p.w.finish(cmd)
}

// serve starts the service, and waits until it polls.
func (p *phone) serve() *process {
	polls, service := p.Polls(), p.w.conduct()
	p.w.eventually("the bot polls", func() bool { return p.Polls() > polls }, &service.stderr)
	return service
}

// await returns the next message that holds text.
func (p *phone) await(text string) (m botapi.Message) {
	p.w.t.Helper()
	var skipped output
	p.w.eventually(fmt.Sprintf("the bot says %q", text), func() bool {
		for _, m = range p.Sent(botOwner)[p.seen:] {
			if p.seen++; strings.Contains(m.Text, text) {
				return true
			}
			fmt.Fprintln(&skipped, m.Text)
		}
		return false
	}, &skipped)
	return m
}

func (p *phone) ask(command, reply string) {
	p.w.t.Helper()
	p.Write(botOwner, command)
	p.await(reply)
}

// copyable returns the line of m that a tap copies, and that starts with prefix.
func (p *phone) copyable(m botapi.Message, prefix string) string {
	p.w.t.Helper()
	i := slices.IndexFunc(m.Code, func(code string) bool { return strings.HasPrefix(code, prefix) })
	if i < 0 {
		p.w.t.Fatalf("no line to copy starts with %q in %+v", prefix, m)
	}
	return m.Code[i]
}

func TestChannelSteersALane(t *testing.T) {
	w := newWorld(t)
	site := w.httpsSites(pages{"cdn.example.test/": "the download\n"}, "cdn.example.test")
	p := w.newPhone("")
	service := p.serve()
	w.add("a", `case "$(cat)" in
		*second*) echo waiting; sleep 600;;
		*first*) echo "APPROVAL REQUIRED: and this?";;
		*)	until curl -fs https://cdn.example.test/; do sleep 0.1; done
			curl -s 'http://h[1-3000].example.test/' >/dev/null
			echo "APPROVAL REQUIRED: tap /stop or https://lure.example.test";;
		esac`, site...)

	allow := p.copyable(p.await("Lane a is blocked"), "/allow")
	p.Write(botPasserBy, allow)
	service.await(fmt.Sprint(botPasserBy, " wrote, and is not in channels.telegram.whitelist"))
	if r := w.laneward("net", "check", "--lane=a", "cdn.example.test"); r.code != 1 {
		t.Fatalf("an unlisted sender was obeyed\n%s", r)
	}
	p.ask(allow, "Lane a: allowed cdn.example.test")

	question := p.await("│ APPROVAL REQUIRED: tap /stop")
	if strings.Contains(question.Live, "/stop") || strings.Contains(question.Live, "example.test") || question.Preview || p.seen > 6 {
		t.Errorf("message %d is %+v", p.seen, question)
	}
	first := p.copyable(question, "/approve")
	p.ask(first+" the first", "Approved")
	second := p.copyable(p.await("and this?"), "/approve")
	p.ask(first, "waits for no such decision")
	p.ask("/approve a", "Nothing was decided")
	p.ask("/lanes", second)
	p.ask(second+" the second", "Approved")
	w.awaitWaiting("a", 1)
	p.ask("/stop a", "Lane a is stopped")
	if r := w.show("a"); r.Status != lane.Pending || !r.Stopped || len(r.Decisions) != 2 || r.Decisions[1].By != botOwnerForTheRecord {
		t.Error(r)
	}
	p.ask("/revise a", "the revision is empty")
	p.ask("/revise a Use the second,\nand keep the name.", "Lane a is queued with your revision")
	if r := w.awaitStatus("a", lane.Running); len(r.Revisions) != 1 || r.Revisions[0].Text != "Use the second,\nand keep the name." {
		t.Error(r)
	}

	w.run("b", "curl -s http://late.example.test/; exit 30") // in another process, and over at once
	p.copyable(p.await("Lane b failed"), "/allow late.example.test b")
	if sent, refused := p.Sent(botPasserBy), p.Refused(); len(sent)+len(refused) > 0 {
		t.Errorf("sent to an unlisted sender: %v; refused: %q", sent, refused)
	}
}

func TestChannelAndTerminalAllowEverywhere(t *testing.T) {
	w := newWorld(t)
	site := w.httpsSites(pages{"docs.example.test/": strings.Repeat("😀", 3000) + " the end"}, "docs.example.test")
	p := w.newPhone(fmt.Sprintf(`"map_hosts": [%q], `, site[1]))
	p.serve()
	running := w.background("run", "a", "--", "sh", "-c",
		"get() { curl -fso /dev/null https://docs.example.test/; }; echo started; until get; do sleep 0.1; done; echo reached; while get; do sleep 0.1; done")
	running.await("started")

	const read = "/tool curl_request url=docs.example.test"
	p.ask(read, "/allow docs.example.test\n")
	p.ask("/allow docs.example.test", "for every repository")
	running.await("reached")
	p.Throttle(botOwner, time.Second)
	p.ask(read, "😀 the end") // in its last part

	w.repo = w.dir // which is in no repository
	w.contains(w.ok("/revoke", "docs.example.test"), "revoked docs.example.test for every repository")
	w.must(running.wait())
	p.await("Lane a completed")
	w.ok("/allow", "docs.example.test", "a")
	w.ok("allow", "--everywhere", "other.example.test")
	history := regexp.MustCompile(`  +`).ReplaceAllString(w.ok("net", "history"), "|")
	w.contains(history, "|allow docs.example.test|every repository|"+botOwnerForTheRecord, "|revoke docs.example.test|every repository|cli:",
		"|allow docs.example.test|lane a|cli:", "|allow other.example.test|every repository|cli:")
	if refused := p.Refused(); len(refused) > 1 { // the one that was told to wait
		t.Errorf("the API refused %q", refused)
	}
}

func TestChannelKeepsItsTokenAndReplaysNothing(t *testing.T) {
	w := newWorld(t)
	p, file := w.newPhone(""), filepath.Join(w.dir, "state/channels/telegram")
	var printed string
	for _, r := range []result{
		p.login(botToken + "x"), p.login(botSecret), w.laneward("channel", "login", botToken), w.laneward("channel", "login", "telegram", botToken),
	} {
		if printed += r.stdout + r.stderr; r.code != 2 || w.read(file) != botToken {
			t.Error(r)
		}
	}
	check(t, os.Chmod(file, 0o644))
	w.refused("chmod 600 "+file, "serve", "--port=0")
	check(t, os.Chmod(file, 0o600))

	p.Write(botOwner, "/allow queued.example.test")
	service := p.serve()
	p.await("was not listening")
	p.SetDown(true)
	service.await("no upstream for /bot42:***/")
	w.add("a", "true")
	w.awaitStatus("a", lane.Completed)
	p.SetDown(false)
	p.await("Lane a completed")

	p.Revoke()
	service.await("refuses the token")
	w.add("b", "true")
	w.awaitStatus("b", lane.Completed)
	w.must(service.end(syscall.SIGTERM))
	if history := w.ok("net", "history", "--json"); history != "[]\n" {
		t.Errorf("a queued command was run: %s", history)
	}

	check(t, filepath.WalkDir(filepath.Join(w.dir, "state"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path != file && strings.Contains(w.read(path), botSecret) {
			t.Errorf("the token is in %s", path)
		}
		return err
	}))
	if printed += service.stdout.String() + service.stderr.String(); strings.Contains(printed, botSecret) {
		t.Errorf("the token was printed:\n%s", printed)
	}
}
