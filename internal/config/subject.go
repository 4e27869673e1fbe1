package config

import (
	"slices"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// SourceFor says where the settings for a checkout come from. With "" it gives
// those that hold for every repository.
func SourceFor(dirs home.Dirs, checkout string) Source {
	return Source{Checkout: checkout, UserFile: dirs.ConfigFile(), TrustDir: dirs.Trust()}
}

// LoadFor reads the settings of a lane or a repository. A lane that was made
// from a bundle has the recorded ones alone: of the person's, only their presets apply to it.
func LoadFor(dirs home.Dirs, subject lane.Subject) (Settings, error) {
	if dirs.SentSettings != "" {
		return loadSent(dirs)
	}
	if subject.Pin != nil {
		return loadPinned(dirs, subject)
	}
	return SourceFor(dirs, subject.Checkout).Load()
}

// LoadReadableFor is LoadFor, but with an error it still returns the settings that can be read.
func LoadReadableFor(dirs home.Dirs, subject lane.Subject) (Settings, error) {
	if dirs.SentSettings != "" || subject.Pin != nil {
		return LoadFor(dirs, subject)
	}
	return SourceFor(dirs, subject.Checkout).LoadReadable()
}

// loadPinned gives a bundle's settings, and the person's presets if the lane is to run an agent again.
func loadPinned(dirs home.Dirs, subject lane.Subject) (settings Settings, err error) {
	settings = recorded(subject.Pin.RunConfig)
	if subject.Spec.Agent != "" {
		settings.Agents, err = Agents(dirs)
	}
	return settings, err
}

// recorded turns what a bundle recorded back into settings.
func recorded(run lane.RunConfig) Settings {
	s := Settings{AllowedDomains: run.Allowed, Install: run.Install, Setup: run.Setup, EnvSet: run.Env, GitStrict: run.GitStrict}
	s.Limits = Limits{Memory: run.Limits.Memory, CPUs: run.Limits.CPUs, Pids: run.Limits.Pids, Timeout: run.Limits.Timeout, Disk: DefaultDisk}
	s.Image.Base = run.Image.ID
	if !run.DefaultTests {
		s.TestPaths = nonnil.List(run.TestPaths)
	}
	for _, check := range run.Checks {
		s.Checks = append(s.Checks, Check(check))
	}
	s.Database, s.Services = recordedServers(run)
	return s
}

// Declared returns the part of the settings that a verdict rests on.
func (s Settings) Declared() lane.Declared {
	d := lane.Declared{Install: s.Install, Setup: slices.Clone(s.Setup), TestPaths: s.TestPaths}
	if len(s.Database.Migrate) > 0 {
		d.Setup = append(d.Setup, s.Database.Migrate)
	}
	for _, service := range s.Services {
		if len(service.Migrate) > 0 {
			d.Setup = append(d.Setup, service.Migrate)
		}
	}
	for _, check := range s.Checks {
		d.Checks = append(d.Checks, lane.CheckConfig(check))
	}
	return d
}
