package k8s

import (
	"net/http"
	"slices"
	"testing"

	"github.com/laneward/laneward/test/modelapi"
)

// BenchmarkRemoteLane times `laneward run` of a new lane with one check, on the cluster and on this machine.
// A first lane, which is not timed, brings the images to the registry and the node.
//
//	make test-k8s GOTESTFLAGS='-run ^$ -bench . -benchtime 5x'
func BenchmarkRemoteLane(b *testing.B) {
	const (
		edit, check = "echo new >src/a.txt", "grep -q new src/a.txt"
		query       = `psql "$DATABASE_URL" -c 'SELECT 1'; `
	)
	script := func(text string) []string { return []string{"--json", "--own", "src", "--", "sh", "-ec", text} }
	for _, kind := range []struct {
		name, check string
		flags       []string
	}{
		{"trivial", check, script(edit)},
		{"postgres", query + check, script(query + edit)},
		{"claude", check, withClaude},
	} {
		for _, where := range []string{"local", "remote"} {
			b.Run(kind.name+"/"+where, func(b *testing.B) {
				w := newWorld(b)
				w.commitCheck(kind.check)
				api := w.newModel(func(*http.Request, string) {})
				run := func() {
					api.Play(modelapi.Turn{Run: edit}, modelapi.Turn{Say: "Done."})
					w.completed(w.report(w.laneward(slices.Concat([]string{"run", "timed", "--" + where}, kind.flags)...)), 1)
				}
				tidy := func() {
					w.ok("rm", "--force", "timed")
					w.hasNoJobs()
				}
				run()
				tidy()
				for b.Loop() {
					run()
					b.StopTimer()
					tidy()
					b.StartTimer()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/lane")
			})
		}
	}
}
