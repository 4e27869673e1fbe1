package e2e

import (
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

// asAnotherAccount returns the words that run a command under another uid. An
// ordinary account takes one of its subordinate uids, which the kernel tells
// from its own as it does any other.
func asAnotherAccount() []string {
	if os.Geteuid() == 0 {
		return []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
	}
	return []string{"podman", "unshare", "setpriv", "--reuid=7", "--regid=7", "--clear-groups"}
}

// firstByteFrom connects to host and port, sends request, which is a format of
// printf, and returns the first byte of the reply, if there is one.
func (w *world) firstByteFrom(account []string, host, port, request string) string {
	w.t.Helper()
	const script = `trap '' PIPE; exec 3<>"/dev/tcp/$0/$1" || exit; printf "$2" >&3; head -c1 <&3; true`
	argv := slices.Concat(account, []string{"bash", "-c", script, host, port, request})
	cmd := w.command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "/", os.Environ() // Podman finds its own settings by these
	return w.must(w.finish(cmd))
}

func TestRootAndOthersKeepTheirPortsFromOtherAccounts(t *testing.T) {
	w := newWorld(t)
	h := w.hub()
	// The lane's database is a server on port 5432 of its loopback, so it can be published like any other.
	w.add("a", "echo waiting; sleep 600", "--db", "--publish", "5432")
	w.awaitWaiting("a", 1)

	const asksForTLS = `\0\0\0\10\4\322\26\57` // PostgreSQL answers S
	for _, server := range []struct{ name, address, request, reply string }{
		{"the hub", h.url, `GET /lanes HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer ` + h.token + `\r\n\r\n`, "H"},
		{"the published port", w.show("a").Published[0].URL, asksForTLS, "S"},
		{"db url", strings.TrimSpace(w.ok("db", "url", "a")), asksForTLS, "S"},
	} {
		address, err := url.Parse(server.address)
		w.noError(err)
		for _, host := range []string{"127.0.0.1", "::ffff:127.0.0.1"} {
			if got := w.firstByteFrom(asAnotherAccount(), host, address.Port(), server.request); got != "" {
				t.Errorf("%s answered another account at %s with %q", server.name, host, got)
			}
			if got := w.firstByteFrom(nil, host, address.Port(), server.request); got != server.reply {
				t.Errorf("%s answered the person at %s with %q", server.name, host, got)
			}
		}
	}
}
