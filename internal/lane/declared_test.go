package lane

import "testing"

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
