package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/sandbox/image"
)

// The tests named TestLaneService use whichever way the host offers, as those named TestDatabase do.

// redisClient is a script that sends each argument after HOST and PORT to Redis, and prints the replies.
const redisClient = `#!/bin/bash
exec 3<>"/dev/tcp/$1/$2" || exit
shift 2
printf '%s\r\n' "$@" QUIT >&3
tr '\r\n' '  ' <&3 | tr -s ' '
`

// Two images with the habits of official ones. The first starts as root, owns its volume, and
// drops to a user of its own; it opens a second port late. The second names a user, and has no shell.
const (
	rootImage       = "localhost/laneward-test-root-service"
	rootImageRecipe = "FROM " + image.DefaultRedis + `
RUN mkdir /data && printf '%s\n' '#!/bin/sh -e' 'chown -R redis: .' 'echo "$GREETING from $(id -u) with $(ls /sys/class/net)" >/etc/greeting' \
 '(sleep 0.5; exec redis-server --port 81 --dbfilename second) &' \
 'exec setpriv --reuid redis --regid redis --clear-groups "$@" --dbfilename "$(cat /etc/greeting)" --logfile /dev/stdout' >/entrypoint && chmod +x /entrypoint
VOLUME /data
WORKDIR /data
EXPOSE 80 81
ENTRYPOINT ["/entrypoint"]
CMD ["false"]
`
	userImage       = "localhost/laneward-test-user-service"
	userImageRecipe = "FROM " + image.DefaultRedis + `
RUN rm /bin/sh /bin/bash
USER redis
WORKDIR /var/lib/redis
ENTRYPOINT ["redis-server"]
`
)

var serviceImages sync.Once

// needServiceImages builds the kinds' images without trying a registry, and the two above.
func needServiceImages(t testing.TB) {
	t.Helper()
	builder := &image.Builder{Engine: findEngine(t), Step: t.Logf, Output: io.Discard}
	serviceImages.Do(func() {
		check(t, builder.BuildRedis(t.Context(), true))
		check(t, builder.BuildMySQL(t.Context(), true))
		for name, recipe := range map[string]string{rootImage: rootImageRecipe, userImage: userImageRecipe} {
			check(t, builder.Engine.Run(t.Context(), strings.NewReader(recipe), io.Discard, "build", "--network=none", "--tag="+name, "-"))
		}
	})
}

func TestLaneServiceRedisAndAComposeLogin(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n", "redis", redisClient, "check", `#!/bin/sh -e
		./redis cache 6379 'AUTH sesame' 'EXISTS kept' | grep ':0'
		test -z "$PGSSLMODE"
		PGPASSWORD= PGSSLMODE=require psql -h db -U postgres -d postgres -c 'SELECT 1'`,
		".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["./check"]}]},
			"database": {"user": "postgres", "password": "", "hosts": ["pg.test"], "ports": [5433]},
			"services": {"cache": {"kind": "redis", "password": "sesame", "hosts": ["queue"], "ports": [16379]}, "unused": {"kind": "redis", "port": 7000}}}`)
	needServiceImages(t)
	w.write(".env", "REDIS_URL=redis://:real-password@prod.example.test/3\nDB_USER=me\nDB_PASSWORD=real-password\n")

	r := w.completed(w.run("a", `cat .env; echo "url=$REDIS_URL direct=$NO_PROXY"
		./redis 127.0.0.1 6379 'SET kept no'; ./redis queue 16379 'AUTH sesame' 'SET kept by-the-agent'
		psql -h pg.test -p 5433 -Atc "SELECT current_user || '/' || current_database()"`, "--own", "src"))
	w.contains(r.stderr, "redis://:sesame@127.0.0.1:6379/3", "DB_USER=postgres", "url=redis://:sesame@127.0.0.1:6379 ", ",pg.test,postgres,cache,queue,unused",
		"-NOAUTH", "postgres/postgres")
	if got := w.show("a"); len(got.Services) != 1 || got.Services[0].Name != "cache" || got.Services[0].StartedBy != got.Database.StartedBy ||
		got.Database.Name != "postgres" || strings.Contains(r.stderr, "real-password") || w.databaseContainers() != "" {
		t.Errorf("after the lane has ended it has %+v and %+v\n%s", got.Database, got.Services, r)
	}
	w.contains(w.must(w.sh("a", `./redis localhost 6379 'AUTH sesame' 'GET kept'`)), "by-the-agent")

	file := w.bundle("a")
	w.elsewhere().replay(0, file)
	w.refused("not well formed", "replay", w.forge(file, func(r *bundle.Record) { r.RunConfig.Services[0].Key = "x/../../home" }))

	w.write(".laneward/project.json", `{"version": 1, "database": {"user": "shop"}}`)
	w.refused("laneward db reset a", "db", "shell", "a", "--", "-c", "SELECT 1")
	w.ok("rm", "--force", "a")
	if exists(r.Worktree, "..") {
		t.Error("rm left the lane's directory")
	}
}

