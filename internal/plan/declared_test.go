package plan_test

import (
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
)

func TestALaneLosesACheckOnlyWithConsent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"checks": {"lane": [{"name": "test", "command": ["make", "test"]}]}}`, `{}`)
	l := f.lane(lane.Spec{})
	follow := func(checks []config.Check, accept ...string) error {
		return f.Runner.Planner.FollowSettings(t.Context(), l, config.Settings{Checks: checks}, "run", accept)
	}

	wantInputError(t, follow(nil), "the checks of its base commit")
	must(t, follow([]config.Check{{Name: "test", Command: []string{"make", "test"}}}))
	wantInputError(t, follow(nil), "the check test")

	must(t, follow([]config.Check{{Name: "test", Command: []string{"true"}}}))
	f.wantMessage("the settings have changed the check test")

	must(t, follow(nil, lane.AcceptSettings))
	must(t, follow(nil))
}
