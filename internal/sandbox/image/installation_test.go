package image

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
)

func TestGuestHint(t *testing.T) {
	for _, c := range []struct {
		installation
		beside, want string
	}{
		{installation{release: "v1.2.0"}, "share/doc/laneward/copyright", "--reinstall ./laneward_v1.2.0_" + runtime.GOARCH + ".deb"},
		{installation{release: "v1.2.0"}, "", "from laneward_v1.2.0_linux_" + runtime.GOARCH + ".tar.gz into PREFIX/bin"},
		{installation{module: debug.Module{Path: "example.test/m", Version: "v1.2.0", Sum: "h1:x"}}, "", "go install example.test/m/cmd/laneward-guest@v1.2.0"},
		{installation{}, "cmd/laneward-guest", `make -C "PREFIX"`},
		{installation{}, "share/doc/laneward/LICENSE", `make install PREFIX="PREFIX"`},
		{installation{module: debug.Module{Version: "v1.2.0+dirty"}}, "", `GOBIN="PREFIX/bin" go install ./cmd/...`},
	} {
		prefix := t.TempDir()
		if err := os.MkdirAll(filepath.Join(prefix, c.beside), 0o755); err != nil {
			t.Fatal(err)
		}
		c.dir = filepath.Join(prefix, "bin")
		if got := strings.ReplaceAll(c.guestHint(), prefix, "PREFIX"); !strings.HasSuffix(got, c.want) {
			t.Errorf("got %q, want it to end in %q", got, c.want)
		}
	}
}
