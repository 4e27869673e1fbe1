package plan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
)

// mainPrograms gives the program of each toolchain that is not named after it.
var mainPrograms = map[string]string{"rust": "cargo", "python": "python3", "maven": "mvn"}

// A distribution installs Python, Perl, a JRE and much else in its own directories as
// a part of other packages. These programs are there only if someone has asked for them.
var (
	distributionBins = []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	neverIncidental  = []string{"node", "npm", "go", "cargo", "mvn", "gradle"}
)

// toolchains are the directories under layout.Toolchains that a lane has mounted.
type toolchains struct {
	// superseded are those of which the image has its own, and serving are the others.
	serving, superseded []string
}

// mountedToolchains finds the toolchains among a template's mounts.
func mountedToolchains(template container.Template) (t toolchains) {
	for _, m := range template.HostMounts {
		switch dir := m.Toolchain(); {
		case dir == "":
		case hasToolchain(template.Image.Programs, filepath.Base(dir)):
			t.superseded = append(t.superseded, dir)
		default:
			t.serving = append(t.serving, dir)
		}
	}
	return t
}

// hasToolchain reports whether an image with those programs was made to have the named toolchain.
func hasToolchain(programs []string, name string) bool {
	main := cmp.Or(mainPrograms[name], name)
	return slices.ContainsFunc(programs, func(program string) bool {
		if filepath.Base(program) != main {
			return false
		}
		return slices.Contains(neverIncidental, main) || !slices.Contains(distributionBins, filepath.Dir(program))
	})
}

// withoutSuperseded returns env without the variables that would lead the image's
// toolchain into a mounted one, such as a JAVA_HOME or an LD_LIBRARY_PATH.
func (t toolchains) withoutSuperseded(env []string) []string {
	isSuperseded := func(path string) bool {
		return slices.ContainsFunc(t.superseded, func(dir string) bool { return mounts.Within(path, dir) })
	}
	var kept []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		rest := strings.Split(value, ":")
		if name != "PATH" { // a person who sets that has chosen for themselves
			rest = slices.DeleteFunc(rest, isSuperseded)
		}
		if len(rest) > 0 {
			kept = append(kept, name+"="+strings.Join(rest, ":"))
		}
	}
	return kept
}

// withPath returns env with a lane's PATH: the git shim, what was installed in HOME, the
// mounted toolchains, and the image's own directories. Superseded toolchains come last,
// for any program that the image lacks.
func (t toolchains) withPath(env []string) []string {
	own := filepath.SplitList(environ.Lookup(env, "PATH"))
	var path []string
	for _, dir := range slices.Concat([]string{layout.Bin}, homeBins, binsOf(t.serving), own, binsOf(t.superseded)) {
		if dir != "" && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return environ.Merge(env, []string{"PATH=" + strings.Join(path, ":")})
}

func binsOf(dirs []string) (bins []string) {
	for _, dir := range dirs {
		bins = append(bins, filepath.Join(dir, "bin"))
	}
	return bins
}
