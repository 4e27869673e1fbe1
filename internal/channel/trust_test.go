package channel

import (
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestOnlyAnExactIDIsTrusted(t *testing.T) {
	listed := []string{"1234", "99"}
	for sender, isListed := range map[string]bool{"1234": true, "99": true, "123": false, "12345": false, "234": false, "1234,99": false, "": false} {
		for open, otherwise := range map[bool]trustLevel{false: ignored, true: untrusted} {
			want := map[bool]trustLevel{true: trusted, false: otherwise}[isListed]
			if got := trustOf(sender, config.Channel{Whitelist: listed, AllowUnlistedSenders: open}); got != want {
				t.Errorf("%q, open %v: got %v", sender, open, got)
			}
			if got := trustOf(sender, config.Channel{AllowUnlistedSenders: open}); got != otherwise {
				t.Errorf("%q, open %v, with no whitelist: got %v", sender, open, got)
			}
		}
	}
}

func TestTokenFile(t *testing.T) {
	dirs := home.Dirs{State: t.TempDir()}
	path := TokenFile(dirs, "chat")
	expect := func(prepared error, want string) {
		t.Helper()
		if got, err := Token(dirs, "chat"); got != want || err != nil || prepared != nil {
			t.Errorf("got %q, %v, %v", got, err, prepared)
		}
	}
	expect(nil, "")
	expect(SaveToken(dirs, "chat", "1:first\n"), "1:first")
	expect(os.WriteFile(path, []byte("\ufeff1:second\r\n\r\n"), 0o600), "1:second")

	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	if got, err := Token(dirs, "chat"); got != "" || !fault.IsInput(err) || !strings.HasPrefix(fault.HintOf(err), "chmod 600 "+path) {
		t.Errorf("got %q, %v", got, err)
	}
	expect(SaveToken(dirs, "chat", "1:third"), "1:third")
}
