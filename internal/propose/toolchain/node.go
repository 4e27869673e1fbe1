package toolchain

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/laneward/laneward/internal/propose/version"
)

// Node is Node.js with npm.
var Node = Kind{
	Name: "Node", Image: "node", DefaultTag: "lts", TagParts: 1,
	program: "node", inspect: Host.node,
	installs: []string{
		".nvm/versions/node/*/bin/node", ".config/nvm/versions/node/*/bin/node", ".volta/tools/image/node/*/bin/node",
		".local/share/fnm/node-versions/*/installation/bin/node", ".fnm/node-versions/*/installation/bin/node",
		".nodenv/versions/*/bin/node", ".asdf/installs/nodejs/*/bin/node", ".local/share/mise/installs/node/*/bin/node",
	},
}

// node finds the host's Node. It mounts only the executable, its headers and npm's package, and not the
// prefix around them, which may be /usr or may hold an npmrc with a token.
func (h Host) node(ctx context.Context, program string) (Toolchain, error) {
	answer, err := h.queryLines(ctx, 2, program, "-p", `process.version + "\n" + process.execPath`)
	if err != nil {
		return Toolchain{}, err
	}
	t := Toolchain{Version: version.Truncate(answer[0], 3)}
	program = answer[1] // the real one, where the first was a version manager's shim
	if _, err := checkLibraries(program); err != nil {
		return t, err
	}
	npm := filepath.Join(program, "../../lib/node_modules/npm")
	for _, part := range []string{"bin/npm", "bin/npx", "node_modules/semver"} {
		if !contains(npm, part) {
			return t, errors.New("npm is not bundled with " + program)
		}
	}
	// The package's own bin/npm and bin/npx are launchers for Windows shells, so mount the real scripts over them.
	pairs := []string{
		program, "node/bin/node", npm, "npm",
		filepath.Join(npm, "bin/npm-cli.js"), "npm/bin/npm", filepath.Join(npm, "bin/npx-cli.js"), "npm/bin/npx",
	}
	if headers := filepath.Join(program, "../../include/node"); contains(headers, "node_version.h") { // for node-gyp
		pairs = append(pairs, headers, "node/include/node")
	}
	return h.addMounts(t, pairs...)
}
