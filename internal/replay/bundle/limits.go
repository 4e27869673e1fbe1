package bundle

import (
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// These are the most that a bundle can ask for. BoundedConfig lowers a recorded limit that
// is higher.
const (
	maxMemory  = 16 << 30
	maxCPUs    = 64
	maxPids    = 1 << 15
	maxTimeout = 6 * time.Hour
)

// BoundedConfig returns the recorded RunConfig, reduced to what a bundle may set: no limit
// is above its ceiling, and the allowlist has no IP addresses. It also returns the
// addresses that it removed.
func (r *Record) BoundedConfig() (cfg lane.RunConfig, addresses []string) {
	cfg = r.RunConfig
	cfg.Limits = lane.Limits{
		Memory: capLimit(cfg.Limits.Memory, maxMemory), CPUs: capLimit(cfg.Limits.CPUs, maxCPUs),
		Pids: capLimit(cfg.Limits.Pids, maxPids), Timeout: capLimit(cfg.Limits.Timeout, maxTimeout),
	}
	if r.RunConfig.Limits.CPUs == 0 {
		cfg.Limits.CPUs = 0 // the default, which has no CPU limit
	}
	cfg.Checks = slices.Clone(cfg.Checks)
	for i := range cfg.Checks {
		cfg.Checks[i].Timeout = capLimit(cfg.Checks[i].Timeout, maxTimeout)
	}
	cfg.Allowed, cfg.Hosts, cfg.HostInputs = nil, nil, lane.HostInputs{}
	for _, entry := range r.RunConfig.Allowed {
		if rule.IsAddress(entry) {
			addresses = append(addresses, entry)
		} else {
			cfg.Allowed = append(cfg.Allowed, entry)
		}
	}
	return cfg, addresses
}

// capLimit returns limit, lowered to ceiling. Zero means no limit, so it becomes
// ceiling too.
func capLimit[T ~int | ~int64 | ~float64](limit, ceiling T) T {
	if limit <= 0 {
		return ceiling
	}
	return min(limit, ceiling)
}
