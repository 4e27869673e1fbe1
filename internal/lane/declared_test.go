package lane

import (
	"strings"
	"testing"
)

func TestWhatIsMissingOfTheSettings(t *testing.T) {
	check := func(name, command string) []CheckConfig {
		return []CheckConfig{{Name: name, Command: []string{command}}}
	}
	setup := [][]string{{"install"}, {"migrate"}}
	with := func(checks []CheckConfig, setup [][]string) Declared { return Declared{Checks: checks, Setup: setup} }
	had := with(check("test", "jest"), setup)
	for name, tt := range map[string]struct {
		now     Declared
		missing bool
	}{
		"the same":      {had, false},
		"more":          {with(append(check("lint", "xo"), had.Checks...), append([][]string{{"first"}}, setup...)), false},
		"renamed":       {with(check("unit", "jest"), setup), false},
		"edited":        {with(check("test", "vitest"), [][]string{{"fetch"}, {"migrate"}}), false},
		"another check": {with(check("lint", "xo"), setup), true},
		"less setup":    {with(had.Checks, setup[:1]), true},
		"nothing":       {Declared{}, true},
	} {
		if got := had.Missing(tt.now); (len(got.Describe()) > 0) != tt.missing {
			t.Errorf("%s: %+v is missing", name, got)
		}
	}
}

func TestInstallStepsAreFollowedAsSetupIs(t *testing.T) {
	step := func(command string, inputs ...string) []InstallStep {
		return []InstallStep{{Command: []string{command}, Inputs: inputs}}
	}
	build := [][]string{{"build"}}
	split := Declared{Install: step("fetch", "a", "b"), Setup: build}
	setupOnly := Declared{Setup: [][]string{{"fetch"}, {"build"}}}
	const theStep, theCommand = "the install step fetch", "the setup command fetch"
	for name, tt := range map[string]struct {
		had, now         Declared
		missing, changed string
	}{
		"inputs in another order": {split, Declared{Install: step("fetch", "b", "a"), Setup: build}, "", ""},
		"other inputs":            {split, Declared{Install: step("fetch", "a"), Setup: build}, "", theStep},
		"another command":         {split, Declared{Install: step("get", "a", "b"), Setup: build}, "", theStep},
		"a new step":              {Declared{Setup: build}, split, "", ""},
		"gone":                    {split, Declared{Setup: build}, theStep, theStep},
		"moved to install":        {setupOnly, split, "", theCommand},
		"moved and edited":        {setupOnly, Declared{Install: step("get"), Setup: build}, "", theCommand},
		"moved to setup":          {split, setupOnly, "", theStep},
		"one moved and one gone":  {setupOnly, Declared{Install: step("fetch")}, "the setup command build", theCommand + ", the setup command build"},
	} {
		if got := strings.Join(tt.had.Missing(tt.now).Describe(), ", "); got != tt.missing {
			t.Errorf("%s: %q is missing, want %q", name, got, tt.missing)
		}
		l := Lane{Declared: &tt.had}
		if got := strings.Join(l.FollowDeclared(tt.now), ", "); got != tt.changed {
			t.Errorf("%s: %q has changed, want %q", name, got, tt.changed)
		}
	}
}
