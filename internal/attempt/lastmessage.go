package attempt

import (
	"slices"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/plain"
)

// lastMessage returns the last thing that the agent said, without any secret that the lane was given.
// It returns "" if it cannot tell which those are.
func (s *Session) lastMessage(output *agentOutput) string {
	text := plain.Text(output.lastWords())
	if text == "" {
		return ""
	}
	var given inventory.Inventory
	if err := given.AddCopies(s.locked.Tree); err != nil {
		return ""
	}
	given.AddVariables(slices.Concat(s.plan.Template.Env, s.plan.Agent.Env))
	given.Known.Add("the database's password", services.Login(s.lane).Password)
	for _, secret := range s.plan.Secrets {
		given.Known.Add(secret.Name, secret.Value)
	}
	// Redact before cutting, or a secret of several lines would no longer be recognised.
	text = given.Known.Redact(text)
	if output.events == nil {
		return agent.LastLines(text)
	}
	return text
}
