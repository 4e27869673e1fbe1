package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/services/server"
)

// A testServer is a server with no lane around it.
type testServer struct {
	*server.Server
	Login kind.Login
	t     testing.TB
}

func findEngine(t testing.TB) *engine.Engine {
	t.Helper()
	needContainers(t)
	e, err := engine.Find()
	check(t, err)
	return e
}

// newServer returns a PostgreSQL server.
func newServer(t testing.TB) testServer {
	t.Helper()
	return newServerOfKind(t, kind.Postgres, kind.Settings{Port: config.DatabasePort, Login: services.Login(&lane.Lane{ID: "a", Seed: rand.Text()})})
}

// newServerOfKind gives it a directory whose name is awkward for a unit file, a
// mount option and a socket address.
func newServerOfKind(t testing.TB, name string, settings kind.Settings) testServer {
	t.Helper()
	e, parent := findEngine(t), os.TempDir()
	if e.ServiceAccount {
		parent = home.SystemLanes
	}
	dir, err := os.MkdirTemp(parent, "laneward-test-")
	check(t, err)
	check(t, os.Chmod(dir, 0o711))
	s := testServer{&server.Server{
		Engine: e, Owner: sandbox.Owner{Home: filepath.Base(dir), Lane: "a"},
		Dir:   filepath.Join(dir, `50% of $HOME: "a,b" `+strings.Repeat("x", 150)),
		Title: "the database", Kind: kind.New(name, settings), Image: kind.DefaultImages[name], Port: settings.Port,
		Guest:  filepath.Join(bin, "laneward-guest"),
		Limits: sandbox.Limits{Memory: 1 << 30, CPUs: 1, Pids: 256},
	}, settings.Login, t}
	t.Cleanup(func() {
		check(t, s.Drop())
		check(t, os.RemoveAll(dir))
	})
	return s
}

// another is the same server, as a second process would have it.
func (s testServer) another() testServer {
	return testServer{&server.Server{
		Engine: s.Engine, Owner: s.Owner, Dir: s.Dir, Title: s.Title, Kind: s.Kind, Image: s.Image, Port: s.Port, Limits: s.Limits, Guest: s.Guest,
	}, s.Login, s.t}
}

func (s testServer) connect(ctx context.Context) (net.Conn, error) { return s.Dial(ctx, s.Port) }

func postgresURL(l kind.Login) string {
	return fmt.Sprintf("postgresql://%s:%s@127.0.0.1/%s", l.User, l.Password, l.Name)
}

func (s testServer) try(sql string) (string, error) {
	return query(s.t.Context(), postgresURL(s.Login), s.connect, sql)
}

func (s testServer) query(sql string) string {
	s.t.Helper()
	value, err := s.try(sql)
	check(s.t, err)
	return value
}

// shell runs a script in the server's container, as its superuser can, and returns the words printed.
func (s testServer) shell(script string) string {
	s.t.Helper()
	return s.query("CREATE TEMP TABLE o (line text); COPY o FROM PROGRAM $sh$" + script + "$sh$; SELECT string_agg(line, ' ') FROM o")
}

func (s testServer) containers(format string) string {
	s.t.Helper()
	return databaseContainers(s.t, s.Owner.Home, format)
}

func (s testServer) pid() int {
	s.t.Helper()
	pid, err := strconv.Atoi(s.containers("{{.Pid}}"))
	if err != nil || pid <= 1 {
		s.t.Fatalf("the server has pid %d: %v", pid, err)
	}
	return pid
}

// query returns the first value of the last statement. It connects by dial alone.
func query(ctx context.Context, url string, dial func(context.Context) (net.Conn, error), sql string) (string, error) {
	config, err := pgconn.ParseConfig(url + "?sslmode=disable")
	if err != nil {
		return "", err
	}
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func dialer(network, address string) func(context.Context) (net.Conn, error) {
	return func(context.Context) (net.Conn, error) { return net.Dial(network, address) }
}

// podman runs a command of the engine's and returns its output.
func podman(t testing.TB, args ...string) string {
	t.Helper()
	cmd, err := findEngine(t).Command(context.Background(), args...)
	check(t, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("podman %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// databaseContainers prints format for each database container of a state directory.
func databaseContainers(t testing.TB, home, format string) string {
	t.Helper()
	return podman(t, "ps", "--all", "--filter=label=dev.laneward.database.home="+home, "--format="+format)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
