package config

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// A request is what a repository's file sets that counts only once trusted.
type request struct {
	visible       []string
	containerfile string // absolute, with links resolved
	base          string // which that Containerfile gets as BASE
	domains       []string
	raises        []raise
}

// A grant is what the person accepted for one checkout.
type grant struct {
	Repo      string   `json:"repository"`
	Visible   []string `json:"env_visible,omitempty"`
	Build     string   `json:"build_sha256,omitempty"`
	BuildBase string   `json:"build_base,omitempty"`
	Domains   []string `json:"allowed_domains,omitempty"`
	// Limits holds the most that was accepted, by the name of each raise.
	Limits map[string]float64 `json:"limits,omitempty"`
}

func (s Source) trustFile() string {
	return filepath.Join(s.TrustDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(realPath(s.Repo)))))
}

// readGrant returns the empty grant when there is none that can be read.
func (s Source) readGrant() grant {
	if s.TrustDir == "" { // or the working directory, a repository perhaps, would supply it
		return grant{}
	}
	var g grant
	if text, err := os.ReadFile(s.trustFile()); err != nil || json.Unmarshal(text, &g) != nil {
		return grant{}
	}
	return g
}

// Trust accepts all that the repository's file asks for as it is now, in place
// of whatever was accepted before, and describes it.
func (s Source) Trust() (accepted []string, err error) {
	l, err := s.newLoader()
	if err != nil {
		return nil, err
	}
	// The person's file says which limits the repository raises.
	if err := l.readUserFile(); err != nil {
		return nil, err
	}
	if err := l.readProject(); err != nil {
		return nil, err
	}
	g := grant{Repo: realPath(s.Repo), Visible: sorted(l.request.visible), Domains: sorted(l.request.domains), Limits: map[string]float64{}}
	if len(g.Visible) > 0 {
		accepted = append(accepted, "env.visible: lanes see the real .env values of "+strings.Join(g.Visible, ", "))
	}
	if path := l.request.containerfile; path != "" {
		if g.Build, err = s.hashBuild(path); err != nil {
			return nil, err
		}
		g.BuildBase = l.request.base
		accepted = append(accepted, fmt.Sprintf("image.containerfile: %q is built outside the gate, with the files beside it and your proxy settings", path))
	}
	if len(g.Domains) > 0 {
		accepted = append(accepted, "allowed_domains: lanes may use the secrets, private addresses and mapped hosts that you set for "+
			strings.Join(g.Domains, ", "))
	}
	for _, r := range l.request.raises {
		g.Limits[r.name] = r.wanted
		accepted = append(accepted, fmt.Sprintf("%s: %s in place of %s", r.name, r.show(r.wanted), r.show(r.ceiling)))
	}
	if len(accepted) == 0 {
		if err := os.Remove(s.trustFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.Host("withdraw trust: %w", err)
		}
		return nil, nil
	}
	text, err := json.Marshal(g)
	if err == nil {
		err = os.MkdirAll(s.TrustDir, 0o700)
	}
	if err == nil {
		err = replaceFile(s.trustFile(), append(text, '\n'))
	}
	if err != nil {
		return nil, fault.Host("record trust: %w", err)
	}
	return accepted, nil
}

// applyTrusted applies the parts of the repository's request that are as the
// person accepted them. It does not see a change made after it has looked.
func (l *loader) applyTrusted() error {
	granted := l.source.readGrant()
	leaveOut := func(key string, wasTrusted bool) {
		why := "is not trusted yet"
		if wasTrusted {
			why = "has changed since it was trusted"
		}
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %s %s and is left out; review it, then run `laneward trust`",
			filepath.Join(l.source.Repo, ProjectFile), key, why))
	}
	if visible := l.request.visible; len(visible) > 0 {
		if slices.Equal(sorted(visible), granted.Visible) {
			l.EnvVisible = append(l.EnvVisible, visible...)
		} else {
			leaveOut("env.visible", len(granted.Visible) > 0)
		}
	}
	if path := l.request.containerfile; path != "" {
		sameBase := granted.BuildBase == l.request.base
		if granted.Build != "" && sameBase && l.source.buildIs(path, granted.Build) {
			l.Image.Containerfile, l.UntrustedImage = path, false
		} else {
			leaveOut("image.containerfile", granted.Build != "")
		}
	}
	for _, r := range l.request.raises {
		switch {
		case r.wanted <= granted.Limits[r.name]:
			r.apply()
		case len(l.Warnings) <= maxWarnings:
			l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %s stays at %s; to accept %s, review the file, then run `laneward trust`",
				filepath.Join(l.source.Repo, ProjectFile), r.name, r.show(r.ceiling), r.show(r.wanted)))
		}
	}
	l.UntrustedDomains = without(l.UntrustedDomains, granted.Domains)
	return nil
}

func (s Source) buildIs(containerfile, digest string) bool {
	now, err := s.hashBuild(containerfile)
	return err == nil && now == digest // Trust reports the error
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
