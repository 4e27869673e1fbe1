package lane

import "testing"

func TestWhatIsMissingOfTheSettings(t *testing.T) {
	check := func(name, command string) []CheckTerms { return []CheckTerms{{Name: name, Command: []string{command}}} }
	setup := [][]string{{"install"}, {"migrate"}}
	had := Declared{Checks: check("test", "jest"), Setup: setup}
	for name, tt := range map[string]struct {
		now     Declared
		missing bool
	}{
		"the same":      {had, false},
		"more":          {Declared{append(check("lint", "xo"), had.Checks...), append([][]string{{"first"}}, setup...)}, false},
		"renamed":       {Declared{check("unit", "jest"), setup}, false},
		"edited":        {Declared{check("test", "vitest"), [][]string{{"fetch"}, {"migrate"}}}, false},
		"another check": {Declared{check("lint", "xo"), setup}, true},
		"less setup":    {Declared{had.Checks, setup[:1]}, true},
		"nothing":       {Declared{}, true},
	} {
		if got := had.Missing(tt.now); got.Empty() == tt.missing {
			t.Errorf("%s: %+v is missing", name, got)
		}
	}
}
