package postgres

import (
	"fmt"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// serverProcesses is the room that PostgreSQL needs at its default of 100
// connections, on top of a lane's limit.
const serverProcesses = 128

// values are what the unit file leaves open.
type values struct {
	variables map[string]string
	// These two become $HOST_OPTIONS.
	resources *specs.LinuxResources
	rlimits   []specs.POSIXRlimit
}

func (s *Server) values(imageID string) values {
	limits := s.Limits
	if limits.Pids > 0 {
		limits.Pids += serverProcesses
	}
	v := values{
		variables: map[string]string{
			"IMAGE": imageID, "ACCOUNT": fmt.Sprintf("%d:%d", s.Engine.UID, s.Engine.GID),
			"OWNER_HOME": s.Owner.Home, "OWNER_LANE": s.Owner.Lane,
		},
		resources: limits.Resources(s.Engine.Controllers()),
	}
	// This holds without cgroups too, but can only be lowered.
	var own unix.Rlimit
	if pids := uint64(limits.Pids); pids > 0 && sandbox.RlimitPerNamespace() && unix.Getrlimit(unix.RLIMIT_NPROC, &own) == nil && pids < own.Max {
		v.rlimits = []specs.POSIXRlimit{{Type: "nproc", Soft: pids, Hard: pids}}
	}
	return v
}

func (v values) hostOptions() string {
	options := engine.Options()
	if r := v.resources; r != nil {
		if r.Memory != nil {
			options = append(options, fmt.Sprintf("--memory=%d --memory-swap=%d", *r.Memory.Limit, *r.Memory.Swap))
		}
		if r.CPU != nil {
			options = append(options, fmt.Sprintf("--cpu-quota=%d --cpu-period=%d", *r.CPU.Quota, *r.CPU.Period))
		}
		if r.Pids != nil {
			options = append(options, fmt.Sprintf("--pids-limit=%d", r.Pids.Limit))
		}
	}
	for _, r := range v.rlimits {
		options = append(options, fmt.Sprintf("--ulimit=%s=%d:%d", r.Type, r.Soft, r.Hard))
	}
	return strings.Join(options, " ")
}

// Between double quotes, an EnvironmentFile gives only these a meaning.
var envEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", `$`, `\$`)

// environmentFile writes the values after env, the variables of podman itself.
func (v values) environmentFile(env []string) []byte {
	env = append(env, "HOST_OPTIONS="+v.hostOptions())
	for name, value := range v.variables {
		env = append(env, name+"="+value)
	}
	var file []byte
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		file = fmt.Appendf(file, "%s=\"%s\"\n", name, envEscaper.Replace(value))
	}
	return file
}
