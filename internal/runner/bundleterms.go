package runner

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/image"
)

// terms describes what the session runs under, for its verdict to keep. It
// leaves out what it cannot find out, which is no reason to lose a verdict.
func (s *session) terms(ctx context.Context) *lane.RunConfig {
	l, p := s.lane, s.plan
	t := &lane.RunConfig{
		Setup: p.Setup, GitStrict: p.GitStrict, HostInputs: p.lent(l.Spec), Laneward: s.Version,
		TestPaths: p.TestPaths, DefaultTests: p.TestPaths == nil,
		Limits: lane.Limits{Memory: p.limits.Memory, CPUs: p.limits.CPUs, Pids: p.limits.Pids, Timeout: p.timeout},
		Image:  lane.ImageConfig{Name: p.recipe.Base, Containerfile: p.recipe.Containerfile, ID: image.BaseID(p.image)},
	}
	if p.recipe == (image.Recipe{}) {
		t.Image.Name = image.DefaultBase
	}
	t.Checks = declaredIn(p.Settings).Checks

	settings := p.Settings
	if version, _ := s.store.PolicyVersion(ctx); version != p.policyVersion { // the gate has followed it
		if fresh, err := s.load(l); err == nil {
			settings = fresh
		}
	}
	t.Allowed, _ = s.entries(ctx, l, settings)
	t.Hosts, _ = s.expand(ctx, l, settings, p.registries, t.Allowed)

	if p.hasDatabase {
		t.Database = &lane.DatabaseConfig{
			Shape: l.DatabaseShape, Start: p.startDatabase, Migrate: p.Database.Migrate,
			Image: lane.ImageConfig{Name: cmp.Or(p.Database.Image, image.DefaultDatabase)},
		}
	}
	if client, err := p.engine.Connect(ctx); err == nil {
		defer client.Close()
		if t.Podman = client.Version; p.hasDatabase && usedDatabase(l) {
			if found, err := client.Image(ctx, t.Database.Image.Name); err == nil {
				t.Database.Image.ID = found.ID
			}
		}
	}
	if pin := l.Pin; pin != nil { // it goes by ids, which another machine cannot fetch
		t.Image.Name = cmp.Or(l.Spec.Image, pin.RunConfig.Image.Name)
		if t.Database != nil && pin.RunConfig.Database != nil && pin.RunConfig.Database.Image.ID != "" {
			t.Database.Image.Name = pin.RunConfig.Database.Image.Name
		}
	}
	return t
}

func usedDatabase(l *lane.Lane) bool {
	return slices.ContainsFunc([]string{ownDatabase, scratchDatabase}, func(which string) bool {
		_, err := os.Lstat(filepath.Join(l.Dir, which))
		return err == nil
	})
}

// lent names what the lane gets of this host, but for its agent's program and key.
func (p *plan) lent(spec lane.Spec) (lent lane.HostInputs) {
	names := func(entries []string, name func(string) string) (names []string) {
		for _, entry := range entries {
			names = append(names, name(entry))
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	lent.Env = names(slices.Concat(p.EnvPass, spec.Env), nameOf)
	lent.MapHosts = names(slices.Concat(p.MapHosts, spec.MapHosts), nameOf)
	lent.Mounts = names(slices.Concat(p.Mounts, spec.Mounts), func(entry string) string {
		source, target, renamed := strings.Cut(strings.TrimSuffix(entry, ":ro"), ":")
		if !renamed || target == source {
			return ".../" + filepath.Base(source) // its place in the lane is a host path
		}
		return filepath.Clean(target)
	})
	for _, s := range p.swaps {
		if !isKeyOf(presetOf(spec), s.Name) {
			lent.Secrets = append(lent.Secrets, s.Name)
		}
	}
	slices.Sort(lent.Secrets)
	return lent
}

// nameOf returns the name in NAME or NAME=VALUE.
func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// marks measures the logs. The agent's traffic ended at judging.
func (l *logs) marks(judging int64) lane.Marks {
	return lane.Marks{Output: sizeOf(l.output), Guard: sizeOf(l.guard), Net: sizeOf(l.net), Judging: judging}
}

func sizeOf(f *os.File) int64 {
	info, err := f.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// load reads a lane's settings. One that was made from a bundle has the
// recorded terms alone: nothing of the person's applies to it but its flags.
func (r *Runner) load(l *lane.Lane) (config.Settings, error) {
	if l.Pin == nil {
		return r.Settings(l.Checkout).Load()
	}
	t := l.Pin.RunConfig
	s := config.Settings{AllowedDomains: t.Allowed, Setup: t.Setup, GitStrict: t.GitStrict}
	s.Limits = config.Limits{Memory: t.Limits.Memory, CPUs: t.Limits.CPUs, Pids: t.Limits.Pids, Timeout: t.Limits.Timeout, Disk: config.DefaultDisk}
	s.Image.Base = t.Image.ID
	if !t.DefaultTests {
		s.TestPaths = append([]string{}, t.TestPaths...)
	}
	for _, check := range t.Checks {
		s.Checks = append(s.Checks, config.Check(check))
	}
	if db := t.Database; db != nil {
		if s.Database = (config.Database{Image: db.Image.ID, Migrate: db.Migrate}); db.Start {
			s.Database.Start = new(true)
		}
	}
	return s, nil
}
