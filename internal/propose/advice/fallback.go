package advice

import (
	"path"
	"slices"

	"github.com/laneward/laneward/internal/propose/language/python"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// This file has the installs that cannot follow a recipe of init. Each gives up when a project refers to its own sources.

var (
	comment = lazyregexp.New(`(^|\s)#.*`)

	// gemfileReadsFiles matches what makes a Gemfile read other files than itself.
	gemfileReadsFiles = lazyregexp.New(`\b(gemspec|path|eval\w*|instance_eval|require_relative|File|Dir|IO)\b|(?m:^\s*(require|load)\b[ (])`)
	// composerReadsFiles matches a repository of local packages, and the plugins that read patches or further manifests.
	composerReadsFiles = lazyregexp.New(`"type": *"(path|artifact)"|patches|merge-plugin`)
)

// splitPip serves a command that installs requirements files. Its inputs are those, and the files that they include.
func splitPip(in install, dir source.Dir) (s split, canMove bool) {
	var files []string
	for _, file := range in.files {
		inputs, areKnown := python.RequirementInputs(dir, file)
		if !areKnown || path.IsAbs(file) {
			return split{}, false
		}
		files = append(files, inputs...)
	}
	if in.program() == "uv" {
		files = append(files, "pyproject.toml", "uv.toml", ".python-version")
	}
	s.step, canMove = in.step(in.argv, files)
	return s, canMove && len(in.files) > 0
}

func splitBundler(in install, dir source.Dir) (s split, canMove bool) {
	if !dir.Has("Gemfile") || gemfileReadsFiles.MatchString(comment.ReplaceAllString(dir.Text("Gemfile"), "")) {
		return split{}, false
	}
	s.step, canMove = in.step(in.argv, []string{"Gemfile", "Gemfile.lock", ".bundle/config", ".ruby-version", ".tool-versions", "vendor/cache"})
	return s, canMove
}

// splitComposer leaves the scripts and the autoloader to setup, since both read the sources.
func splitComposer(in install, dir source.Dir) (s split, canMove bool) {
	if !dir.Has("composer.json") || composerReadsFiles.MatchString(dir.Text("composer.json")) {
		return split{}, false
	}
	argv := lists.AppendNew(in.argv, "--no-scripts", "--no-autoloader")
	s.step, canMove = in.step(argv, []string{"composer.json", "composer.lock", "auth.json"})
	if !slices.Equal(argv, in.argv) {
		s.rest = in.command(in.argv)
	}
	return s, canMove
}
