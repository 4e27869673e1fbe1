package netgate

import (
	"fmt"
	"io"
	"net/http"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/plain"
)

// A refusal says why the gate did not relay a request. The lane reads it, so it must
// hold no address of the host's network. It is logged, so of the lane's text it holds
// only names, and the method and path in request.
type refusal struct {
	status  int // the HTTP status
	reason  string
	fix     string       // set for a refusal by the policy, which Gate.Blocked lists
	entry   string       // the allowlist entry that fix adds, if that is what it does
	request rule.Request // zero if the refusal is about the host, whatever is asked of it
}

func forbidden(reason, fix string) *refusal {
	return &refusal{status: http.StatusForbidden, reason: reason, fix: fix}
}

// notAllowed is a refusal that adding entry to the allowlist would lift.
func (g *Gate) notAllowed(reason, entry string) *refusal {
	return &refusal{status: http.StatusForbidden, reason: reason, fix: g.allowCommand(entry), entry: entry}
}

func malformed(reason string) *refusal {
	return &refusal{status: http.StatusBadRequest, reason: reason}
}

func unreachable(reason string) *refusal {
	return &refusal{status: http.StatusBadGateway, reason: reason}
}

// of returns a copy of r that names the refused request, as much of it as can be shown.
func (r refusal) of(req rule.Request) *refusal {
	req = req.WithoutToken()
	r.request = rule.Request{Method: fmt.Sprintf("%.16s", req.Method), Path: fmt.Sprintf("%.200s", req.Path)}
	return &r
}

// failed reports whether the target was allowed but could not be reached.
func (r *refusal) failed() bool { return r.status == http.StatusBadGateway }

// message explains the refusal of t in one line.
func (r *refusal) message(t rule.Target) string {
	verb, what := "blocked", "a request"
	if r.failed() {
		verb = "could not reach"
	}
	if t.Host != "" {
		what = t.String()
	}
	if r.request.Method != "" {
		what = r.request.Method + " " + what + r.request.Path
	}
	msg := fmt.Sprintf("Laneward %s %s: %s", verb, what, r.reason)
	if r.fix != "" {
		msg += ". To allow it: " + r.fix
	}
	return msg
}

// allowCommand returns the command that adds entry to the allowlist.
func (g *Gate) allowCommand(entry string) string {
	entry = plain.ShellWord(entry)
	if g.opts.Everywhere {
		return "laneward allow --everywhere " + entry
	}
	if g.opts.Lane == "" {
		return "laneward allow " + entry
	}
	return fmt.Sprintf("laneward allow --lane %s %s", g.opts.Lane, entry)
}

// refuse logs a refusal and sends it as the HTTP reply.
func (g *Gate) refuse(w http.ResponseWriter, t rule.Target, refused *refusal) {
	g.log.refused(t, refused)
	http.Error(w, refused.message(t), refused.status)
}

// refuseRaw is refuse for a connection that net/http does not manage. It repeats the
// message in the status line, because that is all that most clients show of a failed
// CONNECT.
func (g *Gate) refuseRaw(w io.Writer, t rule.Target, refused *refusal) {
	g.log.refused(t, refused)
	msg := refused.message(t)
	fmt.Fprintf(w, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		refused.status, msg, len(msg)+1, msg)
}
