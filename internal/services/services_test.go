package services_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services"
)

// No test here connects to a lane's database, because that would start it in Podman.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLane(t *testing.T) *lane.Lane {
	return &lane.Lane{ID: "a", Seed: "seed", Dir: t.TempDir(), DatabaseShape: services.Shape("")}
}

func newHost(t *testing.T) *services.Host {
	return &services.Host{Containers: &container.Host{Runtime: containertest.New(t), Dirs: home.At(t.TempDir())}}
}

func newPlan(t *testing.T, l *lane.Lane, settings config.Settings, passed ...string) services.Plan {
	t.Helper()
	p, err := services.NewPlan(l, settings, sandbox.Limits{}, passed)
	must(t, err)
	return p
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
		got := newPlan(t, l, config.Settings{Database: config.Database{Start: tc.setting}}, tc.passed...)
		if db := got.Database(); (db != nil) != tc.enabled || tc.enabled && db.StartAtOnce != tc.atOnce || (len(got.Env()) > 0) != tc.enabled {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestReleaseKeepsTheAgentsDataAndRemoveDoesNot(t *testing.T) {
	t.Parallel()
	d, l := newHost(t), newLane(t)
	if services.UsedDatabase(l) {
		t.Error("a new lane has used its database")
	}
	for _, dir := range []string{"db", "db-scratch", "db@cache", "db-scratch@cache", "home"} {
		must(t, os.MkdirAll(filepath.Join(l.Dir, dir, "data"), 0o755))
	}
	wantData := func(want ...string) {
		t.Helper()
		if got, _ := fs.Glob(os.DirFS(l.Dir), "*/data"); !slices.Equal(got, want) {
			t.Errorf("the lane has %q, want %q", got, want)
		}
	}

	must(t, d.Release(l))
	wantData("db/data", "db@cache/data", "home/data")
	must(t, d.Remove(t.Context(), l))
	wantData("home/data")
	if !services.UsedDatabase(l) {
		t.Error("the lane has forgotten that it used its database")
	}
}

func TestOneProcessServesTheHostsPortUntilTheLaneIsRemoved(t *testing.T) {
	t.Parallel()
	d, l := newHost(t), newLane(t)
	urls, ended := make(chan string, 2), make(chan error, 2)
	serve := func() {
		server, err := d.Group(l, services.Own, newPlan(t, l, config.Settings{}))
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
