package server

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/quadlet"
)

// instanceDir is how the unit file names a Server's Dir.
const instanceDir = "%t/" + linksDir + "/%i"

// translate returns the container that Quadlet, systemd and podman run would make
// of the unit file. The API starts that container, and either way the running one
// is verified against it. An unknown setting is an error, so that the two ways
// cannot drift apart.
func (in instance) translate(v unitValues) (*engine.Container, error) {
	options, err := unit.DeserializeOptions(strings.NewReader(quadlet.Database))
	if err != nil {
		return nil, err
	}
	c := &engine.Container{Labels: map[string]string{}, SDNotify: "ignore", CapAdd: v.capabilities, Resources: v.resources, Rlimits: v.rlimits}
	c.Volatile = true // as with Quadlet's --rm; without it, unmounting the image syncs the whole disk
	for _, option := range options {
		if option.Section != "Container" {
			continue
		}
		settings := []string{option.Name + "=" + option.Value}
		if option.Name == "PodmanArgs" {
			settings = strings.Fields(strings.TrimSuffix(option.Value, "$HOST_OPTIONS"))
		}
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			if key != "Volume" {
				value = os.Expand(strings.ReplaceAll(value, "%i", in.name), func(name string) string { return v.variables[name] })
			}
			if err := in.set(c, key, value); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// set applies one key of the unit file, or one option of its PodmanArgs, to c.
func (in instance) set(c *engine.Container, key, value string) (err error) {
	namespace, on := engine.Namespace{Mode: value}, value != "false"
	switch key {
	case "ContainerName":
		c.Name = value
	case "Image":
		c.Image = value
	case "Exec":
		c.Command = strings.Fields(value)
	case "Label":
		name, text, _ := strings.Cut(value, "=")
		c.Labels[name] = text
	case "Volume":
		parts := strings.Split(value, ":")
		c.Mounts = append(c.Mounts, specs.Mount{Type: "bind", Source: in.dir + strings.TrimPrefix(parts[0], instanceDir),
			Destination: parts[1], Options: strings.Split("bind,"+parts[2], ",")})
	case "Network":
		c.NetNS = namespace
	case "DropCapability":
		c.CapDrop = strings.Fields(value)
	case "NoNewPrivileges":
		c.NoNewPrivileges = on
	case "--read-only":
		c.ReadOnly = on
	case "--sysctl":
		name, text, _ := strings.Cut(value, "=")
		c.Sysctl = map[string]string{name: text}
	case "--userns":
		c.UserNS = namespace
	case "--user":
		c.User = value
	case "--pid":
		c.PidNS = namespace
	case "--ipc":
		c.IpcNS = namespace
	case "--uts":
		c.UtsNS = namespace
	case "--hostname":
		c.Hostname = value
	case "--entrypoint":
		c.Entrypoint = []string{value}
	case "--workdir":
		c.WorkDir = value
	case "--image-volume":
		c.ImageVolumes = value
	case "--no-healthcheck":
		c.Health, c.HealthLog = engine.Health{Test: []string{"NONE"}}, "local"
	case "--systemd":
		c.Systemd = value
	case "--env-host":
		c.HostEnv = on
	case "--http-proxy":
		c.HostProxy = on
	case "--no-hosts":
		c.ImageHosts = on
	case "--read-only-tmpfs":
		c.ReadWriteTmpfs = on
	case "--log-driver":
		c.Log.Driver = value
	case "--stop-signal":
		c.StopSignal = int(unix.SignalNum(value))
	case "--stop-timeout":
		c.StopTimeout, err = strconv.Atoi(value)
	case "--pull", "--cgroups": // the API never pulls, and has no unit to keep conmon in
	default:
		err = fmt.Errorf("%s: %s has no translation", unitFile, key)
	}
	return err
}
