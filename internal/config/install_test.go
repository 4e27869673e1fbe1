package config

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

const oneStep = `{"command": ["a"], "inputs": ["b"]}`

func TestTheRepositorysInstallStepsComeFirst(t *testing.T) {
	s := newSite(t)
	s.user(`{"install": [{"command": ["mine"], "inputs": []}], "setup": [["last"]]}`)
	s.project(`{"install": [{"command": ["npm", "ci"], "inputs": ["./package.json", "patches/", "pkg-*/"]}]}`)
	got := s.load()
	want := []lane.InstallStep{
		{Command: []string{"npm", "ci"}, Inputs: []string{"package.json", "patches", "pkg-*/**"}},
		{Command: []string{"mine"}, Inputs: []string{}},
	}
	equal(t, got.Install, want)
	equal(t, got.Declared().Install, want)
	equal(t, recorded(lane.RunConfig{Install: want}).Install, want)
	equal(t, got.Preparation(), [][]string{{"npm", "ci"}, {"mine"}, {"last"}})
	equal(t, got.Warnings, nil)
}

func TestAWrongInstallIsRefused(t *testing.T) {
	for member, want := range map[string]string{
		`"install": "npm ci"`:                                       "must be a list of steps",
		`"install": ` + oneStep:                                     "must be a list of steps",
		`"install": [["npm", "ci"]]`:                                `needs the whole repository goes in "setup"`,
		`"install": ["npm", "ci"]`:                                  exampleInstallStep,
		`"setup": [` + oneStep + `]`:                                `move this step to "install"`,
		`"install": [{"command": ["a"]}]`:                           `needs "command" and "inputs"`,
		`"install": [{"command": ["a"], "inputs": [], "cwd": "b"}]`: "takes only",
		`"install": [{"inputs": []}]`:                               `needs "command" and "inputs"`,
		`"install": [{"command": [], "inputs": []}]`:                "install.command",
		`"install": [{"command": ["a"], "inputs": "b"}]`:            "install.inputs",
		`"install": [{"command": ["a"], "inputs": ["../b"]}]`:       "inside the repository",
		`"install": [{"command": ["a"], "inputs": ["!tests"]}]`:     "would leave files out",
	} {
		s := newSite(t)
		s.project("{" + member + "}")
		_, err := s.Load()
		refused(t, err, want)
	}
}

func TestTheLimitOnInstallStepsCountsBothFiles(t *testing.T) {
	s := newSite(t)
	s.project(`{"install": [` + strings.Repeat(oneStep+",", lane.MaxInstallSteps-1) + oneStep + `]}`)
	equal(t, len(s.load().Install), lane.MaxInstallSteps)
	s.user(`{"install": [` + oneStep + `]}`)
	_, err := s.Load()
	refused(t, err, "there are 21 install steps")
}
