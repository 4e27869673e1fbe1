package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan/endpoint"
	"github.com/laneward/laneward/internal/sandbox/homeloan"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// Sent is what a remote lane's pod plans from, in place of the person's machine. It holds real secrets.
type Sent struct {
	Settings config.Settings
	// Secrets has the values of those that the lane uses, by name.
	Secrets map[string]string
	// Key is the one for the lane's endpoint. KeyFix is as in Agent.
	Key    agent.Key
	KeyFix string
	// NotReady is the plan's, as text.
	NotReady string
	// AgentFiles are the person's instructions and skills.
	AgentFiles []homeloan.Item
}

// CheckRemote refuses a plan that needs something of this machine which cannot travel to a cluster.
func CheckRemote(l *lane.Lane, p *Plan) error {
	if err := l.CheckHasCheckout(); err != nil {
		return err
	}
	if err := checkMountsCanStay(p); err != nil {
		return err
	}
	if mapped := slices.Concat(l.Spec.MapHosts, p.Settings.MapHosts); len(mapped) > 0 {
		return fault.Input("a remote lane cannot have the mapped host %s, since that address is this machine's", environ.Name(mapped[0])).
			Hint("drop --map-host or map_hosts; allow a name or an address that the cluster reaches, and list it in private_domains if it is private")
	}
	if local := p.Network.Policy.API.Local; local != "" {
		return fault.Input("a remote lane cannot reach its model at %s, which is on this machine", local).
			Hint("give the agent a base URL that the cluster reaches")
	}
	if len(l.Spec.Publish) > 0 {
		return fault.Input("a remote lane cannot publish a port on this machine").Hint("drop --publish, or run the lane here with --local")
	}
	return nil
}

// checkMountsCanStay refuses each mount that the person has declared, but for a toolchain of which the image has its own.
func checkMountsCanStay(p *Plan) error {
	superseded := mountedToolchains(p.Install.Template).superseded
	for _, m := range p.Install.Template.HostMounts { // those of the agent's program are not among these
		switch toolchain := m.Toolchain(); {
		case slices.Contains(superseded, toolchain):
		case toolchain != "":
			return fault.Input("a remote lane cannot mount this machine's toolchain %s", m.Source).
				Hint(`use an image that has it, such as "image": {"base": "%s"} in %s, or --image; the mount may stay, and local lanes use the image's too`,
					exampleImage(filepath.Base(toolchain)), config.ProjectFile)
		default:
			return fault.Input("a remote lane cannot mount %s, which is on this machine", m.Source).
				Hint(`put those files in the lane's image or in the repository, and drop --mount or that entry of "mounts"`)
		}
	}
	return nil
}

// exampleImage returns a name for an image with that toolchain, in which the person fills in the version.
func exampleImage(toolchain string) string {
	official := map[string]string{"go": "golang", "java": "eclipse-temurin"}
	return "docker.io/library/" + cmp.Or(official[toolchain], toolchain) + ":VERSION"
}

// Images names the images that a remote lane needs. The agent's program travels in the lane's.
func (p *Plan) Images() image.Push {
	push := image.Push{Lane: p.Template.Image, AgentScripts: maps.Clone(p.Agent.SystemFiles)}
	for _, m := range p.Template.HostMounts {
		if !slices.Contains(p.Install.Template.HostMounts, m) {
			push.AgentMounts = append(push.AgentMounts, m)
		}
	}
	maps.DeleteFunc(push.AgentScripts, func(path, _ string) bool { return !mounts.Within(path, layout.Toolchains) })
	for _, service := range p.Services.Services {
		push.Named = append(push.Named, service.Image)
	}
	return push
}

// Send gathers what the pod needs to make a plan like p. inPod is the record that goes with it, and gets the values of its --env.
func (pl *Planner) Send(l, inPod *lane.Lane, p *Plan) (*Sent, error) {
	sent := &Sent{Settings: p.Settings, Secrets: map[string]string{}, Key: p.Agent.key, KeyFix: p.Agent.KeyFix}
	for _, secret := range p.Secrets {
		sent.Secrets[secret.Name] = secret.Value
	}
	if p.NotReady != nil {
		sent.NotReady = fault.Line(p.NotReady, ": ")
	}
	settings := &sent.Settings
	settings.Image = config.Image{Base: image.PushedLane}
	settings.Mounts, settings.Channels, settings.Warnings, settings.Kubernetes = nil, nil, nil, config.Kubernetes{}
	settings.CreateTool = false // it would save the tool in the pod
	settings.Secrets = withoutCommands(settings.Secrets, sent.Secrets)
	if search := settings.Search; search.Image != "" || isOnLoopback(search.URL) {
		pl.onceWarner(l).warn("a remote lane has no search tool, because your search server is on this machine; search.url can name one that the cluster reaches")
		settings.Search = config.Search{}
	}

	toolchains := mountedToolchains(p.Install.Template)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !secrets.IsInherited(entry) })
	settings.EnvSet = toolchains.withoutSuperseded(slices.Concat(inherited, settings.EnvSet))
	settings.EnvPass = toolchains.withoutSuperseded(withValues(settings.EnvPass))
	spec := inPod.Spec
	spec.Env = toolchains.withoutSuperseded(withValues(spec.Env))
	inPod.SetSpec(spec)

	var err error
	sent.AgentFiles, err = pl.AgentFiles(l, p)
	return sent, err
}

// withoutCommands returns the bindings that have one of values. Their commands are for this machine.
func withoutCommands(bindings []secrets.Binding, values map[string]string) (kept []secrets.Binding) {
	for _, binding := range bindings {
		if values[binding.Name] != "" {
			binding.Command = nil
			kept = append(kept, binding)
		}
	}
	return kept
}

// withValues gives each entry that passes a variable by name the value that it has here. It leaves out those that are not set.
func withValues(entries []string) (filled []string) {
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			filled = append(filled, entry)
		} else if value, isSet := os.LookupEnv(entry); isSet {
			filled = append(filled, entry+"="+value)
		}
	}
	return filled
}

func isOnLoopback(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
	return ip.IsLoopback() || u.Hostname() == "localhost"
}

// endpoint returns the endpoint that was chosen at home, with its key.
func (s *Sent) endpoint(l *lane.Lane, settings config.Settings) endpoint.Found {
	e, preset := l.Spec.Endpoint, settings.Agents.Named(l.Spec.Agent)
	found := endpoint.Found{Endpoint: e, Key: s.Key, Value: s.Secrets[s.Key.Name], KeyFix: s.KeyFix}
	if s.NotReady != "" {
		found.Missing = fault.Input("%s", s.NotReady)
	}
	if preset == nil {
		return found
	}
	if i := slices.IndexFunc(preset.Providers, func(p agent.Provider) bool { return p.Name == e.Provider && p.API == e.API }); i >= 0 {
		found.Provider = &preset.Providers[i]
	}
	return found
}
