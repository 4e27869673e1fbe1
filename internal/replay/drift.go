package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/plain"
)

// Drift is one way in which this host differs from the one where the lane was
// judged. It may explain a different verdict, but does not count as one.
type Drift struct {
	What   string `json:"what"`
	Detail string `json:"detail"`
}

// findDrift compares the record with the settings that the lane had here, and with the hosts that it contacted here.
func findDrift(record *bundle.Record, here *lane.RunConfig, contacted []string, rerun bool) []Drift {
	recorded, drift := &record.RunConfig, driftList{}
	drift.addIfChanged("image", shortID(recorded.Image.ID), shortID(here.Image.ID))
	if databaseImageID(recorded) != "" && databaseImageID(here) != "" {
		drift.addIfChanged("database image", shortID(databaseImageID(recorded)), shortID(databaseImageID(here)))
	}
	for i, service := range recorded.Services[:min(len(recorded.Services), len(here.Services))] {
		drift.addIfChanged("image of "+service.Key, shortID(service.Image.ID), shortID(here.Services[i].Image.ID))
	}
	drift.addIfChanged("podman", recorded.Podman, here.Podman)
	drift.addIfChanged("laneward", recorded.Laneward, here.Laneward)
	drift.addIfChanged("limits", recorded.Limits.String(), here.Limits.String())

	drift.addIfAny("allowlist", "not allowed here: %s", without(recorded.Hosts, here.Hosts))
	drift.addIfAny("allowlist", "allowed only here: %s", without(here.Hosts, recorded.Hosts))
	expected := record.ContactedWhileJudging
	if rerun {
		expected = record.Contacted // the agent's hosts too
	}
	drift.addIfAny("hosts", "contacted only here: %s", without(contacted, record.Contacted))
	drift.addIfAny("hosts", "not contacted here: %s", without(expected, contacted))

	had, has := recorded.HostInputs, here.HostInputs
	drift.addIfAny("mounts", "the lane had %s; only --toolchains or --mount gives one", without(had.Mounts, has.Mounts))
	drift.addIfAny("ignored files", "the lane had copies of %s, which a bundle never holds", without(had.Copies, has.Copies))
	drift.addIfAny("secrets", "the lane had %s; only --secret gives one", without(had.Secrets, has.Secrets))
	drift.addIfAny("variables", "the lane had %s; only --env gives one", without(had.Env, has.Env))
	drift.addIfAny("mapped hosts", "the lane had %s; only --map-host gives one", without(had.MapHosts, has.MapHosts))
	return drift
}

type driftList []Drift

func (d *driftList) addIfChanged(what, recorded, here string) {
	if recorded != here {
		*d = append(*d, Drift{what, fmt.Sprintf("was %.100s, here %s", cmp.Or(recorded, "unknown"), cmp.Or(here, "unknown"))})
	}
}

// addIfAny adds nothing if there are no items. format has one %s, for the items.
func (d *driftList) addIfAny(what, format string, items []string) {
	if len(items) > 0 {
		*d = append(*d, Drift{what, fmt.Sprintf(format, plain.Some(items))})
	}
}

// without returns the items that are not in others.
func without(items, others []string) []string {
	isOther := map[string]bool{} // a bundle can make both lists long
	for _, other := range others {
		isOther[other] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return isOther[item] })
}

// databaseImageID returns "" if the lane had no database, or never started it.
func databaseImageID(config *lane.RunConfig) string {
	if config.Database == nil {
		return ""
	}
	return config.Database.Image.ID
}

func shortID(id string) string { return fmt.Sprintf("%.12s", id) }
