package dirtree

import (
	"errors"
	"io/fs"
	"os"
)

// MayExist is false only for a path that is known not to exist. One that cannot
// be looked at, as without permission, may.
func MayExist(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
