package node

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// nodeGyp are the packages that build a native addon.
var nodeGyp = lists.AppendNew(language.CXXCompiler, "make", "python3")

// addonSign matches, in any lock file, a package that only native addons depend on. They
// compile in a lane even if they have a prebuilt binary, since that is not in the registry.
var addonSign = lazyregexp.New(`(?m)(?:^|[\s"'/])(?:nan|bindings|prebuild-install|node-pre-gyp)[@":]`)

// addonLibraries gives the packages that well-known addons link to. One with none only needs nodeGyp.
var addonLibraries = map[string][]string{
	"better-sqlite3": nil, "sqlite3": nil, "nan": nil, "bindings": nil, "node-gyp": nil, "node-pty": nil,
	"libpq": {"libpq-dev"}, "pg-native": {"libpq-dev"}, "kerberos": {"libkrb5-dev"},
	"canvas": {"pkg-config", "libcairo2-dev", "libpango1.0-dev", "libjpeg-dev", "libgif-dev"},
}

// addSystemNeeds adds the system packages and servers that the project's dependencies and scripts need.
func (p *project) addSystemNeeds(r *language.Recipe) {
	isOwnAddon := func(file string) bool { return path.Base(file) == "binding.gyp" && source.IsOwn(path.Dir(file)) }
	ownAddons := p.dir.Files(isOwnAddon)
	if len(ownAddons) > 0 || addonSign.MatchString(p.dir.Text(p.manager.lockFile)) {
		r.Packages = nodeGyp
	}
	for _, file := range ownAddons {
		r.Packages = lists.AppendNew(r.Packages, language.LinkedPackages(strings.NewReplacer(`"`, " ", "'", " ").Replace(p.dir.Text(file)))...)
	}
	for _, name := range slices.Sorted(maps.Keys(addonLibraries)) {
		if p.uses(name) {
			r.Packages = lists.AppendNew(r.Packages, slices.Concat(nodeGyp, addonLibraries[name])...)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(p.members)) {
		r.Packages = lists.AppendNew(r.Packages, scriptPackages(p.members[dir])...)
	}
	r.Packages = lists.AppendNew(r.Packages, scriptPackages(p.root)...)
	if p.uses("prisma") {
		r.Packages = lists.AppendNew(r.Packages, "openssl")
		r.Domains = append(r.Domains, "GET,HEAD binaries.prisma.sh") // its engines are not in the registry
	}
	p.addBrowser(r)
	p.addServers(r)
}

// drivers are the packages through which Node speaks to a server.
var drivers = map[string]language.Server{
	"pg": language.Postgres, "pg-promise": language.Postgres, "postgres": language.Postgres, "slonik": language.Postgres,
	"mysql": language.MySQL, "mysql2": language.MySQL, "mariadb": language.MySQL,
	"redis": language.Redis, "@redis/client": language.Redis, "ioredis": language.Redis, "bull": language.Redis, "bullmq": language.Redis,
}

// addServers adds the servers that the project has a driver for.
func (p *project) addServers(r *language.Recipe) {
	isUnused := func(name string) bool { return !p.uses(name) }
	r.AddDrivers(drivers, slices.DeleteFunc(slices.Sorted(maps.Keys(drivers)), isUnused))
	// Prisma has its drivers built in.
	schema := p.dir.Text("prisma/schema.prisma")
	if strings.Contains(schema, `"postgresql"`) {
		r.Servers = lists.AppendNew(r.Servers, language.Postgres)
	}
	if strings.Contains(schema, `"mysql"`) {
		r.Servers = lists.AppendNew(r.Servers, language.MySQL)
	}
}

// playwrightHosts serve Playwright's browsers. The first sends some requests on to the others.
var playwrightHosts = []string{
	"GET,HEAD cdn.playwright.dev", "GET,HEAD playwright.download.prss.microsoft.com", "GET,HEAD storage.googleapis.com/chrome-for-testing-public",
}

// addBrowser adds Chromium for tests that run in it.
func (p *project) addBrowser(r *language.Recipe) {
	switch dir := p.playwrightUser(); {
	case dir != "":
		// Playwright runs only its own build. The distribution's brings the libraries and fonts that it needs.
		r.Packages = lists.AppendNew(r.Packages, "chromium")
		r.Domains = append(r.Domains, playwrightHosts...)
		r.AddStep(language.RunIn(dir, p.manager.exec("playwright", "install", "chromium")))
	case p.uses("puppeteer"):
		r.Packages = lists.AppendNew(r.Packages, "chromium")
		r.Env = map[string]string{"PUPPETEER_SKIP_DOWNLOAD": "true", "PUPPETEER_EXECUTABLE_PATH": "/usr/bin/chromium"}
	}
}

// playwrightUser returns the directory of the first package whose tests run in Playwright, or "".
func (p *project) playwrightUser() string {
	tested := p.testedPackages()
	for _, dir := range slices.Sorted(maps.Keys(tested)) {
		file := p.members[dir]
		if dir == "." {
			file = p.root
		}
		hasDriver := file.uses("@vitest/browser") && file.uses("playwright") || file.uses("@vitest/browser-playwright") || file.uses("playwright-chromium")
		if hasDriver || strings.Contains(tested[dir], "playwright") {
			return dir
		}
	}
	return ""
}

// scriptPackages returns the packages of the programs that a package's setup and checks run.
func scriptPackages(file packageFile) (packages []string) {
	for _, name := range []string{"install", "postinstall", "prepare", "build", "lint", "pretest", "test"} {
		packages = lists.AppendNew(packages, language.ProgramPackages(file.script(name))...)
	}
	return packages
}

// migrationScripts are the usual names of the script that brings a database up to date, the best first.
var migrationScripts = strings.Fields("db:migrate:deploy migrate:deploy db:migrate migrate migrate:up migrate:latest migration:run db:migrate:up")

// migrators are the packages that apply migrations, each with a file that shows that the project has some.
var migrators = []struct {
	name, files string
	command     []string
}{
	{"prisma", "prisma/migrations/*/migration.sql", []string{"prisma", "migrate", "deploy"}},
	{"drizzle-kit", "drizzle/*.sql", []string{"drizzle-kit", "migrate"}},
	{"knex", "knexfile.*", []string{"knex", "migrate:latest"}},
	{"node-pg-migrate", "migrations/*", []string{"node-pg-migrate", "up"}},
	{"sequelize-cli", "migrations/*", []string{"sequelize-cli", "db:migrate"}},
}

// addMigration sets the command that gives the project's database its schema.
func (p *project) addMigration(r *language.Recipe) {
	script := p.root.firstScript(migrationScripts...)
	if !r.UsesSQL() {
		if script != "" {
			r.Notes = append(r.Notes, "checks get an empty PostgreSQL; if the script "+script+" is to fill it, set database.migrate")
		}
		return
	}
	// "prisma migrate dev" asks questions, and writes new migrations.
	if script != "" && !strings.Contains(p.root.script(script), "migrate dev") {
		r.Migrate = p.manager.run(script)
		return
	}
	for _, migrator := range migrators {
		if p.root.uses(migrator.name) && len(p.dir.Find(migrator.files)) > 0 {
			r.Migrate = p.manager.exec(migrator.command...)
			return
		}
	}
}