func TestLaneServiceMySQLAlone(t *testing.T) {
	const sql = `mariadb -h db -u shop --password="it's" shop_test -Ne `
	w := newWorld(t, ".gitignore", ".env\n", "migrate", "#!/bin/sh\n"+sql+`"CREATE TABLE users (name text); CREATE DATABASE more_test"`,
		"check", "#!/bin/sh\n"+sql+`"SELECT count(*) FROM users" | grep -x 0`,
		".laneward/project.json", `{"version": 1, "image": {"base": "`+image.DefaultMySQL+`"},
			"database": {"migrate": ["./migrate"]}, "checks": {"lane": [{"name": "test", "command": ["./check"]}]},
			"services": {"db": {"kind": "mysql", "user": "shop", "password": "it's", "name": "shop_test", "env": {"MYSQL_ALLOW_EMPTY_PASSWORD": "yes"},
				"command": ["mysqld", "--default-authentication-plugin=mysql_native_password", "--max-connections=77"]}}}`)
	needServiceImages(t)
	w.write(".env", "DATABASE_URL=mysql2://me:real-password@prod.example.test/app\n")

	r := w.completed(w.run("a", `echo "$DATABASE_URL pg=${PGHOST-}"; `+sql+`"INSERT INTO users VALUES ('by the agent')"
		MYSQL_PWD= mariadb -u root -Ne "SELECT concat('limit=', @@max_connections)"
		! mariadb -u shop --password=wrong -e 'SELECT 1'`, "--own", "src"))
	w.contains(r.stderr, "mysql2://shop:it%27s@127.0.0.1:3306/shop_test pg=\n", "limit=77", "Access denied")
	w.contains(w.ok("db", "shell", "a", "--", "-Ne", "SELECT name FROM users"), "by the agent")
	w.elsewhere().replay(0, w.bundle("a"))
	w.ok("db", "reset", "a")
	w.contains(w.ok("db", "shell", "a", "--", "-Ne", "SELECT concat('rows=', count(*)) FROM users"), "rows=0")
	w.contains(w.ok("db", "url", "a"), "mysql://shop:")
}

func TestLaneServiceFromAnImage(t *testing.T) {
	w := newWorld(t, "redis", redisClient, ".laneward/project.json", `{"version": 1, "services": {
		"web": {"image": "`+rootImage+`", "port": 80, "ports": [81, 8080], "env": {"GREETING": "$HOME \"100%\""}, "command": ["redis-server", "--port", "80"]},
		"plain": {"kind": "redis", "image": "`+userImage+`", "migrate": ["./redis", "plain", "6379", "INCR migrated"]},
		"broken": {"image": "`+userImage+`", "port": 9, "command": ["--no-such-option"]}}}`)
	needServiceImages(t)

	r := w.completed(w.run("a", `echo "first: $(./redis web 81 'CONFIG GET dbfilename')"; echo "other: $(./redis web 8080 'CONFIG GET dbfilename' SAVE)"
		echo "plain: $(./redis plain 6379 'GET migrated' SAVE)"; ./redis broken 9 PING || true`, "--own", "src"))
	w.contains(r.stderr, "first: *2 $10 dbfilename $6 second", `$HOME "100%" from 0 with lo +OK +OK`, "plain: $1 1 +OK +OK",
		"the service broken did not start", "no-such-option")

	// Its data went with its container, so it is migrated again. gc removes it once its lane is gone.
	p := w.background("run", "a", "--", "sh", "-c", `echo "again: $(./redis plain 6379 'GET migrated')"; ./redis web 80 PING; echo stored; sleep 600`)
	p.await("again: $1 1 ")
	p.await("stored")
	for pid := range strings.FieldsSeq(databaseContainers(t, w.homeID(), "{{.Pid}}")) {
		if status := w.read("/proc", pid, "status"); strings.Contains(status, fmt.Sprintf("Uid:\t%d\t", findEngine(t).UID)) || strings.Contains(status, "Uid:\t0\t") {
			t.Errorf("a service's root is no subordinate id:\n%s", status)
		}
	}
	check(t, p.Process.Kill())
	p.wait()
	orphans := strings.Fields(w.databaseContainers())
	state, err := filepath.Glob(filepath.Join(w.dir, "state/laneward.db*"))
	check(t, err)
	w.must(w.finish(w.command("rm", state...)))
	if w.contains(w.ok("gc", "--force", "--json"), orphans...); len(orphans) != 2 || w.databaseContainers() != "" || exists(r.Worktree, "..") {
		t.Errorf("gc was to remove %q and the lane's directory, and left %q", orphans, w.databaseContainers())
	}

	w.write(".laneward/project.json", `{"version": 1, "services": {"mail": {"image": "localhost/laneward-test-missing", "port": 25}}}`)
	w.refused("there is no image localhost/laneward-test-missing", "run", "b", "--own", "src", "--", "true")
}

func TestSystemdQuadletRunsServices(t *testing.T) {
	w := newWorld(t, "redis", redisClient, ".laneward/project.json", `{"version": 1, "services": {"cache": {"kind": "redis"},
		"web": {"image": "`+rootImage+`", "port": 80, "command": ["redis-server", "--port", "80"]}}}`)
	needServiceImages(t)
	r := w.run("a", `for server in 'cache 6379' 'web 80'; do
			./redis $server 'SHUTDOWN NOSAVE' || true
			until ./redis $server PING | grep PONG; do sleep 0.1; done
		done`, "--own", "src", "--timeout", "2m")
	if r.Status != lane.Completed || len(r.Services) != 2 || r.Services[0].StartedBy != "quadlet" || r.Services[1].StartedBy != "quadlet" || w.databaseContainers() != "" {
		t.Errorf("%+v\n%s", r.Services, r)
	}
}
