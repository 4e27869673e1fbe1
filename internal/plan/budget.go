package plan

import (
	"cmp"

	"github.com/laneward/laneward/internal/util/fault"
)

// planBudget settles the lane's budget. The gate can keep one only at an API that it knows.
func (b *builder) planBudget() error {
	p, spec := b.plan, b.lane.Spec
	budget := cmp.Or(spec.Budget, p.Settings.Limits.Tokens)
	switch {
	case p.Network.Policy.API.Kind != "":
		p.Budget = budget
	case budget == 0 || !spec.HasAgent():
	case spec.Budget > 0 && b.lane.Begun == 0:
		return fault.Input("--budget cannot be kept, because the gate knows no model API of this agent's").
			Hint(`pass --agent NAME too, or describe the agent under "agents" in your own config.json`)
	default:
		b.say.Warn("its tokens are not counted or limited, because the gate knows no model API of this agent's")
	}
	return nil
}
