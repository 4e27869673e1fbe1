package propose

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/source"
)

// unknownKinds are the common kinds of project that init proposes nothing for. A directory
// is one if it has the manifest and code of that kind, since a Gemfile may only build the docs.
var unknownKinds = []struct {
	name, manifest string // a pattern of path.Match
	extensions     string
	unless         string // with one of these files, a language that init knows builds the same code
}{
	{name: "Ruby", manifest: "Gemfile", extensions: ".rb"},
	{name: "PHP", manifest: "composer.json", extensions: ".php"},
	{name: ".NET", manifest: "*.[cf]sproj", extensions: ".cs .fs"},
	{name: "Elixir", manifest: "mix.exs", extensions: ".ex"},
	{name: "Erlang", manifest: "rebar.config", extensions: ".erl"},
	{name: "Swift", manifest: "Package.swift", extensions: ".swift"},
	{name: "Dart", manifest: "pubspec.yaml", extensions: ".dart"},
	{name: "Haskell", manifest: "*.cabal", extensions: ".hs"},
	{name: "OCaml", manifest: "dune-project", extensions: ".ml"},
	{name: "Zig", manifest: "build.zig.zon", extensions: ".zig", unless: "CMakeLists.txt"},
	{name: "Clojure", manifest: "project.clj", extensions: ".clj"},
	{name: "Clojure", manifest: "deps.edn", extensions: ".clj", unless: "project.clj"},
	{name: "sbt", manifest: "build.sbt", extensions: ".scala", unless: "pom.xml"},
	{name: "Deno", manifest: "deno.json*", extensions: ".ts", unless: "package.json"},
	{name: "Meson", manifest: "meson.build", extensions: ".c .cc .cpp", unless: "CMakeLists.txt Makefile configure.ac pyproject.toml Cargo.toml"},
}

// findUnknown returns the topmost project of each of the unknownKinds, at most two levels down.
func findUnknown(root source.Dir) (found []Found) {
	depth := func(file string) int { return strings.Count(file, "/") }
	nearTop := root.Files(func(file string) bool { return depth(file) <= 2 && source.IsOwn(path.Dir(file)) })
	slices.SortStableFunc(nearTop, func(a, b string) int { return depth(a) - depth(b) })
	for _, kind := range unknownKinds {
		i := slices.IndexFunc(nearTop, func(file string) bool {
			isManifest, _ := path.Match(kind.manifest, path.Base(file))
			return isManifest && root.Sub(path.Dir(file)).HasOwnCode(strings.Fields(kind.extensions)...)
		})
		if i >= 0 && root.Sub(path.Dir(nearTop[i])).FirstExisting(strings.Fields(kind.unless)...) == "" {
			found = append(found, Found{Language: kind.name, Manifest: nearTop[i]})
		}
	}
	return found
}
