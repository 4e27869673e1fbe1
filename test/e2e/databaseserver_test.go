package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/fault"
)

// The tests named TestDatabase use whichever way the host offers. CI runs them
// once without a user manager and once with.

func TestDatabaseColdStartsAreReadyAtOnce(t *testing.T) {
	t.Parallel()
	var starts errgroup.Group
	starts.SetLimit(4)
	for range 20 {
		s := newServer(t)
		starts.Go(func() error {
			var clients errgroup.Group
			for _, client := range []testServer{s, s, s.another()} {
				defer client.Release() //nolint:errcheck // Drop reports what is left
				clients.Go(func() error {
					name, err := client.try("SELECT current_database()")
					if err == nil && name != s.Login.Name {
						err = fmt.Errorf("the database is %q", name)
					}
					return err
				})
			}
			return clients.Wait()
		})
	}
	check(t, starts.Wait())
}

func TestDatabaseOutlivesACrashAndStopsWithItsLastUser(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	other := s.another()
	s.query("CREATE TABLE kept AS SELECT 'committed'")
	s.kill()
	if got := other.query("TABLE kept"); got != "committed" {
		t.Errorf("after a crash the table holds %q", got)
	}

	way, _ := server.ChooseStarter(t.Context(), s.Engine)
	check(t, s.Release())
	if got := s.Status(); got != (server.Status{Running: true, StartedBy: way}) {
		t.Errorf("with one user left: %+v", got)
	}
	check(t, other.Release())
	if got, left := s.Status(), s.containers("{{.Names}}"); got != (server.Status{StartedBy: way}) || left != "" {
		t.Errorf("with no user left: %+v, containers %q", got, left)
	}
	if log, _ := os.ReadFile(filepath.Join(s.Dir, "run/log")); !strings.Contains(string(log), "database system is shut down") {
		t.Errorf("the stop was not clean:\n%s", log)
	}

	s.query("TABLE kept")
	s.shell("mkdir -p shut/in && chmod 0 shut/in shut")
	check(t, other.Drop())
	if got := s.Status(); got != (server.Status{}) || exists(s.Dir, "data") {
		t.Errorf("after Drop: %+v", got)
	}
	if got := s.query("SELECT count(*) FROM pg_tables WHERE tablename = 'kept'"); got != "0" {
		t.Error("a table outlived Drop")
	}
}

func TestDatabaseServerIsConfined(t *testing.T) {
	t.Parallel()
	s, neighbour := newServer(t), newServer(t)
	for script, want := range map[string]string{
		"id -u":             fmt.Sprint(s.Engine.UID),
		"ls /sys/class/net": "lo",
		"grep -e ^CapBnd -e ^NoNewPrivs -e ^Seccomp: /proc/1/status | cut -f2":              "0000000000000000 1 2",
		"grep -e ' / ' -e ' /laneward' /proc/mounts | cut -d' ' -f2,4 | cut -d, -f1 | sort": "/ ro /laneward/data rw /laneward/etc ro /laneward/run rw",
		"env | grep -ci -e proxy -e ^xdg_ -e ^dbus_ || true":                                "0",
	} {
		if got := s.shell(script); got != want {
			t.Errorf("%s: %q, want %q", script, got, want)
		}
	}

	for _, user := range []string{s.Login.User, "laneward_unclaimed"} {
		wrong := kind.Login{Name: s.Login.Name, User: user, Password: "wrong"}
		if _, err := query(t.Context(), postgresURL(wrong), s.connect, "SELECT 1"); err == nil || !strings.Contains(err.Error(), "SQLSTATE 28") {
			t.Errorf("%s without the password: %v", user, err)
		}
	}

	// The host would follow this link to the neighbour's server.
	neighbour.query("SELECT 1")
	target := filepath.Join(filepath.Dir(neighbour.Dir), "socket")
	check(t, os.Symlink(filepath.Join(neighbour.Dir, "run/socket"), target))
	s.query("CREATE TABLE mine AS SELECT 'mine'")
	s.shell("ln -sf " + target + " /laneward/run/socket")
	if got := s.query("TABLE mine"); got != "mine" {
		t.Errorf("after its socket was replaced: %q", got)
	}
}

func TestDatabaseThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	s.shell("echo 'no_such_setting = 1' >>postgresql.conf")
	check(t, s.Release())
	err := s.Start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") || !strings.Contains(fault.HintOf(err), "laneward db reset a") {
		t.Errorf("%v; hint: %s", err, fault.HintOf(err))
	}
	if left := s.containers("{{.Names}}"); left != "" {
		t.Errorf("%s is left", left)
	}
	check(t, s.Drop())

	s = s.another()
	s.Image = image.DefaultBase // which has only the client
	if err := s.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "initdb") || !strings.Contains(fault.HintOf(err), "database.image") {
		t.Errorf("%v; hint: %s", err, fault.HintOf(err))
	}
}

func TestDatabaseInterruptedStartBeginsAfresh(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		(&world{t: t}).eventually("the copy begins", func() bool { return ctx.Err() != nil || exists(s.Dir, "data") })
		cancel()
	}()
	if err := s.Start(ctx); err != nil && !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	s.query("SELECT 1")
}

func TestDatabaseFromAnotherImage(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	// It has the habits of the official image.
	s.Image = "localhost/laneward-test-postgres"
	recipe := "FROM " + image.DefaultDatabase + `
ENV PGDATA=/var/lib/postgresql/data ORIGIN=custom
VOLUME /var/lib/postgresql/data
USER postgres
ENTRYPOINT ["false"]
CMD ["postgres"]
`
	check(t, s.Engine.Run(t.Context(), strings.NewReader(recipe), io.Discard, "build", "--layers=false", "--timestamp=0", "--tag="+s.Image, "-"))
	defer func() {
		check(t, s.Drop())
		podman(t, "rmi", s.Image)
	}()
	if got := s.shell("echo $ORIGIN $PGDATA"); got != "custom /laneward/data" {
		t.Errorf("the server has %q", got)
	}
}

func TestDatabaseSweepKeepsToItsOwn(t *testing.T) {
	t.Parallel()
	orphan, kept, elsewhere := newServer(t), newServer(t), newServer(t)
	kept.Owner.Home, kept.Owner.Lane = orphan.Owner.Home, "kept"
	for _, s := range []testServer{orphan, kept, elsewhere} {
		check(t, s.Start(t.Context()))
	}
	lookalike := podman(t, "create", "--network=none", "--name=laneward-db-"+orphan.Owner.Home, image.DefaultDatabase, "true")
	defer podman(t, "rm", lookalike) // which fails if it is gone

	check(t, os.RemoveAll(orphan.Dir))
	removed, err := server.Prune(t.Context(), orphan.Engine, orphan.Owner.Home, func(lane string) bool { return lane != "kept" })
	check(t, err)
	left := kept.containers(`{{index .Labels "dev.laneward.database.lane"}}`)
	if len(removed) != 1 || left != "kept" || !kept.Status().Running || !elsewhere.Status().Running {
		t.Errorf("removed %q, left %q", removed, left)
	}
}

func TestSystemdQuadletRestartsADatabase(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	if way, why := server.ChooseStarter(t.Context(), s.Engine); way != server.Quadlet {
		t.Fatalf("Quadlet is not used: %s", why)
	}
	for range 6 { // more starts than the unit allows after crashes
		check(t, errors.Join(s.Start(t.Context()), s.Release()))
	}
	s.query("CREATE TABLE kept AS SELECT 'committed'")
	service := s.containers(`{{index .Labels "PODMAN_SYSTEMD_UNIT"}}`)
	property := func(name string) string {
		value, err := s.Engine.Systemctl(t.Context(), "show", "--value", "--property="+name, service)
		check(t, err)
		return value
	}
	if after := property("After"); strings.Contains(after, "wait-network-online") {
		t.Errorf("%s waits for the network: %s", service, after)
	}

	s.kill()
	(&world{t: t}).eventually("systemd brings it back unasked", func() bool { return s.Status().Running })
	if got, restarts := s.query("TABLE kept"), property("NRestarts"); got != "committed" || restarts != "1" {
		t.Errorf("after %s restarts the table holds %q", restarts, got)
	}

	check(t, s.Drop())
	units, err := s.Engine.Systemctl(t.Context(), "list-units", "--all", "--no-legend", service)
	check(t, err)
	if left := s.containers("{{.Names}}"); units != "" || left != "" {
		t.Errorf("left behind: %q and %q", units, left)
	}
}

// kill ends the server as a crash would.
func (s testServer) kill() {
	s.t.Helper()
	pid := s.pid()
	check(s.t, syscall.Kill(pid, syscall.SIGKILL))
	(&world{t: s.t}).eventually("the server is gone", func() bool { return syscall.Kill(pid, 0) != nil })
}
