package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/services/server"
)

// Service is the report on one of a lane's services.
type Service struct {
	// Name is its key in the settings.
	Name    string `json:"name"`
	Running bool   `json:"running"`
	// StartedBy is "quadlet" or "api".
	StartedBy string `json:"started_by"`
}

// database returns nil for a lane whose database has never started.
func database(l *lane.Lane, servers map[string]server.Status) *Database {
	status, started := servers[services.DatabaseKey]
	if !started {
		return nil
	}
	return &Database{Name: cmp.Or(status.Label, services.Login(l).Name), Running: status.Running, StartedBy: status.StartedBy}
}

func otherServices(servers map[string]server.Status) []Service {
	all := []Service{}
	for _, key := range slices.Sorted(maps.Keys(servers)) {
		if key != services.DatabaseKey {
			all = append(all, Service{Name: key, Running: servers[key].Running, StartedBy: servers[key].StartedBy})
		}
	}
	return all
}
