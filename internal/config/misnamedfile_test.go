package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAMisnamedSettingsFileIsAnError(t *testing.T) {
	for _, name := range []string{
		".laneward/project.jsonc", ".laneward/project.yaml", ".laneward/Project.json", ".laneward/project.JSON", ".laneward/project.json.txt",
		".laneward/projects.json", ".laneward/project.jsno", ".laneward/project", ".laneward/config.json", ".laneward/project.json ",
		".Laneward/project.json", "laneward/project.json", ".lanward/project.json",
		"laneward.json", ".laneward.yml", "laneward.config.json", ".lanewardrc",
		"../config/config.jsonc", "../config/Config.json", "../config/settings.toml", "../laneward.json",
	} {
		s := newSite(t)
		s.write(s.inRepo(name), "{}")
		_, err := s.Load()
		refused(t, err, filepath.Base(name)+`" is not read`)
	}
}

func TestOtherFilesAreNoSettings(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{
		".laneward/Containerfile", ".laneward/project.json.bak", ".laneward/project.json~", ".laneward/project.example.json", ".laneward/config/a.json",
		"project.json", "laneward", "laneward.txt", "laneward.go", "laneward-report.json", ".lanewards/config.json", "../config/tools/a.json",
	} {
		s.write(s.inRepo(name), "{}")
	}
	equal(t, s.load().Warnings, nil)

	s.project("{}")
	s.write(s.inRepo(".laneward/project.jsonc"), "{}")
	warned(t, s.load(), `project.jsonc" is not read`)
}

func TestALinkToNothingIsAnError(t *testing.T) {
	for _, name := range []string{ProjectFile, ".laneward", "../config/config.json", "../config"} {
		s := newSite(t)
		link := s.inRepo(name)
		s.must(os.MkdirAll(filepath.Dir(link), 0o700))
		s.must(os.RemoveAll(link))
		s.must(os.Symlink("nowhere", link))
		_, err := s.Load()
		refused(t, err, link+` is a link to "nowhere"`)
	}
}

func TestSavedOutputAndCommentsAreNotMistakes(t *testing.T) {
	s := newSite(t)
	for _, output := range []string{"", "[]\n", `{"lane_id": "a", "base_commit": "1", "checks": []}`} {
		s.write(s.inRepo("laneward.json"), output)
		s.load()
	}
	s.project(`{"_setup": "installs nothing", "// checks": "see the README", "setup": [["true"]]}`)
	equal(t, s.load().Setup, [][]string{{"true"}})
}
