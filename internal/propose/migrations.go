package propose

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/compose"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/lists"
)

// addMigration gives a project's migration command to the database that it has a driver for.
func (s *servers) addMigration(project project) {
	recipe := project.recipe
	database := &s.proposal.Project.Database
	mysql := s.byKind[string(language.MySQL)]
	if mysql != nil && slices.Contains(recipe.Servers, language.MySQL) && !slices.Contains(recipe.Servers, language.Postgres) {
		database = mysql
	}
	switch {
	case recipe.Migrate == nil:
	case database.Migrate == nil:
		database.Migrate = language.RunIn(project.dir.Path(), recipe.Migrate)
	default:
		s.proposal.note("a database has one migration command, so that of %s is left out", project.manifest)
	}
}

// sqlClients gives, for each kind of database, the package of its client and a script that runs the files in its arguments.
var sqlClients = map[compose.Kind]struct{ pkg, script string }{
	compose.Postgres: {"postgresql-client", `for f; do psql --quiet -v ON_ERROR_STOP=1 --file "$f" || exit; done`},
	compose.MySQL:    {"mariadb-client", `for f; do mariadb --host=127.0.0.1 --user="$MYSQL_USER" --password="$MYSQL_PASSWORD" "$MYSQL_DATABASE" <"$f" || exit; done`},
}

// addInitScripts makes the SQL files that a stated database starts with into its migration, unless it has one.
func (s *servers) addInitScripts(stack compose.Stack) {
	for _, stated := range stack.Services {
		if stated.Server == nil {
			continue
		}
		database := s.byKind[string(stated.Server.Kind)]
		client, isSQL := sqlClients[stated.Server.Kind]
		files := s.root.Files(func(file string) bool {
			isMounted := slices.Contains(stated.InitScripts, file) || slices.Contains(stated.InitScripts, path.Dir(file))
			return isMounted && strings.HasSuffix(file, ".sql")
		})
		if !isSQL || database == nil || database.Migrate != nil || len(files) == 0 {
			continue
		}
		database.Migrate = slices.Concat([]string{"sh", "-c", client.script, "sh"}, files)
		image := &s.proposal.Project.Image
		image.Packages = lists.AppendNew(image.Packages, client.pkg)
	}
}
