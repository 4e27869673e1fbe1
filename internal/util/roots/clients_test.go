package roots

import (
	"path"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

func TestForLaneNamesOnlyFilesThatItGives(t *testing.T) {
	files, env := ForLane([]byte("bundle"), nil)
	named := map[string]bool{}
	for _, entry := range env {
		_, name, _ := strings.Cut(entry, layout.Etc+"/")
		if len(files[name]) == 0 {
			t.Errorf("%s names no file", entry)
		}
		named[name] = true
	}
	if len(named) != len(files) {
		t.Errorf("of %d files, only %v are named", len(files), named)
	}
}

func TestForLaneKeepsThePersonsVariables(t *testing.T) {
	_, env := ForLane(nil, []string{"PIP_CERT=/mine", "SYSTEM_WGETRC=/mine"})
	for name, want := range map[string]string{
		"PIP_CERT": "/mine", "SYSTEM_WGETRC": "/mine", "SSL_CERT_FILE": path.Join(layout.Etc, layout.CABundle),
	} {
		if got := environ.Lookup(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func BenchmarkForLane(b *testing.B) {
	bundle := Host()
	for b.Loop() {
		ForLane(bundle, nil)
	}
}
