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

// Program says what an agent's executable is called, and how npm installs it.
type Program struct {
	Name string
	// Needs are other programs that the agent must find on its PATH.
	Needs []string

	npmPackage string
	// nativeGlob matches the agent's native executable, relative to the node_modules
	// directory into which npm has put the package for this platform.
	nativeGlob string
	// helperFiles are the other files that the executable needs, relative to its directory.
	helperFiles []string
	// runsOnNode says that npmPackage is JavaScript, with no native executable.
	runsOnNode bool
}

// Installed says how to mount the host's copy of an agent into a lane.
type Installed struct {
	// Bin is the path of the agent's executable inside the lane.
	Bin string
	// Mounts are HOST_PATH:PATH.
	Mounts []string
	// Script is set for an agent that runs on Node. It is the path of its main file inside the lane.
	// Bin is then not among the mounts, and is to be a Launcher.
	Script string
	// Node is where the mounts have the host's node, or "". That is not on the lane's PATH.
	Node string
}

// inLane returns a path within the lane's directory for this program. Its bin is on the PATH.
func (p Program) inLane(elements ...string) string {
	return filepath.Join(layout.Toolchains, p.Name, filepath.Join(elements...))
}

// FindOnHost finds the agent's executable at bin, or on the PATH if bin is "". It does not run it.
//
// The mounts name the executable and its helper files one by one, or its npm package, never the
// directory that they are installed in, so that no login file reaches the lane. FindOnHost does
// not check that the lane's image has the C library that the executable needs.
func (p Program) FindOnHost(bin string) (Installed, error) {
	install := "install it"
	if p.npmPackage != "" {
		install = "npm install -g " + p.npmPackage
	}
	found, err := exec.LookPath(cmp.Or(bin, p.Name))
	switch {
	case err != nil && bin != "":
		return Installed{}, fault.Input("LANEWARD_AGENT_BIN: %w", err).Hint("name the %s program of this machine, or unset it", p.Name)
	case err != nil:
		return Installed{}, fault.Input("%s is neither in the lane's image nor on your PATH", p.Name).
			Hint("%s; or give its path in LANEWARD_AGENT_BIN", install)
	}
	if installed, ok := p.findPackage(found); ok {
		return installed, nil
	}
	program := p.findNative(found)
	if p.npmPackage == "" {
		program = realPath(found) // it may be a script, for an interpreter that the image has
	}
	if program == "" {
		return Installed{}, fault.Input("%s is a wrapper or an old version, and the real %s program is not beside it", found, p.Name).
			Hint("%s@latest; or give the path of the real program in LANEWARD_AGENT_BIN", install)
	}

	installed := Installed{Bin: p.inLane("bin", p.Name)}
	installed.Mounts = []string{program + ":" + installed.Bin}
	for _, helper := range p.helperFiles {
		path := filepath.Join(filepath.Dir(program), helper)
		if _, err := os.Stat(path); err == nil {
			installed.Mounts = append(installed.Mounts, path+":"+p.inLane("bin", helper))
		}
	}
	return installed, nil
}

// FindNeeded returns the mount that gives the lane the host's copy of one of p.Needs.
func (p Program) FindNeeded(name string) (string, error) {
	program := nativeOnPath(name)
	if program == "" {
		return "", fault.Input("%s needs %s, which is neither in the lane's image nor on your PATH", p.Name, name).
			Hint("install it on this machine, or add its package to image.packages")
	}
	return program + ":" + p.inLane("bin", name), nil
}

// nativeOnPath returns the real path of a native program on the host's PATH, or "". It looks past any wrapper of that name.
func nativeOnPath(name string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue // the current directory may be a repository
		}
		if program := realPath(filepath.Join(dir, name)); isNative(program) {
			return program
		}
	}
	return ""
}

// findNative returns the native executable that path is or starts, or "". npm may put
// a script on the PATH; mounting the executable behind it means that the lane needs no Node.
func (p Program) findNative(path string) string {
	path = realPath(path)
	if path == "" || isNative(path) {
		return path
	}
	end := strings.LastIndex(path, "/"+p.npmPackage+"/")
	if end < 0 || p.nativeGlob == "" {
		return ""
	}
	modules := path[:end]
	// A global install nests the dependencies inside the package. A local one puts them beside it.
	for _, dir := range []string{filepath.Join(modules, p.npmPackage, "node_modules"), modules} {
		matches, _ := fs.Glob(os.DirFS(dir), p.nativeGlob) // the pattern is valid
		for _, match := range matches {
			if program := realPath(filepath.Join(dir, match)); isNative(program) {
				return program
			}
		}
	}
	return ""
}

// realPath returns path made absolute and with its links resolved, or "" if that fails.
func realPath(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// isNative reports whether path is an ELF executable that can be the agent itself.
func isNative(path string) bool {
	// These are launchers, which pick the program to start by the name that they were called with.
	switch filepath.Base(path) {
	case "mise", "volta-shim", "snap":
		return false
	}
	f, err := elf.Open(path)
	if err != nil {
		return false
	}
	f.Close()
	return true
}
