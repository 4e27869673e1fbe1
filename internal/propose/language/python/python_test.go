package python

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

// shortCommands is commandsOf, with short names for the commands that most Python projects get.
func shortCommands(r language.Recipe) string {
	for i, tool := range r.Tools {
		r.Tools[i].Command = tool.Command[len(tool.Command)-1:]
	}
	return strings.NewReplacer(strings.Join(language.Keeping("uv.lock"), " ")+" ", "", "step: python3 -m venv .venv", "VENV", venvPython+" -m pip install", "PIP", venvPython, "python").Replace(languagetest.Commands(r))
}

func TestPythonInstall(t *testing.T) {
	const hashed = "six==1.16.0 \\\n    --hash=sha256:00\n"
	for name, tt := range map[string]struct {
		files []string
		want  string
	}{
		"requirements in UTF-16": {
			[]string{"requirements.txt", "\xff\xfep\x00y\x00t\x00e\x00s\x00t\x00"}, "VENV; step: PIP -r requirements.txt",
		},
		"hashes stay apart from the rest": {
			[]string{"requirements.txt", hashed, "requirements-dev.txt", "mock", "setup.py", ""},
			"VENV; step: PIP -r requirements.txt; step: PIP -r requirements-dev.txt; PIP -e . pytest",
		},
		"a directory of requirements, which include each other": {
			[]string{"requirements/base.txt", "-r tests.txt", "requirements/tests.txt", "-r base.txt\npytest", "requirements/dev.txt", "ipython", "requirements/docs.txt", ""},
			"VENV; step: PIP -r requirements/base.txt",
		},
		"requirements beside the tests": {
			[]string{"requirements.txt", "", "tests/requirements.txt", "-r ../requirements.txt\nPyTest>=8", "docs/requirements.txt", ""},
			"VENV; step: PIP -r tests/requirements.txt",
		},
		"extras and groups": {
			[]string{"pyproject.toml", "\ufeff[build-system]\r\n[project.optional-dependencies]\r\ntest = []\r\ndocs = []\r\n" +
				"[dependency-groups]\r\ntests = ['mock', '--pre', {include-group = 'run'}]\r\nrun = ['pytest<9', {include-group = 'tests'}]\r\ndev = ['ipython']"},
			"VENV; PIP -e .[test] mock pytest<9",
		},
		"an application": {
			[]string{"pyproject.toml", "[project]\nname = 'shop'\ndependencies = ['flask']\n[project.optional-dependencies]\nqa = ['pytest']"},
			"VENV; step: PIP flask pytest",
		},
		"setup.py and tox": {
			[]string{"setup.py", "setup(extras_require={'testing': [], 'yaml': []}, tests_require=['a[b]', \"c\"])",
				"tox.ini", "[testenv]\nextras = yaml\ndeps =\n  d  # why\n  py27: e\n  -r{toxinidir}/more.txt\n[testenv:docs]\ndeps = sphinx"},
			"VENV; PIP -e .[testing,yaml] a[b] c d pytest",
		},
		"setup.cfg": {[]string{"setup.py", "", "setup.cfg", "[options.extras_require]\ndev =\n  mock"}, "VENV; PIP -e .[dev] pytest"},
		"uv": {
			[]string{"uv.lock", "", "pyproject.toml", "[dependency-groups]\ndev = ['pytest']\n[tool.uv]\nrequired-version = '0.9.1'\nworkspace.members = []"},
			"tool: uv==0.9.1; step: uv sync --all-packages --no-install-workspace; uv sync --all-packages",
		},
		"uv without pytest, and a workflow with all extras": {
			[]string{"uv.lock", "", "pyproject.toml", "[project.optional-dependencies]\nyaml = []", ".github/workflows/ci.yml", "run: uv sync --all-extras"},
			"tool: uv; step: uv sync --all-extras --no-install-workspace; uv sync --all-extras; uv pip install pytest",
		},
		"Poetry": {
			[]string{"poetry.lock", "", "src/my_lib/__init__.py", "", "pyproject.toml",
				"[tool.poetry]\nname = 'My.Lib'\nrequires-poetry = '>=2'\n[tool.poetry.group.test]\noptional = true\ndependencies.pytest = '*'"},
			"tool: poetry>=2; step: poetry install --no-interaction --with=test --no-root; poetry install --no-interaction --with=test",
		},
		"Poetry without a package or a lock": {
			[]string{"pyproject.toml", "[tool.poetry]\nname = 'shop'\ndependencies.flask = '*'\ndev-dependencies.pytest = '*'"},
			"tool: poetry; poetry install --no-interaction --no-root",
		},
		"a requirement from the repository, and one after it": {
			[]string{"requirements.txt", "-r more.in", "more.in", "-e ./lib", "requirements-test.txt", "pytest"},
			"VENV; PIP -r requirements.txt; PIP -r requirements-test.txt",
		},
		"uv with a version that the build works out": {
			[]string{"uv.lock", "", "pyproject.toml", "[project]\ndynamic = ['version']\ndependencies = ['pytest']"}, "tool: uv; uv sync",
		},
		"uv with a package outside the workspace": {
			[]string{"uv.lock", `source = { editable = "lib" }`, "pyproject.toml", "[project]\ndependencies = ['pytest']"}, "tool: uv; uv sync",
		},
		"Poetry with a lock and no package": {
			[]string{"poetry.lock", "", "pyproject.toml", "[tool.poetry]\ndependencies.pytest = '*'"}, "tool: poetry; step: poetry install --no-interaction --no-root",
		},
		"Poetry with a package from the repository": {
			[]string{"poetry.lock", `type = "directory"`, "pyproject.toml", "[tool.poetry]\ndependencies.pytest = '*'"}, "tool: poetry; poetry install --no-interaction --no-root",
		},
		"Pipenv with a package from the repository": {
			[]string{"Pipfile", "[dev-packages]\npytest = '*'", "Pipfile.lock", `{"path": "."}`}, "tool: pipenv; VENV; pipenv sync --dev",
		},
		"Pipenv": {[]string{"Pipfile", "[dev-packages]\npytest = '*'", "Pipfile.lock", ""}, "tool: pipenv; VENV; step: pipenv sync --dev"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := shortCommands(languagetest.Read(t, read, append(tt.files, "test_a.py", "")...))
			if want := tt.want + "; test: python -m pytest"; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestPythonChecksAndMigrations(t *testing.T) {
	const unittest, manage = "import unittest", "from django.core import management"
	for name, tt := range map[string]struct {
		requirements string
		files        []string
		want         string
	}{
		"unittest":                            {"", []string{"tests/test_a.py", unittest}, "test: python -m unittest discover --start-directory=tests"},
		"unittest in a package":               {"", []string{"a/__init__.py", "", "a/tests/__init__.py", "", "a/tests/test_a.py", unittest}, "test: python -m unittest discover"},
		"a function that unittest would miss": {"", []string{"test_a.py", "from unittest import mock\ndef test_a(): pass"}, "test: python -m pytest"},
		"examples":                            {"", []string{"test_a.py", "", "examples/b/test_b.py", ""}, "test: python -m pytest --ignore=examples"},
		"a name that pytest would miss":       {"", []string{"tests.py", ""}, "test: python -m pytest --override-ini=python_files=test*.py *_test*.py"},
		"Django on SQLite":                    {"Django", []string{"manage.py", manage, "a/tests.py", ""}, "test: python manage.py test --noinput"},
		"Django on PostgreSQL": {"psycopg[binary]", []string{"src/manage.py", manage, "src/a/tests.py", ""},
			"migrate: python src/manage.py migrate --noinput; test: python src/manage.py test --noinput src"},
		"pytest-django": {"pytest_django", []string{"manage.py", manage, "test_a.py", ""}, "test: python -m pytest"},
		"a Django app": {"", []string{"tests/settings.py", "INSTALLED_APPS = []", "tests/test_a.py", ""},
			"test: python -m django test --noinput --settings=tests.settings"},
		"Alembic":       {"asyncpg", []string{"db/alembic.ini", ""}, "migrate: python -m alembic --config=db/alembic.ini upgrade heads"},
		"Flask-Migrate": {"Flask-Migrate\nPyMySQL", []string{"migrations/env.py", "", "migrations/alembic.ini", ""}, "migrate: python -m flask db upgrade"},
		"an optional extension": {"", []string{"setup.py", `setup(ext_modules=[Extension("a._fast", ["a.c"], optional=True)])`},
			"extensions: python -c import a._fast"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, append(tt.files, "requirements.txt", tt.requirements)...)
			r.Tools, r.Install, r.Setup = nil, nil, nil
			if got := shortCommands(r); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
			if hasTests := strings.Contains(tt.want, "test: "); hasTests == (len(r.Problems) > 0) {
				t.Errorf("problems: %q", r.Problems)
			}
		})
	}
}

func TestDjangoCollectsStaticFilesForAManifest(t *testing.T) {
	const storage = `STORAGES = {"staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"}}`
	for settings, want := range map[string]bool{"shop/settings.py": true, "shop/settings/production.py": false} {
		got := shortCommands(languagetest.Read(t, read, "manage.py", "import django", settings, storage))
		if strings.Contains(got, "python manage.py collectstatic --noinput") != want {
			t.Errorf("%s: got %s", settings, got)
		}
	}
}

func TestPythonVersions(t *testing.T) {
	const manifest = "[project]\nrequires-python = '>=3.9'"
	for _, tt := range []struct {
		files              []string
		versions, required string
	}{
		{[]string{"pyproject.toml", manifest, ".python-version", "3.12.1\n3.11\n"}, "3.12", ">=3.9"},
		{[]string{"pyproject.toml", manifest, ".python-version", "system"}, ">=3.9", ">=3.9"},
		{[]string{".tool-versions", "nodejs 22\npython 3.11.4\n"}, "3.11", ""},
		{[]string{"runtime.txt", "python-3.10.2"}, "3.10", ""},
		{[]string{"pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.8'"}, "^3.8", "^3.8"},
		{[]string{"setup.py", "setup(python_requires='>=3.7, <4')"}, ">=3.7, <4", ">=3.7, <4"},
	} {
		if r := languagetest.Read(t, read, tt.files...); string(r.Versions) != tt.versions || string(r.Required) != tt.required {
			t.Errorf("%q: got %q, and requires %q", tt.files, r.Versions, r.Required)
		}
	}
}

func TestPythonNeeds(t *testing.T) {
	r := languagetest.Read(t, read, "setup.py", "setup(ext_modules=[])", "a.cpp", "",
		"requirements.txt", "# see https://docs.example.test/\n--extra-index-url https://wheels.example.test/cpu\npsycopg2==2.9\nredis\n"+
			"a @ git+https://code.example.test/a.git@v1#egg=a",
		"uv.lock", "source = { registry = \"https://pypi.org/simple\" }\nsdist = { url = \"https://files.pythonhosted.org/a\" }\n"+
			"source = { git = \"https://code.example.test/b.git?rev=1#00\" }")
	for _, c := range []struct{ got, want []string }{
		{r.Packages, []string{"gcc", "libc6-dev", "libpq-dev", "g++"}},
		{r.Domains, []string{"GET,HEAD wheels.example.test", "GET,HEAD code.example.test",
			"POST code.example.test/a.git/git-upload-pack", "POST code.example.test/b.git/git-upload-pack"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
	if !slices.Equal(r.Servers, []language.Server{language.Postgres, language.Redis}) {
		t.Errorf("got the servers %q", r.Servers)
	}
}

func TestRequirementsForAnotherLanguagesDocsAreNoProject(t *testing.T) {
	files := []string{"go.mod", "", "requirements.txt", "mkdocs"}
	if isProject(sourcetest.Dir(t, files...), nil) {
		t.Error("without tests, it counts as a project")
	}
	if !isProject(sourcetest.Dir(t, append(files, "tests/test_a.py", "")...), nil) {
		t.Error("with tests, it does not count as a project")
	}
}

func TestTheMembersOfAWorkspace(t *testing.T) {
	r := languagetest.Read(t, read, "uv.lock", "", "pyproject.toml", "[tool.uv.workspace]\nmembers = ['apps/*']",
		"apps/api/pyproject.toml", "[project]\nrequires-python = '>=3.14'\ndependencies = ['psycopg']",
		"apps/api/alembic.ini", "", "apps/api/tests/test_a.py", "")
	const inMember = `sh -c cd "./$0" && exec "$@" apps/api /workspace/.venv/bin/python -m `
	if got := languagetest.Commands(r); !strings.HasSuffix(got, "migrate: "+inMember+"alembic upgrade heads; test-apps/api: "+inMember+"pytest") {
		t.Error(got)
	}
	if r.Required.Allows("3.13.0") || !r.Required.Allows("3.14.0") || !slices.Equal(r.Packages, []string{"libpq5"}) {
		t.Errorf("needs %q and %q", r.Required, r.Packages)
	}
}

func TestIncludedRequirementsAreInputs(t *testing.T) {
	r := languagetest.Read(t, read, "requirements.txt", "-r deps/web.in\n-c https://example.test/c.txt", "deps/web.in", "flask\n--constraint=pins", "deps/pins", "flask<4")
	if got, want := languagetest.Inputs(r), "*requirements*.txt *constraints*.txt requirements/*.txt deps/web.in deps/pins"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
