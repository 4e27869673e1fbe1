// Package host prepares a machine to run lanes, and says what it lacks. Call Setup for
// the first, and Doctor for the second.
package host

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A machine is how the checks read the host. Tests replace its fields.
type machine struct {
	files    fs.FS
	isRoot   bool
	lookPath func(program string) (string, error)
	// versionOutput returns what a program prints for --version.
	versionOutput func(ctx context.Context, program string) (string, error)
}

func thisMachine() *machine {
	return &machine{
		files:    os.DirFS("/"),
		isRoot:   os.Geteuid() == 0,
		lookPath: exec.LookPath,
		versionOutput: func(ctx context.Context, program string) (string, error) {
			out, err := exec.CommandContext(ctx, program, "--version").Output()
			return string(out), err
		},
	}
}

// read returns the trimmed text of a file, or "" if it cannot be read.
func (m *machine) read(path string) string {
	data, _ := fs.ReadFile(m.files, strings.TrimPrefix(path, "/"))
	return strings.TrimSpace(string(data))
}

func (m *machine) exists(path string) bool {
	_, err := fs.Stat(m.files, strings.TrimPrefix(path, "/"))
	return err == nil
}

func (m *machine) hasProgram(program string) bool {
	_, err := m.lookPath(program)
	return err == nil
}

func (m *machine) systemdRuns() bool { return m.exists("/run/systemd/system") }

func (m *machine) lingers(e *engine.Engine) bool {
	return m.exists("/var/lib/systemd/linger/" + e.Name)
}

// asRoot formats a command that needs root, with sudo unless the caller is root.
func (m *machine) asRoot(format string, args ...any) string {
	if !m.isRoot {
		format = "sudo " + format
	}
	return fmt.Sprintf(format, args...)
}

// installCommand returns the command that installs a package, given its names for apt
// and for dnf.
func (m *machine) installCommand(apt, dnf string) string {
	switch {
	case m.hasProgram("apt-get"):
		return m.asRoot("apt-get install %s", apt)
	case m.hasProgram("dnf"):
		return m.asRoot("dnf install %s", dnf)
	}
	return "install " + apt + " with this system's package manager"
}

// version is a release number, most significant part first.
type version []int

var versionPattern = lazyregexp.New(`[0-9]+\.[0-9]+(\.[0-9]+)?`)

// versionIn finds the first release number in text, or returns nil.
func versionIn(text string) version {
	var v version
	for part := range strings.SplitSeq(versionPattern.FindString(text), ".") {
		if n, err := strconv.Atoi(part); err == nil {
			v = append(v, n)
		}
	}
	return v
}

func (v version) before(other version) bool { return slices.Compare(v, other) < 0 }

func (v version) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(v)), "[]"), " ", ".")
}

// versionOf returns a program's version, or nil if the program is missing or does not
// run.
func (m *machine) versionOf(ctx context.Context, program string) version {
	output, err := m.versionOutput(ctx, program)
	if err != nil {
		return nil
	}
	return versionIn(output)
}

// run runs a system tool. If the tool fails, the error includes its output.
func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fault.Host("%s: %w: %s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(string(out)))
	}
	return nil
}
