package language

import (
	"path"
	"slices"

	"github.com/laneward/laneward/internal/propose/source"
)

// The packages that compile and link C, and C++.
var (
	CCompiler   = []string{"gcc", "libc6-dev"}
	CXXCompiler = []string{"gcc", "libc6-dev", "g++"}
)

var cxxExtensions = []string{".cc", ".cpp", ".cxx", ".hpp"}

// IsOwnC reports whether file is C or C++ of the project itself.
func IsOwnC(file string) bool {
	extension := path.Ext(file)
	return (extension == ".c" || extension == ".h" || slices.Contains(cxxExtensions, extension)) && source.IsOwn(path.Dir(file))
}

// CompilerFor returns the packages of a C compiler, and of one for C++ if dir has any.
func CompilerFor(dir source.Dir) []string {
	if dir.HasAny(func(file string) bool { return slices.Contains(cxxExtensions, path.Ext(file)) }) {
		return CXXCompiler
	}
	return CCompiler
}
