package services_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/services/postgres"
)

// No test here connects to a lane's database, because that would start it in Podman.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLane(t *testing.T) *lane.Lane {
	return &lane.Lane{ID: "a", Seed: "seed", Dir: t.TempDir(), DatabaseShape: postgres.Shape("")}
}

func newDatabases(t *testing.T) *services.Databases {
	return &services.Databases{Containers: &container.Host{Runtime: containertest.New(t), Dirs: home.At(t.TempDir())}}
}

func TestWhichLanesGetADatabase(t *testing.T) {
	t.Parallel()
	yes, no := new(true), new(false)
	for name, tc := range map[string]struct {
		flag, setting   *bool
		passed          []string
		notPostgres     bool
		enabled, atOnce bool
	}{
		"by default":               {enabled: true},
		"by a setting":             {setting: yes, enabled: true, atOnce: true},
		"turned off by a setting":  {setting: no},
		"--no-db over a setting":   {flag: no, setting: yes},
		"--db over a setting":      {flag: yes, setting: no, enabled: true, atOnce: true},
		"given a DATABASE_URL":     {passed: []string{"DATABASE_URL=postgres://db.example.test/app"}},
		"given a PGHOST":           {passed: []string{"PGHOST=db.example.test"}},
		"--db, though given one":   {flag: yes, passed: []string{"PGHOST=db.example.test"}, enabled: true, atOnce: true},
		"another kind of database": {flag: yes, notPostgres: true},
	} {
		l := newLane(t)
		l.Spec.Database = tc.flag
		if tc.notPostgres {
			l.DatabaseShape = ""
		}
		got := services.PlanDatabase(l, config.Database{Start: tc.setting}, sandbox.Limits{}, tc.passed)
		if got.Enabled != tc.enabled || got.StartAtOnce != tc.atOnce || (len(got.Env) > 0) != tc.enabled {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTheChecksServerHasTheAgentsLoginButNotItsData(t *testing.T) {
	t.Parallel()
	d, l := newDatabases(t), newLane(t)
	if server, err := d.Server(l, services.Own, services.DatabasePlan{}); server != nil || err != nil {
		t.Errorf("with no database, got %+v, %v", server, err)
	}

	own, err := d.Server(l, services.Own, services.DatabasePlan{Enabled: true})
	must(t, err)
	scratch, err := d.Server(l, services.Scratch, services.DatabasePlan{Enabled: true})
	must(t, err)
	if own.Dir == scratch.Dir || own.Login != scratch.Login {
		t.Errorf("got %+v and %+v", own, scratch)
	}
}

func TestReleaseKeepsTheAgentsDataAndRemoveDoesNot(t *testing.T) {
	t.Parallel()
	d, l := newDatabases(t), newLane(t)
	if services.UsedDatabase(l) {
		t.Error("a new lane has used its database")
	}
	for _, which := range []services.Instance{services.Own, services.Scratch} {
		must(t, os.MkdirAll(filepath.Join(l.Dir, string(which), "data"), 0o755))
	}
	wantData := func(want ...string) {
		t.Helper()
		if got, _ := fs.Glob(os.DirFS(l.Dir), "*/data"); !slices.Equal(got, want) {
			t.Errorf("the lane has %q, want %q", got, want)
		}
	}

	must(t, d.Release(l))
	wantData("db/data")
	must(t, d.Remove(t.Context(), l))
	wantData()
	if !services.UsedDatabase(l) {
		t.Error("the lane has forgotten that it used its database")
	}
}

func TestOneProcessServesTheHostsPortUntilTheLaneIsRemoved(t *testing.T) {
	t.Parallel()
	d, l := newDatabases(t), newLane(t)
	urls, ended := make(chan string, 2), make(chan error, 2)
	serve := func() {
		server, err := d.Server(l, services.Own, services.DatabasePlan{Enabled: true})
		must(t, err)
		go func() { ended <- services.ServeOnHost(t.Context(), l, server, func(url string) { urls <- url }) }()
	}
	serve()
	serve()

	must(t, <-ended) // the one that found the port served already
	if first, second := <-urls, <-urls; first != second || !strings.Contains(first, "@127.0.0.1:") {
		t.Errorf("got %s and %s", first, second)
	}
	if len(ended) != 0 {
		t.Fatal("nobody serves the port")
	}
	must(t, d.Remove(t.Context(), l))
	must(t, <-ended)
}

// onePort serves every address of a container at one listener.
type onePort struct {
	container.Ports
	listener net.Listener
}

func (p onePort) Listen(_, _ string) (net.Listener, error) { return p.listener, nil }

// slowStarter is a Service that fails twice, and then greets each client.
type slowStarter struct {
	services.Service
	dials atomic.Int32
}

func (s *slowStarter) Dial(context.Context) (net.Conn, error) {
	if s.dials.Add(1) <= 2 {
		return nil, errors.New("it did not start")
	}
	outside, inside := net.Pipe()
	go func() {
		fmt.Fprintln(inside, "hello")
		inside.Close()
	}()
	return outside, nil
}

func TestAServiceThatFailsIsReportedOnceAndTriedAgain(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var reports atomic.Int32
	detach, err := services.Attach(&slowStarter{}, postgres.Address, func(error) { reports.Add(1) })(onePort{listener: listener})
	must(t, err)

	for i, want := range []string{"", "", "hello\n"} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		got, _ := bufio.NewReader(conn).ReadString('\n')
		conn.Close()
		if got != want {
			t.Errorf("connection %d got %q", i+1, got)
		}
	}
	must(t, detach())
	if got := reports.Load(); got != 1 {
		t.Errorf("the failure was reported %d times", got)
	}
}
