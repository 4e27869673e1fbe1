package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/docker/go-units"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// ParseMemory reads a size such as 512m or 4g, in powers of 1024.
func ParseMemory(s string) (int64, error) {
	size, err := units.RAMInBytes(strings.TrimSpace(s))
	if err != nil || size < 6<<20 || size > 1<<50 {
		return 0, fault.Input("%.40q is not an amount of memory from 6m to 1024t", s).Hint("write a number and a unit, as in 512m or 4g")
	}
	return size, nil
}

// ParseDisk reads an amount of disk space such as 500m or 20g, in powers of 1024.
func ParseDisk(s string) (int64, error) {
	size, err := units.RAMInBytes(strings.TrimSpace(s))
	if err != nil || size < 1<<20 || size > 1<<50 {
		return 0, fault.Input("%.40q is not an amount of disk space from 1m to 1024t", s).Hint("write a number and a unit, as in 500m or 20g")
	}
	return size, nil
}

// ParseTimeout reads a positive duration such as 90s or 1h30m.
func ParseTimeout(s string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(s)))
	if err != nil || d <= 0 {
		return 0, fault.Input("%.40q is not a time limit", s).Hint("write a number and a unit, as in 90s, 10m or 1h30m")
	}
	return d, nil
}

func parsePrivateDomain(s string) (string, error) {
	entry, err := parseHostEntry(s)
	if rule.IsPreset(entry) {
		return "", fault.Input("%s cannot be opted in as a whole", entry).Hint("name the mirror's host")
	}
	return entry, err
}

var variableName = lazyregexp.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

func parseVariableName(s string) (string, error) {
	if !variableName.MatchString(s) {
		return "", errors.New("must be the name of a variable, with no value or wildcard")
	}
	return s, nil
}

func parseCheckName(s string) (string, error) {
	s = strings.TrimSpace(s)
	if s == "" || len([]rune(s)) > 100 || strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New("must be one line of 1 to 100 characters")
	}
	return s, nil
}

// parseHostPath expands a leading ~, and refuses a path that is not absolute.
func (s Source) parseHostPath(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home := s.getenv("HOME")
		if home == "" {
			return "", fmt.Errorf("%q cannot be expanded, because HOME is not set", path)
		}
		path = filepath.Join(home, path[1:])
	}
	if !filepath.IsAbs(path) {
		return "", fault.Input("%q is not an absolute path", path).Hint("start it with / or ~/")
	}
	return path, nil
}

// parseMount checks HOST_PATH[:PATH], and returns it with ~ expanded.
func (s Source) parseMount(mount string) (string, error) {
	from, to, hasTarget := strings.Cut(mount, ":")
	to = mounts.ExpandTarget(to)
	from, err := s.parseHostPath(from)
	switch {
	case err != nil || !hasTarget:
		return from, err
	case !filepath.IsAbs(to) || strings.Contains(to, ":"):
		return "", fault.Input("%q is not HOST_PATH[:PATH]", mount).
			Hint("give a path in the lane that starts with / or ~/, and no options; mounts are always read-only")
	}
	return from + ":" + to, nil
}
