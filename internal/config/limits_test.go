package config

import (
	"testing"
	"time"
)

func TestARepositoryRaisesLimitsOnlyAfterTrust(t *testing.T) {
	s := newSite(t)
	s.user(`{"limits": {"cpus": 2, "pids": 100}}`)
	own := s.load().Limits
	s.project(`{"limits": {"memory": "8g", "cpus": 0, "pids": 101, "timeout": "2h", "disk": "30g"}}`)
	got := s.load()
	equal(t, got.Limits, own)
	for _, want := range []string{"memory stays at 4GiB", "cpus stays at 2; to accept no limit", "pids stays at 100", "timeout stays at 1h", "disk stays at 20GiB"} {
		warned(t, got, want)
	}

	equal(t, len(s.trust()), 5)
	got = s.load()
	equal(t, got.Limits, Limits{Memory: 8 << 30, Pids: 101, Timeout: 2 * time.Hour, Disk: 30 << 30})
	equal(t, got.Warnings, nil)

	// Trust covers less than was accepted, and never more.
	s.project(`{"limits": {"memory": "6g", "pids": 102}}`)
	own.Memory = 6 << 30
	equal(t, s.load().Limits, own)
}

func TestARepositoryMayLowerLimits(t *testing.T) {
	s := newSite(t)
	s.project(`{"limits": {"memory": "1g", "cpus": 64, "pids": 2048, "timeout": "1.5s", "disk": "500m"}}`)
	got := s.load()
	equal(t, got.Limits, Limits{Memory: 1 << 30, CPUs: 64, Pids: 2048, Timeout: 1500 * time.Millisecond, Disk: 500 << 20})
	equal(t, got.Warnings, nil)

	// What was no raise when it was trusted does not outrank a limit that the person sets later.
	equal(t, s.trust(), nil)
	s.user(`{"limits": {"pids": 10}}`)
	equal(t, s.load().Limits.Pids, 10)
}

func TestARepositorysCheckKeepsToTheTimeLimit(t *testing.T) {
	s := newSite(t)
	s.user(`{"checks": {"lane": [{"name": "mine", "command": ["a"], "timeout": "5h"}]}}`)
	s.project(`{"limits": {"timeout": "5m"}, "checks": {"lane": [
		{"name": "usual", "command": ["a"], "timeout": "20m"}, {"name": "endless", "command": ["a"], "timeout": "99h"}]}}`)
	timeouts := func() (all []time.Duration) {
		for _, check := range s.load().Checks {
			all = append(all, check.Timeout)
		}
		return all
	}
	equal(t, timeouts(), []time.Duration{20 * time.Minute, time.Hour, 5 * time.Hour})
	warned(t, s.load(), `the check "endless" stays at 1h`)
	s.trust()
	equal(t, timeouts(), []time.Duration{20 * time.Minute, 99 * time.Hour, 5 * time.Hour})
}
