package language

import "testing"

func TestPython(t *testing.T) {
	const venv = "python3 -m venv .venv; .venv/bin/python -m pip install "
	for name, tt := range map[string]struct {
		files          []string
		want, versions string
	}{
		"unittest": {
			[]string{"requirements.txt", "six", "tests/test_a.py", "import unittest", ".python-version", "3.12.1\n"},
			venv + "-r requirements.txt; test: .venv/bin/python -m unittest discover --start-directory=tests", "3.12",
		},
		"pytest, named in UTF-16": {
			[]string{"requirements.txt", "\xff\xfep\x00y\x00t\x00e\x00s\x00t\x00", "test_a.py", "import unittest"},
			venv + "-r requirements.txt; test: .venv/bin/python -m pytest", "",
		},
		"package": {
			[]string{"pyproject.toml", "\ufeff[build-system]\r\nrequires = []\r\n[project]\r\nrequires-python = '>=3.10,<4'\r\n[project.optional-dependencies]\r\ntest = []\r\ndocs = []"},
			venv + "-e .[test]", ">=3.10,<4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recipeOf(t, readPython, tt.files...)
			if got := commandsOf(r); got != tt.want || string(r.Versions) != tt.versions {
				t.Errorf("got  %s, on %q\nwant %s, on %q", got, r.Versions, tt.want, tt.versions)
			}
		})
	}
}
