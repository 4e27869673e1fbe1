package report_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// BenchmarkStandings asks about 200 lanes on 100 bases, which all edit one file.
// Every second lane is applied and committed.
func BenchmarkStandings(b *testing.B) {
	const count = 200
	var shared strings.Builder
	for i := range count {
		fmt.Fprintf(&shared, "line %d\n-\n-\n", i)
	}
	f := runnertest.New(b, gittest.Files{"src/shared.txt": shared.String()})
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	edit := func(dir, from, to string) {
		text := gittest.Read(b, dir+"/src")["shared.txt"]
		gittest.Write(b, dir, gittest.Files{"src/shared.txt": strings.Replace(text, from, to, 1)})
	}
	for i := range count {
		id := fmt.Sprint("lane", i)
		edit(f.Add(f.Request(id, "exit 0")).Worktree, fmt.Sprintf("line %d\n", i), id+"\n")
		f.Run(f.Request(id))
		if i%2 == 0 {
			_, _, err := f.Runner.Apply(b.Context(), id, f.Repo, false)
			must(err)
			gittest.Commit(b, f.Repo, nil)
		}
	}
	lanes, err := f.Runner.Store.Outlines(b.Context())
	must(err)

	for _, c := range []struct {
		name   string
		before func()
	}{
		{"unchanged", func() {}},
		{"edit", func() { edit(f.Repo, "-", "--") }},
		{"commit", func() { edit(f.Repo, "-", "--"); gittest.Commit(b, f.Repo, nil) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			f.Runner.Reports.Standings(b.Context(), lanes)
			var spent time.Duration
			for b.Loop() {
				b.StopTimer()
				c.before()
				b.StartTimer()
				before := processorTime()
				standings := f.Runner.Reports.Standings(b.Context(), lanes)
				spent += processorTime() - before
				if !standings["lane0"].Applied || standings["lane1"].Applied {
					b.Fatal(standings)
				}
			}
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// processorTime is what this process and its finished children have used.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for a wrong argument
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
