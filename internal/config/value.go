package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/docker/go-units"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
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

// mismatch says what n should be. It does not quote n, which may be a secret.
func (n *node) mismatch(want string) *fault.Error { return n.errorf("must be %s", want) }

// parsed reads the string n with parse, and gives an error its place in the file.
func parsed[T any](n *node, parse func(string) (T, error)) (value T, err error) {
	s, ok := n.token.(string)
	if !ok {
		return value, n.mismatch("a string")
	}
	if strings.ContainsRune(s, 0) {
		return value, n.errorf("cannot hold a NUL character")
	}
	if value, err = parse(s); err != nil {
		return value, n.errorf("%w", err)
	}
	return value, nil
}

// appendTo adds each string of the list n to dst, as parse returns it.
func (n *node) appendTo(dst *[]string, parse func(string) (string, error)) error {
	if !n.isList() {
		return n.mismatch("a list of strings")
	}
	for _, item := range n.children {
		s, err := parsed(item, parse)
		if err != nil {
			return err
		}
		*dst = append(*dst, s)
	}
	return nil
}

func (n *node) command() (argv []string, err error) {
	if _, ok := n.token.(string); ok {
		return nil, n.mismatch("a list of arguments, not one string").
			Hint(`write it as ["npm", "test"], or ["sh", "-c", "..."] for a shell`)
	}
	if err := n.appendTo(&argv, func(s string) (string, error) { return s, nil }); err != nil {
		return nil, err
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, n.errorf("the command is empty")
	}
	return argv, nil
}

func (n *node) number() (float64, bool) {
	number, _ := n.token.(json.Number)
	f, err := number.Float64()
	return f, err == nil
}

// numberAsText lets a parser of sizes or durations judge a bare number.
func (n *node) numberAsText() *node {
	text := *n
	if number, ok := n.token.(json.Number); ok {
		text.token = number.String()
	}
	return &text
}

// splitCommas turns a comma-separated string into a list, and leaves anything else alone.
func (n *node) splitCommas() *node {
	s, ok := n.token.(string)
	if !ok {
		return n
	}
	list := *n
	list.token = json.Delim('[')
	for _, entry := range splitCommas(s) {
		item := *n
		item.token = entry
		list.children = append(list.children, &item)
	}
	return &list
}

func splitCommas(s string) []string {
	return slices.DeleteFunc(strings.Split(s, ","), func(entry string) bool { return strings.TrimSpace(entry) == "" })
}

func parsePrivateDomain(s string) (string, error) {
	entry, err := rule.Normalize(s)
	if rule.IsPreset(entry) {
		return "", fault.Input("%s cannot be opted in as a whole", entry).Hint("name the mirror's host")
	}
	return entry, err
}

var variableName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

func parseVariableName(s string) (string, error) {
	if !variableName.MatchString(s) {
		return "", errors.New("must be the name of a variable, with no value or wildcard")
	}
	return s, nil
}

func parseCheckName(s string) (string, error) {
	if s = strings.TrimSpace(s); s == "" || len([]rune(s)) > 100 || strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New("must be one line of 1 to 100 characters")
	}
	return s, nil
}

// hostPath expands ~ and requires an absolute path.
func (s Source) hostPath(path string) (string, error) {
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

func (s Source) parseMount(mount string) (string, error) {
	from, to, hasTarget := strings.Cut(mount, ":")
	from, err := s.hostPath(from)
	switch {
	case err != nil || !hasTarget:
		return from, err
	case !filepath.IsAbs(to) || strings.Contains(to, ":"):
		return "", fault.Input("%q is not HOST_PATH[:PATH]", mount).
			Hint("give an absolute path in the lane and no options; mounts are always read-only")
	}
	return from + ":" + to, nil
}
