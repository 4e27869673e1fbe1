package python

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	drivers = map[string]language.Server{
		"psycopg": language.Postgres, "psycopg-binary": language.Postgres, "psycopg2": language.Postgres, "psycopg2-binary": language.Postgres, "asyncpg": language.Postgres, "pg8000": language.Postgres,
		"mysqlclient": language.MySQL, "pymysql": language.MySQL, "aiomysql": language.MySQL, "asyncmy": language.MySQL, "mysql-connector-python": language.MySQL,
		"redis": language.Redis, "django-redis": language.Redis, "channels-redis": language.Redis, "rq": language.Redis, "arq": language.Redis,
	}
	// systemPackages lists what well-known packages need, because they have no wheel for Linux or load a system library.
	systemPackages = map[string]string{
		"psycopg2":      "gcc libc6-dev libpq-dev",
		"psycopg":       "libpq5",
		"psycopg-c":     "gcc libc6-dev libpq-dev",
		"mysqlclient":   "gcc libc6-dev pkg-config default-libmysqlclient-dev",
		"python-ldap":   "gcc libc6-dev libldap2-dev libsasl2-dev",
		"pycairo":       "gcc libc6-dev pkg-config libcairo2-dev",
		"pygraphviz":    "gcc libc6-dev libgraphviz-dev",
		"uwsgi":         "gcc libc6-dev",
		"python-magic":  "libmagic1",
		"pyodbc":        "unixodbc",
		"weasyprint":    "libpango-1.0-0 libpangoft2-1.0-0",
		"opencv-python": "libgl1 libglib2.0-0",
	}

	buildsExtensions = lazyregexp.New(`(?i)ext[_-]modules|cffi_modules|cython|mypyc|pybind11|nanobind|meson|scikit.build`)
	// goesOnWithout matches a setup.py that may finish although an extension did not compile.
	goesOnWithout = lazyregexp.New(`optional\s*=\s*True|CCompilerError|CompileError|BuildFailed`)
	extensionName = lazyregexp.New(`\bExtension\(\s*(?:name\s*=\s*)?["']([A-Za-z_][\w.]*)["']`)

	// djangoBaseSettings matches the settings that apply everywhere, and not those for production alone.
	djangoBaseSettings = lazyregexp.New(`(^|/)settings(/(base|common|__init__))?\.py$`)

	requirementURL = lazyregexp.New(`(git\+)?(https://[^\s#;"']+)`)
	// lockedURL matches where uv.lock, poetry.lock and a Pipfile say that a package comes from.
	lockedURL = lazyregexp.New(`(?:(\bgit|type = "git"\nurl)|\burl|\bregistry) = "(https://[^"?#]+)`)
)

// addNeeds adds what the project needs besides Python packages.
func (p *project) addNeeds(r *language.Recipe) {
	dependencies := p.dependencies()
	slices.Sort(dependencies)
	for _, name := range dependencies {
		r.Packages = lists.AppendNew(r.Packages, strings.Fields(systemPackages[name])...)
	}
	r.AddDrivers(drivers, dependencies)
	r.ReportTestcontainers(p.dir, p.dir.PathOf(p.dir.FirstExisting(manifests...)), ".py", dependencies...)
	if r.UsesSQL() {
		r.Migrate = p.migration(dependencies)
	}
	p.addExtensions(r)
	r.Domains = p.otherSources()
}

// migration returns the command of Django, Flask-Migrate or Alembic that migrates the database, or nil.
func (p *project) migration(dependencies []string) []string {
	if manage := p.manageScript(); manage != "" {
		return []string{venvPython, manage, "migrate", "--noinput"}
	}
	if slices.Contains(dependencies, "flask-migrate") && p.dir.Has("migrations/env.py") {
		return []string{venvPython, "-m", "flask", "db", "upgrade"}
	}
	if p.dir.Has("alembic.ini") || strings.Contains(p.dir.Text("pyproject.toml"), "[tool.alembic]") {
		return []string{venvPython, "-m", "alembic", "upgrade", "heads"}
	}
	for _, file := range p.dir.Find("*/alembic.ini") {
		if source.IsOwn(path.Dir(file)) {
			return []string{venvPython, "-m", "alembic", "--config=" + file, "upgrade", "heads"}
		}
	}
	return nil
}

// addStaticFiles collects Django's static files if its settings look them up in a manifest,
// without which every test that renders a page fails.
func (p *project) addStaticFiles(r *language.Recipe) {
	manage := p.manageScript()
	if manage == "" {
		return
	}
	usesManifest := func(file string) bool {
		return strings.Contains(withoutCommentLines(p.dir.Text(file)), "ManifestStaticFilesStorage")
	}
	if slices.ContainsFunc(p.dir.Files(djangoBaseSettings.MatchString), usesManifest) {
		r.Setup = append(r.Setup, []string{venvPython, manage, "collectstatic", "--noinput"})
	}
}

// addExtensions adds a compiler if the project has extension modules. If its build goes on without
// one that does not compile, the tests would run on the fallback, so a check imports each.
func (p *project) addExtensions(r *language.Recipe) {
	build := p.setupPy + p.dir.Text("pyproject.toml") + p.dir.Text("build.py")
	if !p.isPackage() || !buildsExtensions.MatchString(build) {
		return
	}
	r.Packages = lists.AppendNew(r.Packages, language.CompilerFor(p.dir)...)
	if strings.Contains(build, "c++") {
		r.Packages = lists.AppendNew(r.Packages, language.CXXCompiler...)
	}
	var modules []string
	for _, m := range extensionName.FindAllStringSubmatch(withoutCommentLines(p.setupPy), -1) {
		modules = lists.AppendNew(modules, m[1])
	}
	if len(modules) > 0 && goesOnWithout.MatchString(p.setupPy) {
		r.Checks = append(r.Checks, language.Check{Name: "extensions", Command: []string{venvPython, "-c", "import " + strings.Join(modules, ", ")}})
	}
}

// otherSources returns read-only entries for the indexes, archives and git repositories that the project installs from, besides PyPI.
func (p *project) otherSources() (entries []string) {
	requirements := slices.Concat(p.Project.Dependencies, requirementLines(p.dir, p.requirementFiles...))
	locks := p.dir.Text("uv.lock") + p.dir.Text("poetry.lock") + p.dir.Text("Pipfile")
	for _, m := range slices.Concat(requirementURL.FindAllStringSubmatch(strings.Join(requirements, "\n"), -1), lockedURL.FindAllStringSubmatch(locks, -1)) {
		isGit, location := m[1] != "", m[2]
		switch {
		case strings.HasPrefix(location, "https://pypi.org/") || strings.HasPrefix(location, "https://files.pythonhosted.org/"):
		case isGit:
			entries = lists.AppendNew(entries, registry.GitFetchEntries(withoutRevision(location))...)
		default:
			entries = lists.AppendNew(entries, registry.DownloadEntries(location)...)
		}
	}
	return entries
}

// withoutRevision removes the @REVISION that pip allows after the path of a git URL.
func withoutRevision(location string) string {
	host, repository, _ := strings.Cut(strings.TrimPrefix(location, "https://"), "/")
	repository, _, _ = strings.Cut(repository, "@")
	return "https://" + host + "/" + repository
}
