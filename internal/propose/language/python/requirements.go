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
	// requirementsFile matches the usual names of a file of requirements. One group holds what the file is for.
	requirementsFile = lazyregexp.New(`^(?:requirements[-_./](\w+)|(\w+)[-_./]requirements|requirements/requirements[-_](\w+))\.txt$`)
	includeOption    = lazyregexp.New(`^(?:-r|--requirement)[\s=]*(\S+)`)
	// toxCondition matches a line that tox uses in some environments only, or fills in.
	toxCondition = lazyregexp.New(`^[\w!,.-]+:\s|\{`)
)

// requirementFiles returns the files of requirements that the project and its tests need,
// without those that another of them includes.
func requirementFiles(dir source.Dir) []string {
	byPurpose := map[string][]string{}
	for _, file := range dir.Files(requirementsFile.MatchString) {
		purpose := strings.Join(requirementsFile.FindStringSubmatch(file)[1:], "")
		byPurpose[purpose] = append(byPurpose[purpose], file)
	}
	var files []string
	if base := dir.FirstExisting("requirements.txt", "requirements/base.txt", "requirements/common.txt", "requirements/main.txt",
		"requirements/requirements.txt", "requirements/prod.txt", "requirements/production.txt"); base != "" {
		files = []string{base}
	}
	lines := map[string][]string{}
	for purpose, files := range byPurpose {
		lines[purpose] = requirementLines(dir, files...)
	}
	files = lists.AppendNew(files, valuesOf(byPurpose, groupsForTests(lines))...)

	for _, file := range slices.Clone(files) {
		if slices.Contains(files, file) {
			included := withIncluded(dir, file)[1:]
			files = slices.DeleteFunc(files, func(other string) bool { return slices.Contains(included, other) })
		}
	}
	return files
}

// withIncluded returns files, followed by every file that they include with -r.
func withIncluded(dir source.Dir, files ...string) []string {
	for i := 0; i < len(files); i++ {
		for line := range strings.Lines(dir.Text(files[i])) {
			if m := includeOption.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
				files = lists.AppendNew(files, path.Join(path.Dir(files[i]), m[1]))
			}
		}
	}
	return files
}

// requirementLines returns the lines of files and of those that they include, without comments.
func requirementLines(dir source.Dir, files ...string) (lines []string) {
	for _, file := range withIncluded(dir, files...) {
		for line := range strings.Lines(withoutCommentLines(dir.Text(file))) {
			line, _, _ = strings.Cut(line, " #")
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// otherTestRequirements returns what the tests need according to uv, PDM, Hatch, tox and setup.py, which pip does not ask.
func (p *project) otherTestRequirements() []string {
	ofHatch := map[string][]string{}
	for name, env := range p.Tool.Hatch.Envs {
		ofHatch[name] = slices.Concat(env.Dependencies, env.Extra)
	}
	ofPDM := p.Tool.PDM.Groups
	requirements := slices.Concat(
		p.Tool.UV.Dev, valuesOf(ofPDM, groupsForTests(ofPDM)), valuesOf(ofHatch, groupsForTests(ofHatch)),
		setupPyList(p.setupPy, "tests_require"), iniList(iniSection(p.setupCfg, "options"), "tests_require"),
	)
	for _, line := range p.toxSetting("deps") {
		if !toxCondition.MatchString(line) {
			requirements = append(requirements, line)
		}
	}
	return requirements
}

// toxSetting returns the lines of a setting of tox's default environment.
func (p *project) toxSetting(key string) []string {
	return iniList(iniSection(p.dir.Text("tox.ini"), "testenv"), key)
}
