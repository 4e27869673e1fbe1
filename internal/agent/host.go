package agent

import (
	"cmp"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// Installed is an agent of the host, as a lane sees it.
type Installed struct {
	// Bin is its path in the lane.
	Bin string
	// Mounts are HOST_PATH:PATH.
	Mounts []string
}

// OnHost finds the agent at bin, or else on the PATH, without running it.
//
// It names the program and its helpers one by one, never the directory that
// they were installed in, so no login file comes along. It does not check that
// the image has the C library that the program needs.
func (p *Preset) OnHost(bin string) (Installed, error) {
	install := "npm install -g " + p.npm
	found, err := exec.LookPath(cmp.Or(bin, p.Name))
	switch {
	case err != nil && bin != "":
		return Installed{}, fault.Input("LANEWARD_AGENT_BIN: %w", err).Hint("name the %s program of this machine, or unset it", p.Name)
	case err != nil:
		return Installed{}, fault.Input("%s is neither in the lane's image nor on your PATH", p.Name).
			Hint("%s; or give its path in LANEWARD_AGENT_BIN", install)
	}
	program := p.program(found)
	if program == "" {
		return Installed{}, fault.Input("%s is a wrapper or an old version, and the native %s program is not beside it", found, p.Name).
			Hint("%s@latest; or give the path of the real program in LANEWARD_AGENT_BIN", install)
	}

	root := filepath.Join(layout.Toolchains, p.Name)
	in := Installed{Bin: filepath.Join(root, "bin", p.Name)}
	in.Mounts = []string{program + ":" + in.Bin}
	for _, helper := range p.helpers {
		path := filepath.Join(filepath.Dir(program), helper)
		if _, err := os.Stat(path); err == nil {
			in.Mounts = append(in.Mounts, path+":"+filepath.Join(root, "bin", helper))
		}
	}
	return in, nil
}

// program returns the native program that path leads to, or "". What npm puts
// on the PATH may be a script that starts it; going past that spares the lane Node.
func (p *Preset) program(path string) string {
	if path = resolve(path); path == "" || isNative(path) {
		return path
	}
	end := strings.LastIndex(path, "/"+p.npm+"/")
	if end < 0 {
		return ""
	}
	modules := path[:end]
	// A global install nests its dependencies; a local one has them as siblings.
	for _, dir := range []string{filepath.Join(modules, p.npm, "node_modules"), modules} {
		matches, _ := fs.Glob(os.DirFS(dir), p.native) // the pattern is valid
		for _, match := range matches {
			if program := resolve(filepath.Join(dir, match)); isNative(program) {
				return program
			}
		}
	}
	return ""
}

// resolve returns the absolute path without links, or "".
func resolve(path string) string {
	path, err := filepath.Abs(path)
	if err == nil {
		path, _ = filepath.EvalSymlinks(path)
	}
	return path
}

func isNative(path string) bool {
	// These are one program that starts others by the name it was called with.
	switch filepath.Base(path) {
	case "mise", "volta-shim", "snap":
		return false
	}
	f, err := elf.Open(path)
	return err == nil && f.Close() == nil
}
