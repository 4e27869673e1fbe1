package source

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// foreignDirs may contain manifests and code, but not those of the repository's own projects.
var foreignDirs = strings.Fields(`__fixtures__ bench benchmark benchmarks demo demos deps doc docs example examples external fixture fixtures
	node_modules sample samples template templates test testdata tests third-party third_party vendor website`)

// IsOwn reports whether a directory may hold the repository's own projects:
// no part of its path is hidden, is a template's placeholder, or has a name such as examples or vendor.
func IsOwn(dir string) bool {
	if dir == "." {
		return true
	}
	isForeign := func(name string) bool {
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || strings.Contains(name, "{{") ||
			slices.Contains(foreignDirs, strings.ToLower(name))
	}
	return !slices.ContainsFunc(strings.Split(dir, "/"), isForeign) && !strings.ContainsFunc(dir, unicode.IsControl)
}

// ProjectDirs returns the own directories under d, at most depth levels down, that have one of the manifests.
func (d Dir) ProjectDirs(depth int, manifests ...string) (dirs []string) {
	for _, file := range d.Files(func(file string) bool { return slices.Contains(manifests, path.Base(file)) }) {
		dir := path.Dir(file)
		if dir != "." && strings.Count(file, "/") <= depth && IsOwn(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// HasOwnCode reports whether one of the own directories of d has a file with one of the extensions.
func (d Dir) HasOwnCode(extensions ...string) bool {
	return d.HasAny(func(file string) bool { return slices.Contains(extensions, path.Ext(file)) && IsOwn(path.Dir(file)) })
}

// IsWithin reports whether name is one of dirs, or lies beneath one.
func IsWithin(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return dir == "." || strings.HasPrefix(name+"/", path.Clean(dir)+"/") })
}
