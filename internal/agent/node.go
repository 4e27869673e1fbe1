package agent

import (
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// findPackage returns the mounts for an agent that runs on Node, if program is a file of its npm package.
// A global install keeps the package's dependencies inside it, so they come along.
func (p Program) findPackage(program string) (_ Installed, ok bool) {
	inModules := "/node_modules/" + p.npmPackage + "/"
	program = realPath(program)
	start := strings.LastIndex(program, inModules)
	if !p.runsOnNode || start < 0 {
		return Installed{}, false
	}
	packageDir, script := program[:start+len(inModules)-1], program[start+len(inModules):]
	installed := Installed{
		Bin:    p.inLane("bin", p.Name),
		Script: p.inLane("package", script),
		Mounts: []string{packageDir + ":" + p.inLane("package")},
	}
	if node := nativeOnPath("node"); node != "" {
		installed.Node = p.inLane("libexec", "node")
		installed.Mounts = append(installed.Mounts, node+":"+installed.Node)
	}
	return installed, true
}

// Launcher returns the text of a shell script that runs i.Script on the node at that path in the lane.
func (i Installed) Launcher(node string) string {
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	return "#!/bin/sh\nexec " + quote(node) + " " + quote(i.Script) + ` "$@"` + "\n"
}

// NoNodeError returns the error to show when no node starts in the lane.
func (p Program) NoNodeError(i Installed) error {
	host := "your PATH has none"
	if i.Node != "" {
		host = "the one on your PATH needs libraries that the image lacks"
	}
	return fault.Input("%s runs on Node, but the lane has no node, and %s", p.Name, host).
		Hint("put a build from nodejs.org first on your PATH, or use an image that has Node")
}
