package hub

import (
	"net/http"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// choices lists what the form for a new lane offers.
func (h *Hub) choices(w http.ResponseWriter, r *http.Request) error {
	checkouts, err := h.Runner.Store.Checkouts(r.Context())
	if err != nil {
		return err
	}
	checkouts = slices.DeleteFunc(checkouts, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil
	})
	// Before the first lane, the only repository known is the one that the hub was started in.
	if here, err := h.Runner.Repo(r.Context(), "."); err == nil && !slices.Contains(checkouts, here.Root) {
		checkouts = append(checkouts, here.Root)
	}
	agents, _ := config.Agents(h.Runner.Dirs)                // a broken config is reported when a lane is added
	usual, _ := plan.ChooseAgent(h.Runner.Dirs, lane.Spec{}) // a default that is wrong is reported when a lane is added with it
	cluster, _ := config.LoadKubernetes(h.Runner.Dirs)       // as for agents
	return reply(w, object{
		"repos": nonnil.List(checkouts), "agents": agents.Names(), "has_default_agent": usual.HasAgent(), "has_cluster": cluster.IsSet(),
	})
}
