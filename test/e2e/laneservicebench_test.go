package e2e

import (
	"testing"
	"time"

	"github.com/laneward/laneward/internal/services/kind"
)

// BenchmarkServiceReady times each kind of service from nothing to accepting clients,
// with its image prepared, and then again on the data that it has. It reports the medians.
func BenchmarkServiceReady(b *testing.B) {
	needServiceImages(b)
	login := kind.Login{Name: "shop", User: "shop", Password: "shop"}
	for _, bench := range []struct {
		name, kind, image string
		settings          kind.Settings
	}{
		{"postgres", kind.Postgres, kind.DefaultImages[kind.Postgres], kind.Settings{Port: 5432, Login: login}},
		{"redis", kind.Redis, kind.DefaultImages[kind.Redis], kind.Settings{Port: 6379}},
		{"mysql", kind.MySQL, kind.DefaultImages[kind.MySQL], kind.Settings{Port: 3306, Login: login}},
		{"image", "", rootImage, kind.Settings{Port: 80, Command: []string{"redis-server", "--port", "80"}}},
	} {
		b.Run(bench.name, func(b *testing.B) {
			warm := newServerOfKind(b, bench.kind, bench.settings)
			warm.Image = bench.image
			check(b, warm.Prepare(b.Context()))
			var fresh, again, stop []time.Duration
			for b.Loop() {
				s := warm.another()
				fresh = append(fresh, timed(func() { check(b, s.Start(b.Context())) }))
				stop = append(stop, timed(func() { check(b, s.Release()) }))
				again = append(again, timed(func() { check(b, s.Start(b.Context())) }))
				check(b, s.Drop())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMilliseconds(fresh), "ready-ms")
			b.ReportMetric(medianMilliseconds(again), "restart-ms")
			b.ReportMetric(medianMilliseconds(stop), "stop-ms")
		})
	}
}
