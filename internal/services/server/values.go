package server

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// serverProcesses is the room that a server needs for a process or thread for
// each connection, on top of a lane's limit.
const serverProcesses = 128

// unitValues fill the variables of the unit file, for one server.
type unitValues struct {
	variables map[string]string
	// These three become $HOST_OPTIONS.
	capabilities []string
	resources    *specs.LinuxResources
	rlimits      []specs.POSIXRlimit
}

func (s *Server) unitValues() unitValues {
	limits := s.Limits
	if limits.Pids > 0 {
		limits.Pids += serverProcesses
	}
	v := unitValues{
		variables: map[string]string{
			"IMAGE": s.image.ID, "READ_ONLY": strconv.FormatBool(!s.program.OwnEntrypoint), "ACCOUNT": fmt.Sprintf("%d:%d", s.Engine.UID, s.Engine.GID),
			"OWNER_HOME": s.Owner.Home, "OWNER_LANE": s.Owner.Lane,
		},
		resources: limits.Resources(s.Engine.Controllers()),
	}
	if s.program.OwnEntrypoint {
		v.variables["ACCOUNT"] = sandbox.ContainerRoot
		v.capabilities = slices.Sorted(maps.Keys(sandbox.RootCapabilities))
	}
	if pids := uint64(limits.Pids); canLimitProcesses(pids) {
		v.rlimits = []specs.POSIXRlimit{{Type: "nproc", Soft: pids, Hard: pids}}
	}
	return v
}

// canLimitProcesses reports whether RLIMIT_NPROC can hold a container to pids
// processes. That works without cgroups, but only below our own hard limit.
func canLimitProcesses(pids uint64) bool {
	if pids == 0 || !sandbox.RlimitPerNamespace() {
		return false
	}
	var own unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NPROC, &own)
	return err == nil && pids < own.Max
}

// hostOptions returns the options of podman run that depend on the host, the program and the limits.
func (v unitValues) hostOptions() string {
	options := engine.Options()
	for _, name := range v.capabilities {
		options = append(options, "--cap-add="+name)
	}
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

// envEscaper escapes the characters that are special between double quotes in an EnvironmentFile.
var envEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", `$`, `\$`)

// environmentFile returns the unit's EnvironmentFile: env, which podman itself needs, and then the values.
func (v unitValues) environmentFile(env []string) []byte {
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
