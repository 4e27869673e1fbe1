package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/kind"
)

// initdbScript is what the official image's entrypoint does for an empty volume.
const initdbScript = `PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
export PGDATA=/x/data PGHOST=/x LANG=C.UTF-8
echo "$2" >/x/password
initdb --username=lane --pwfile=/x/password --auth=scram-sha-256
pg_ctl --wait --options="-k /x -h ''" start
PGPASSWORD=$2 createdb --username=lane "$1"
pg_ctl --wait --mode=fast stop
exec postgres -k /x/run -h ''`

// bareInitdbScript is the least that a container which runs initdb can do.
const bareInitdbScript = `PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
export PGDATA=/x/data LANG=C.UTF-8
initdb --username=lane --auth=trust
exec postgres -k /x/run -h ''`

// BenchmarkDatabaseReady times a new database from nothing to its first answer,
// in turns with containers that run initdb, and reports the medians.
func BenchmarkDatabaseReady(b *testing.B) {
	var ours, again, bare, official []time.Duration
	var memory float64
	for b.Loop() {
		s := newServer(b)
		ours = append(ours, timed(func() { s.query("SELECT 1") }))
		memory = max(memory, idleMegabytes(b, s.pid()))
		check(b, s.Release())
		again = append(again, timed(func() { s.query("SELECT 1") }))
		check(b, s.Drop())
		bare = append(bare, s.timeInitdb(bareInitdbScript, "postgres"))
		official = append(official, s.timeInitdb(initdbScript, s.Login.Name))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(ours), "ready-ms")
	b.ReportMetric(medianMilliseconds(again), "restart-ms")
	b.ReportMetric(medianMilliseconds(bare), "initdb-ms")
	b.ReportMetric(medianMilliseconds(official), "entrypoint-ms")
	b.ReportMetric(medianMilliseconds(ours)/medianMilliseconds(bare), "of-initdb")
	b.ReportMetric(memory, "idle-MB")
}

func (s testServer) timeInitdb(script, database string) time.Duration {
	dir := filepath.Join(filepath.Dir(s.Dir), "initdb")
	check(s.t, os.MkdirAll(filepath.Join(dir, "run"), 0o755))
	check(s.t, s.Engine.ChownAll(dir))
	login := kind.Login{Name: database, User: s.Login.User, Password: s.Login.Password}
	var id string
	took := timed(func() {
		id = podman(s.t, "run", "--detach", "--network=none", "--userns=keep-id", "--volume="+dir+":/x:z",
			image.DefaultDatabase, "sh", "-ec", script, "-", login.Name, login.Password)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(4 * time.Millisecond) {
			_, err := query(s.t.Context(), postgresURL(login), dialer("unix", filepath.Join(dir, "run/.s.PGSQL.5432")), "SELECT 1")
			if err == nil || time.Now().After(deadline) {
				check(s.t, err)
				return
			}
		}
	})
	podman(s.t, "rm", "--force", "--time=0", id)
	check(s.t, sandbox.RemoveAll(s.Engine, dir))
	return took
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func medianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// idleMegabytes adds up the proportional set sizes of a process and all below it.
func idleMegabytes(b *testing.B, pid int) float64 {
	time.Sleep(time.Second)
	return megabytes(b, fmt.Sprint(pid))
}

func megabytes(b *testing.B, pid string) float64 {
	rollup, err := os.ReadFile("/proc/" + pid + "/smaps_rollup")
	check(b, err)
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	check(b, err)
	total := kilobytes / 1024
	lists, err := filepath.Glob("/proc/" + pid + "/task/*/children")
	check(b, err)
	for _, list := range lists {
		children, err := os.ReadFile(list)
		check(b, err)
		for child := range strings.FieldsSeq(string(children)) {
			total += megabytes(b, child)
		}
	}
	return total
}
