package channel

import (
	"slices"

	"github.com/laneward/laneward/internal/config"
)

// A trustLevel says how a channel treats a sender.
type trustLevel int

const (
	ignored   trustLevel = iota // gets no reply
	untrusted                   // is told only that they are not on the whitelist
	trusted                     // may give commands, and gets notices about lanes
)

// trustOf returns the trust level of a sender. Nothing else decides who is trusted.
func trustOf(sender string, settings config.Channel) trustLevel {
	switch {
	case slices.Contains(settings.Whitelist, sender):
		return trusted
	case settings.AllowUnlistedSenders:
		return untrusted
	}
	return ignored
}
