package diff

import (
	"path"
	"slices"
	"strings"
)

var (
	generatedNames = []string{
		"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json",
		"Package.resolved", ".terraform.lock.hcl", ".pnp.cjs",
	}
	generatedEndings = []string{
		".lock", ".lockfile", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", ".pb.cc", ".pb.h", "_pb2.py", "_pb2_grpc.py",
	}
)

// LooksGenerated reports whether the file's name is one that tools write, such as a lock
// file's. The content plays no part, so a comment in a file cannot make it pass for generated.
func (f File) LooksGenerated() bool {
	name := path.Base(f.Path)
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.Contains(generatedNames, name) || slices.ContainsFunc(generatedEndings, hasEnding)
}
