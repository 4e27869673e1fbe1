package plan

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
)

func mountedOn(programs string, name string) toolchains {
	return mountedToolchains(container.Template{
		Image:      &engine.Image{Programs: strings.Fields(programs)},
		HostMounts: []mounts.Mount{{Target: filepath.Join(layout.Toolchains, name)}, {Target: "/mnt/data"}},
	})
}

func TestAnImagesToolchainWinsUnlessItIsIncidental(t *testing.T) {
	for _, c := range []struct {
		mount, programs string
		imageWins       bool
	}{
		{"node", "/usr/local/bin/node", true},
		{"node", "/usr/bin/node", true},
		{"node", "/usr/local/go/bin/go /usr/bin/nodemon", false},
		{"rust", "/usr/local/cargo/bin/cargo", true},
		{"python", "/usr/local/bin/python3 /usr/bin/python3", true},
		{"python", "/usr/local/bin/node /usr/bin/python3 /bin/python3", false},
		{"java", "/usr/bin/java", false},
		{"java", "/usr/bin/java /usr/lib/jvm/21/bin/java", true},
		{"bun", "/usr/local/bin/bun", true},
	} {
		env := mountedOn(c.programs, c.mount).withPath([]string{"PATH=/usr/local/bin:/usr/bin"})
		path := filepath.SplitList(environ.Lookup(env, "PATH"))
		mountAt := slices.Index(path, filepath.Join(layout.Toolchains, c.mount, "bin"))
		if imageWins := mountAt > slices.Index(path, "/usr/bin"); mountAt < 0 || imageWins != c.imageWins {
			t.Errorf("%+v: PATH is %s", c, path)
		}
	}
}

func TestNoVariableLeadsIntoASupersededToolchain(t *testing.T) {
	env := []string{"EMPTY=", "URL=http://a:1", "PYTHONHOME=/opt/toolchains/python", "LD_LIBRARY_PATH=/opt/toolchains/python/lib:/mnt/lib"}
	if got := mountedOn("/usr/bin/python3", "python").withoutSuperseded(env); !slices.Equal(got, env) {
		t.Errorf("with a mount that serves: %q", got)
	}
	want := []string{"EMPTY=", "URL=http://a:1", "LD_LIBRARY_PATH=/mnt/lib"}
	if got := mountedOn("/usr/local/bin/python3", "python").withoutSuperseded(env); !slices.Equal(got, want) {
		t.Errorf("with the image's own: %q", got)
	}
}
