package toolhost

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/test/prereq"
)

func newHost(t *testing.T) *Host {
	dirs := home.Dirs{State: t.TempDir(), Data: t.TempDir()}
	if err := os.Mkdir(dirs.Locks(), 0o700); err != nil {
		t.Fatal(err)
	}
	return &Host{Dirs: dirs}
}

func mustStage(t *testing.T, h *Host, p program) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "program")
	if err := h.stage(t.Context(), p, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAnUpgradeLeavesARunningContainerItsProgram(t *testing.T) {
	h, installed := newHost(t), filepath.Join(t.TempDir(), "laneward")
	p := program{files: map[string]string{programName: installed}}
	staged := map[string]string{}
	for _, version := range []string{"old", "new"} {
		if err := renameio.WriteFile(installed, []byte(version), 0o700); err != nil {
			t.Fatal(err)
		}
		staged[version] = filepath.Join(mustStage(t, h, p), programName)
	}
	for version, path := range staged {
		if got, err := os.ReadFile(path); string(got) != version {
			t.Errorf("the %s container has %q, %v", version, got, err)
		}
	}

	first, _ := os.Stat(staged["new"])
	again, _ := os.Stat(filepath.Join(mustStage(t, h, p), programName))
	if !os.SameFile(first, again) || again.Mode().Perm() != 0o555 {
		t.Errorf("it was copied again, or has the mode %v", again.Mode())
	}
	if copies, err := os.ReadDir(filepath.Join(h.Dirs.Data, "outposts/program")); len(copies) != 1 {
		t.Errorf("the copies are %v, %v", copies, err)
	}
}

func TestADynamicProgramBringsItsLibraries(t *testing.T) {
	p, err := findProgram(t.Context(), "/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	if p.files[loaderName] == "" {
		prereq.Missing(t, "/bin/sh is static")
	}
	dir := mustStage(t, newHost(t), p)
	argv := strings.Fields(strings.ReplaceAll(strings.Join(p.argv, " "), programDir, dir))
	maps, err := exec.Command(argv[0], append(argv[1:], "-c", "cat /proc/$$/maps; true")...).Output()
	if err != nil || !strings.Contains(string(maps), dir) {
		t.Fatalf("%v:\n%s", err, maps)
	}
	for line := range strings.Lines(string(maps)) {
		if strings.Contains(line, " r-xp ") && strings.Contains(line, "/") && !strings.Contains(line, dir) {
			t.Errorf("it uses a file of the host's: %s", line)
		}
	}
}
