package integrate_test

import (
	"testing"

	"github.com/laneward/laneward/internal/runner"
)

func TestALaneStaysAppliedWhenALaterOneRewritesItsLines(t *testing.T) {
	for name, applyBoth := range map[string]func(*project){
		"integrated together": func(p *project) {
			p.lane("b", "a", "second", after("a"))
			p.integrate(passed, "--apply")
		},
		"applied, then integrated": func(p *project) {
			p.lane("b", "a", "second", after("a"))
			p.apply("a")
			p.integrate(passed, "--apply")
		},
		"applied in turn": func(p *project) {
			p.lane("b", "a", "second", after("a"))
			p.apply("a")
			p.apply("b")
		},
		"started from the checkout": func(p *project) {
			p.apply("a")
			p.lane("b", "a", "second", func(req *runner.Request) { req.Dirty = true })
			p.apply("b")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.lane("a", "a", "first")
			applyBoth(p)
			want(t, "applied", p.Runner.Reports.IsApplied(t.Context(), p.Lane("a")), "true")
			p.commit(nil)
			want(t, "lanes left to integrate", p.integrate(passed).Lanes, "[]")
		})
	}
}
