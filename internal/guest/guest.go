// Package guest is the program that is baked into lane images. It is PID 1 of
// every sandbox and service, `git`, and the pipe to the network tools. Main picks the role.
//
// It imports neither net nor os/user, so it is static however it is built and
// runs in any base image.
package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/shim"
)

// Main runs the role that args name and returns the exit code.
func Main(args []string) int {
	name, args := filepath.Base(args[0]), args[1:]
	if name == "git" {
		return git(args)
	}
	// git-upload-pack and its kin are links to git.
	if subcommand, ok := strings.CutPrefix(name, "git-"); ok {
		return git(append([]string{subcommand}, args...))
	}

	var err error
	switch {
	case len(args) > 2 && args[0] == "exec":
		return limitAndExec(args[1], args[2:])
	case len(args) == 1 && args[0] == "service":
		return service()
	case len(args) == 1 && args[0] == "init":
		err = serve()
	case len(args) == 1 && args[0] == "bake":
		err = bake(os.Getenv("PATH"))
	case len(args) == 3 && args[0] == "login-path":
		printLoginPath(args[1], args[2])
	case len(args) == 1 && args[0] == "lfs-clean":
		err = shim.LFSClean(os.Stdin, os.Stdout)
	case len(args) == 1 && args[0] == "lfs-smudge":
		err = shim.LFSSmudge(layout.GitDir, os.Stdin, os.Stdout, os.Stderr)
	case len(args) == 1 && args[0] == "mcp":
		err = mcp()
	case len(args) == 1 && args[0] == "protocol":
		fmt.Println(control.Protocol)
	default:
		fmt.Fprintln(os.Stderr, "laneward-guest runs inside Laneward's containers; you want laneward")
		return 2
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "laneward-guest:", err)
		return 1
	}
	return 0
}
