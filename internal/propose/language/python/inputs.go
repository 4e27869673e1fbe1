package python

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	// fileOption matches a line that reads another file of requirements or constraints.
	fileOption = lazyregexp.New(`^(?:-r|-c|--requirement|--constraint)[\s=]*(\S+)`)
	// localRequirement matches a requirement that is a path or is editable, and an option that names a directory.
	localRequirement = lazyregexp.New(`^(-e|--editable|-f|--find-links|[./$~]|[\w.-]+/|[\w.+-]+\.(whl|zip|tar\.gz)\b)|file:|@\s*[./$]`)
	// localInLock matches a package of uv.lock, poetry.lock or Pipfile.lock that comes from the repository.
	localInLock = lazyregexp.New(`source = \{ (directory|path) =|registry = "[./]|type = "(directory|file)"|"(path|file|editable)":`)
	// editableInLock matches a package of uv.lock that uv links to, with its directory.
	editableInLock = lazyregexp.New(`source = \{ (?:editable|virtual) = "([^"]+)"`)
	// uvReadsMore matches the settings for which uv may read more of the repository than its manifests.
	uvReadsMore = lazyregexp.New(`(?m)^\s*dynamic\s*=|no-build-isolation|find-links`)
)

// requirementGlobs match the files that a lane may add, and include from the others.
var requirementGlobs = []string{"*requirements*.txt", "*constraints*.txt", "requirements/*.txt"}

// RequirementInputs returns the files that pip reads for a file of requirements.
// areKnown is false if it installs anything from the repository.
func RequirementInputs(dir source.Dir, file string) (inputs []string, areKnown bool) {
	files := []string{file}
	for i := 0; i < len(files); i++ { // the list grows on the way
		if !dir.Has(files[i]) {
			return nil, false
		}
		for line := range strings.Lines(withoutCommentLines(dir.Text(files[i]))) {
			line = strings.TrimSpace(line)
			if m := fileOption.FindStringSubmatch(line); m != nil && !strings.Contains(m[1], "://") {
				files = lists.AppendNew(files, path.Join(path.Dir(files[i]), m[1]))
			} else if localRequirement.MatchString(line) {
				return nil, false
			}
		}
	}
	matchesGlob := func(file string) bool {
		return slices.ContainsFunc(requirementGlobs, func(glob string) bool {
			matches, _ := path.Match(glob, file)
			return matches
		})
	}
	return slices.Concat(requirementGlobs, slices.DeleteFunc(files, matchesGlob)), true
}

// uvInputs returns the files that uv reads to install all but the workspace's own packages, like RequirementInputs.
func (p *project) uvInputs() (inputs []string, areKnown bool) {
	lock, own := p.dir.Text("uv.lock"), append(p.members(), ".")
	if localInLock.MatchString(lock) {
		return nil, false
	}
	for _, m := range editableInLock.FindAllStringSubmatch(lock, -1) {
		if !slices.Contains(own, path.Clean(m[1])) {
			return nil, false
		}
	}
	for _, dir := range own {
		if uvReadsMore.MatchString(p.dir.Text(path.Join(dir, "pyproject.toml"))) {
			return nil, false
		}
	}
	manifests := "pyproject.toml"
	if p.Tool.UV.Workspace != nil {
		manifests = "**/pyproject.toml"
	}
	return []string{manifests, "uv.lock", "uv.toml", ".python-version"}, true
}

// poetryInputs returns the files that Poetry reads to install all but the project itself, like RequirementInputs.
func (p *project) poetryInputs() (inputs []string, areKnown bool) {
	isSplit := p.dir.Has("poetry.lock") && !localInLock.MatchString(p.dir.Text("poetry.lock")) &&
		!strings.Contains(p.dir.Text("pyproject.toml"), "requires-plugins")
	// Poetry reads a licence's file whenever it loads the project.
	return []string{"pyproject.toml", "poetry.lock", "poetry.toml", "LICEN?E*", "COPYING*"}, isSplit
}
