// Package nodeheaders lets node-gyp build native addons in a lane, where it cannot
// download Node's headers. Call Offer.
package nodeheaders

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// installVersion is higher than that of any node-gyp, which downloads the headers again if its own is higher.
const installVersion = "9999\n"

// Offer links the headers that are installed beside the program node into node-gyp's
// cache, which is in the directory cache. node-gyp looks there by Node's version, so a
// build for another Node or for Electron does not get them, as it would with a variable.
func Offer(node, cache string) error {
	node, err := filepath.EvalSymlinks(node)
	if err != nil {
		return err
	}
	include := filepath.Join(node, "../../include")
	version, err := versionOf(include)
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "node-gyp", version)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err = os.Symlink(include, filepath.Join(dir, "include"))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "installVersion"), []byte(installVersion), 0o644)
}

// versionOf returns the version of the headers in include, such as 22.1.0.
func versionOf(include string) (string, error) {
	header, err := os.ReadFile(filepath.Join(include, "node/node_version.h"))
	if err != nil {
		return "", err
	}
	var version [3]int
	for i, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		_, definition, _ := strings.Cut(string(header), "#define NODE_"+part+"_VERSION ")
		if _, err := fmt.Sscan(definition, &version[i]); err != nil {
			return "", fmt.Errorf("the %s version in node_version.h: %w", part, err)
		}
	}
	return fmt.Sprintf("%d.%d.%d", version[0], version[1], version[2]), nil
}
