package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
)

// A migrator is a program, written in Go, that applies SQL files to PostgreSQL.
type migrator struct {
	module, program string // the program's package is in the module
	tags            string // leave out the drivers of other databases, which take minutes to compile
	files           func(dir source.Dir) []string
	// script applies the files in the directory $0.
	script string
}

var migrators = []migrator{
	{
		module: "github.com/pressly/goose/v3", program: "cmd/goose",
		tags:   "no_clickhouse,no_libsql,no_mssql,no_mysql,no_sqlite3,no_vertica,no_ydb",
		files:  func(dir source.Dir) []string { return dir.FilesWith(".sql", "+goose Up") },
		script: `goose -dir "$0" postgres "$DATABASE_URL" up`,
	},
	{
		module: "github.com/golang-migrate/migrate/v4", program: "cmd/migrate", tags: "postgres",
		files: func(dir source.Dir) []string {
			return dir.Files(func(file string) bool { return strings.HasSuffix(file, ".up.sql") })
		},
		script: `PGSSLMODE=disable migrate -path "$0" -database "$DATABASE_URL" up`,
	},
}

// addMigration sets r.Migrate if the project has one directory of migrations for PostgreSQL.
// An install step builds the program that they are written for, in the version that module requires.
func addMigration(r *language.Recipe, dir source.Dir, module *modfile.File) {
	if r.Migrate != nil || !slices.Contains(r.Servers, language.Postgres) || slices.Contains(r.Servers, language.MySQL) {
		return
	}
	for _, migrator := range migrators {
		var dirs []string
		for _, file := range migrator.files(dir) {
			dirs = append(dirs, path.Dir(file))
		}
		dirs = slices.Compact(dirs)
		if len(dirs) != 1 || !source.IsOwn(dirs[0]) {
			continue
		}
		release := "latest"
		for _, required := range module.Require {
			if required.Mod.Path == migrator.module {
				release = required.Mod.Version
			}
		}
		r.AddTool(migrator.module, "go", "install", "-tags="+migrator.tags, migrator.module+"/"+migrator.program+"@"+release)
		r.Migrate = []string{"sh", "-c", migrator.script, "./" + dirs[0]}
		return
	}
}
