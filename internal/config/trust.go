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
	"github.com/laneward/laneward/internal/util/lists"
)

// A trustRequest holds the parts of a repository's settings that take full effect only
// after the person has run `laneward trust`.
type trustRequest struct {
	envVisible []string
	build      Build  // its Containerfile has its links resolved
	base       string // image.base, which the Containerfile gets as the build argument BASE
	domains    []string
	increases  []limitIncrease
	include    []string // the patterns of IncludeFile
}

// A trustRecord is what the person accepted for one checkout. It is stored in trustFile.
type trustRecord struct {
	Repo         string   `json:"repository"`
	EnvVisible   []string `json:"env_visible,omitempty"`
	BuildDigest  string   `json:"build_sha256,omitempty"` // from hashBuildContext
	BuildBase    string   `json:"build_base,omitempty"`
	BuildOptions string   `json:"build_options_sha256,omitempty"` // from Build.optionsDigest
	Domains      []string `json:"allowed_domains,omitempty"`
	Include      []string `json:"worktree_include,omitempty"`
	// Limits holds the highest accepted value of each limit, by limitIncrease.name.
	Limits map[string]float64 `json:"limits,omitempty"`
}

func (s Source) trustFile() string {
	return filepath.Join(s.TrustDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(realPath(s.Checkout)))))
}

// readTrustRecord returns an empty record, which trusts nothing, if none can be read.
func (s Source) readTrustRecord() trustRecord {
	if s.TrustDir == "" {
		// trustFile would be in the working directory, where a repository could supply it.
		return trustRecord{}
	}
	content, err := os.ReadFile(s.trustFile())
	if err != nil {
		return trustRecord{}
	}
	var record trustRecord
	if err := json.Unmarshal(content, &record); err != nil {
		return trustRecord{}
	}
	return record
}

func (s Source) writeTrustRecord(record trustRecord) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.TrustDir, 0o700); err != nil {
		return err
	}
	return replaceFile(s.trustFile(), append(content, '\n'))
}

// Trust accepts everything that the project file currently asks for, and forgets
// what was accepted before. It returns a sentence for each thing that it accepted.
func (s Source) Trust() (accepted []string, err error) {
	l, err := s.newLoader()
	if err != nil {
		return nil, err
	}
	// The user file is needed to tell which of the project's limits are increases.
	if err := l.readUserFile(); err != nil {
		return nil, err
	}
	if err := l.readProjectFile(); err != nil {
		return nil, err
	}
	if err := l.readIncludeFile(); err != nil {
		return nil, err
	}
	record, err := s.recordFor(l.request)
	if err != nil {
		return nil, err
	}

	accepted = l.request.describe()
	if len(accepted) == 0 {
		if err := os.Remove(s.trustFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.Host("withdraw trust: %w", err)
		}
		return nil, nil
	}
	if err := s.writeTrustRecord(record); err != nil {
		return nil, fault.Host("record trust: %w", err)
	}
	return accepted, nil
}

// recordFor returns the record that accepts all of request.
func (s Source) recordFor(request trustRequest) (trustRecord, error) {
	record := trustRecord{
		Repo:       realPath(s.Checkout),
		EnvVisible: lists.SortedSet(request.envVisible),
		Domains:    lists.SortedSet(request.domains),
		Include:    request.include,
		Limits:     map[string]float64{},
	}
	if request.build.Containerfile != "" {
		digest, err := s.hashBuildContext(request.build.Containerfile)
		if err != nil {
			return trustRecord{}, err
		}
		record.BuildDigest, record.BuildBase = digest, request.base
		record.BuildOptions = request.build.optionsDigest()
	}
	for _, increase := range request.increases {
		record.Limits[increase.name] = increase.wanted
	}
	return record, nil
}

// describe returns a sentence for each part of r, which says what trusting it allows.
func (r trustRequest) describe() (sentences []string) {
	if len(r.envVisible) > 0 {
		sentences = append(sentences, "env.visible: lanes see the real .env values of "+strings.Join(lists.SortedSet(r.envVisible), ", "))
	}
	if r.build.Containerfile != "" {
		sentences = append(sentences,
			fmt.Sprintf("image.containerfile: %q is built outside the gate, with the files beside it and your proxy settings", r.build.Containerfile))
	}
	if len(r.domains) > 0 {
		sentences = append(sentences, "allowed_domains: lanes may use the secrets, private addresses and mapped hosts that you set for "+
			strings.Join(lists.SortedSet(r.domains), ", "))
	}
	if len(r.include) > 0 {
		sentences = append(sentences, IncludeFile+": lanes get copies of your ignored files that match "+strings.Join(r.include, ", "))
	}
	for _, increase := range r.increases {
		sentences = append(sentences,
			fmt.Sprintf("%s: %s in place of %s", increase.name, increase.format(increase.wanted), increase.format(increase.current)))
	}
	return sentences
}

// applyTrusted applies each part of l.request that is still as the person accepted
// it, and warns of the others. It does not notice a change to the build context
// that is made after it has hashed that.
func (l *loader) applyTrusted() error {
	record := l.source.readTrustRecord()
	if names := l.request.envVisible; len(names) > 0 {
		if slices.Equal(lists.SortedSet(names), record.EnvVisible) {
			l.EnvVisible = append(l.EnvVisible, names...)
		} else {
			l.warnUntrusted("env.visible", len(record.EnvVisible) > 0)
		}
	}
	if l.request.build.Containerfile != "" {
		if l.buildIsTrusted(record) {
			l.Image.Build = l.request.build
			l.UntrustedImage = false
		} else {
			l.warnUntrusted("image.containerfile", record.BuildDigest != "")
		}
	}
	if slices.Equal(l.request.include, record.Include) {
		l.Include = record.Include
	} else if len(l.request.include) > 0 {
		l.Warnings = append(l.Warnings, filepath.Join(l.source.Checkout, IncludeFile)+" "+whyUntrusted(len(record.Include) > 0))
	}
	for _, increase := range l.request.increases {
		switch {
		case increase.wanted <= record.Limits[increase.name]:
			increase.apply()
		case len(l.Warnings) <= maxWarnings:
			l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %s stays at %s; to accept %s, review the file, then run `laneward trust`",
				filepath.Join(l.source.Checkout, ProjectFile), increase.name, increase.format(increase.current), increase.format(increase.wanted)))
		}
	}
	l.UntrustedDomains = without(l.UntrustedDomains, record.Domains)
	return nil
}

// buildIsTrusted reports whether the Containerfile, its build context, base image, arguments and target are those in record.
func (l *loader) buildIsTrusted(record trustRecord) bool {
	if record.BuildDigest == "" || record.BuildBase != l.request.base || record.BuildOptions != l.request.build.optionsDigest() {
		return false
	}
	digest, err := l.source.hashBuildContext(l.request.build.Containerfile)
	return err == nil && digest == record.BuildDigest // the person sees the error when they run `laneward trust`
}

func (l *loader) warnUntrusted(key string, wasTrusted bool) {
	l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %s %s", filepath.Join(l.source.Checkout, ProjectFile), key, whyUntrusted(wasTrusted)))
}

// whyUntrusted ends a sentence about something that is left out for lack of trust.
func whyUntrusted(wasTrusted bool) string {
	why := "is not trusted yet"
	if wasTrusted {
		why = "has changed since it was trusted"
	}
	return why + " and is left out; review it, then run `laneward trust`"
}
