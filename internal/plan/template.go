package plan

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
)

func (pl *Planner) recipeOf(ctx context.Context, subject lane.Subject, settings config.Settings) (image.Recipe, error) {
	if subject.Spec.Image != "" {
		return image.Recipe{Base: subject.Spec.Image}, nil
	}
	from := settings.Image
	recipe := image.Recipe{
		Base: from.Base, Containerfile: from.Containerfile, Args: from.Args, Target: from.Target, Packages: from.Packages,
		Untrusted: settings.UntrustedImage || subject.Pin != nil,
	}
	if len(recipe.Packages) == 0 {
		return recipe, nil
	}
	list, err := pl.Allowlists.Of(ctx, subject, settings)
	if err != nil {
		return image.Recipe{}, err
	}
	recipe.Gate = container.PackageGate(netgate.Options{Policy: packagePolicy(subject, settings, list), HubPort: pl.Store.HubPort})
	return recipe, nil
}

// packagePolicy lets an image's package manager reach the hosts that the lane may, such
// as a mirror. Presets are left out, since expanding one can need the image.
func packagePolicy(subject lane.Subject, settings config.Settings, list allowlist.List) netgate.Policy {
	hosts := slices.DeleteFunc(slices.Clone(list.Entries), rule.IsPreset)
	untrusted := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(list.Trusted, host) })
	return netgate.Policy{
		Allowed: hosts, Private: settings.PrivateDomains,
		MapHosts: slices.Concat(settings.MapHosts, subject.Spec.MapHosts),
		Untrusted: netgate.Untrusted{
			Entries: untrusted, Private: settings.CheckoutGrants.PrivateDomains,
			MapHosts: slices.Concat(settings.CheckoutGrants.MapHosts, subject.Spec.MapHosts),
		},
	}
}

func limitsOf(spec lane.Spec, settings config.Settings) sandbox.Limits {
	return sandbox.Limits{
		Memory: cmp.Or(spec.Memory, settings.Limits.Memory),
		CPUs:   cmp.Or(spec.CPUs, settings.Limits.CPUs),
		Pids:   cmp.Or(spec.Pids, settings.Limits.Pids),
	}
}

// passedEnv returns the variables that the person passes to the subject, and warns of those that are not set.
func (pl *Planner) passedEnv(subject lane.Subject, settings config.Settings) ([]string, error) {
	passed, missing, err := secrets.Environment(os.Environ(), slices.Concat(settings.EnvPass, subject.Spec.Env))
	if err != nil {
		return nil, err
	}
	for _, name := range missing {
		pl.Progress.For(subject.Lane).Warn("%s is not set here, so the lane does not get it", name)
	}
	return passed, nil
}

// template gets the image of recipe, and describes the subject's containers on it.
func (pl *Planner) template(ctx context.Context, subject lane.Subject, settings config.Settings, recipe image.Recipe, env []string) (container.Template, error) {
	// The mounts are searched while the engine looks for the image.
	hostMounts := sync.OnceValues(func() ([]mounts.Mount, error) {
		return pl.withMounts(nil, subject, slices.Concat(settings.Mounts, subject.Spec.Mounts))
	})
	go hostMounts() //nolint:errcheck // the call below returns the same result
	found, imageErr := pl.Containers.Image(ctx, subject.Lane, recipe)
	resolved, err := hostMounts()
	if err := cmp.Or(imageErr, err); err != nil {
		return container.Template{}, err
	}
	t := container.Template{Owner: subject.Lane, Image: found, Limits: limitsOf(subject.Spec, settings), HostMounts: resolved}
	mounted := mountedToolchains(t)
	t.Env = container.Environment(found, subject.Lane, mounted.withoutSuperseded(env))
	t.Env = mounted.withPath(t.Env)
	return t, nil
}

// withServices plans the lane's database and services, and a template whose variables and names lead to them.
func (pl *Planner) withServices(ctx context.Context, l *lane.Lane, settings config.Settings, recipe image.Recipe) (container.Template, services.Plan, error) {
	passed, err := pl.passedEnv(l.Subject(), settings)
	if err != nil {
		return container.Template{}, services.Plan{}, err
	}
	servers, err := services.NewPlan(l, settings, limitsOf(l.Spec, settings), passed)
	if err != nil {
		return container.Template{}, services.Plan{}, err
	}
	template, err := pl.template(ctx, l.Subject(), settings, recipe, slices.Concat(installInHome, servers.Env(), passed))
	return template.WithHosts(servers.Hosts()), servers, err
}

// AskImage runs a program in the subject's image and returns its output. It serves as allowlist.Lists.AskImage.
func (pl *Planner) AskImage(ctx context.Context, subject lane.Subject, settings config.Settings, argv []string) ([]byte, error) {
	passed, err := pl.passedEnv(subject, settings)
	if err != nil {
		return nil, err
	}
	recipe, err := pl.recipeOf(ctx, subject, settings)
	if err != nil {
		return nil, err
	}
	template, err := pl.template(ctx, subject, settings, recipe, passed)
	if err != nil {
		return nil, err
	}
	return pl.Containers.Probe(ctx, template, argv)
}

// ProtectedPaths lists what no mount may overlap. checkout and repository may be "".
func ProtectedPaths(dirs home.Dirs, checkout, repository string) []mounts.Protected {
	return []mounts.Protected{
		{Path: checkout, What: "the repository"},
		{Path: repository, What: "the repository"},
		{Path: dirs.State, What: "Laneward's state"},
		{Path: dirs.Data, What: "Laneward's state"},
		{Path: dirs.Config, What: "Laneward's config"},
		{Path: os.Getenv("XDG_RUNTIME_DIR"), What: "XDG_RUNTIME_DIR"},
	}
}

// addMounts adds host paths to t, and puts the toolchains among them on its PATH.
func (pl *Planner) addMounts(t *container.Template, subject lane.Subject, entries []string) (err error) {
	if t.HostMounts, err = pl.withMounts(t.HostMounts, subject, entries); err != nil {
		return err
	}
	t.Env = mountedToolchains(*t).withPath(t.Env)
	return nil
}

// withMounts checks entries and appends them to all. Each replaces any earlier mount at its place.
func (pl *Planner) withMounts(all []mounts.Mount, subject lane.Subject, entries []string) ([]mounts.Mount, error) {
	e, err := pl.Containers.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	records := filepath.Join(e.RuntimeDir(), "mounts")
	if len(entries) > 0 && e.MakeRuntimeDir() != nil {
		records = "" // starting a container reports the error
	}
	protected := append(ProtectedPaths(pl.Dirs, subject.Checkout, subject.Repository),
		mounts.Protected{Path: subject.LogDir, What: "Laneward's logs"},
		mounts.Protected{Path: e.RuntimeDir(), What: "the engine's directory"})
	for _, entry := range entries {
		m, err := mounts.ResolveWithRecords(entry, protected, records)
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(earlier mounts.Mount) bool { return earlier.Target == m.Target })
		all = append(all, m)
	}
	return all, nil
}
