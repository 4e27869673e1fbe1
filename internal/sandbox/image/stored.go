package image

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A Sort says what Laneward made an image for. Those without a constant are base,
// postgres, redis, mysql and runner-base.
type Sort string

const (
	// Foreign is the sort of an image that Laneward did not make, or to which the person has given a name.
	Foreign Sort = ""
	// Baked is a base with the guest in it.
	Baked Sort = "lane"
	// Packages is a base with image.packages installed.
	Packages Sort = "packages"
	// Project is built from a Containerfile of the settings.
	Project Sort = "project"
	// Agent is a Baked image with the host's agent program in it, for a remote lane.
	Agent Sort = "agent"
	// Runner is what a remote lane's pod runs: one build of Laneward on a base with Podman.
	Runner Sort = "runner"
	// Loaded came out of a bundle.
	Loaded Sort = "loaded"
)

// ownName matches the names that Laneward gives to images.
var ownName = lazyregexp.New(`^` + bundledPrefix + `(?:(lane|packages|project|agent|runner|` + bundledSorts + `):[0-9a-f]{16}|(` + bundledSorts + `):latest)$`)

// bundledSorts are the sorts whose newest image also has the tag "latest".
const bundledSorts = `base|postgres|redis|mysql|runner-base`

// Stored is an image in the engine's storage.
type Stored struct {
	ID    string
	Names []string
	Sort  Sort
	// Base is the id of the image that a Baked, Packages or Agent one was made from.
	Base string
	// OtherGuest says that a Baked image has the guest of another build of Laneward.
	OtherGuest bool
	Layers     engine.ImageLayers
	Claims     []Claim
	Containers []engine.Listed
}

// Name returns the name by which the image is best known, or its short id.
func (s *Stored) Name() string {
	if i := slices.IndexFunc(s.Names, isDefault); i >= 0 {
		return s.Names[i]
	}
	if len(s.Names) > 0 {
		return s.Names[0]
	}
	return s.ID[:12]
}

// IsDefault reports whether this is the image that lanes, or a built-in kind of service, get unless
// they name another. The base of the runner image counts too.
func (s *Stored) IsDefault() bool { return slices.ContainsFunc(s.Names, isDefault) }

func isDefault(name string) bool {
	return slices.Contains([]string{DefaultBase, DefaultDatabase, DefaultRedis, DefaultMySQL, defaultRunnerBase}, name)
}

// RestsOn reports whether s was made from other.
func (s *Stored) RestsOn(other *Stored) bool {
	if s.Base != "" {
		return s.Base == other.ID
	}
	ours, theirs := s.Layers.Stack, other.Layers.Stack
	return len(theirs) > 0 && slices.Index(ours, theirs[0]) > 0
}

// keys are what claims on the image go by.
func (s *Stored) keys() []string {
	keys := []string{hashTag(s.ID)}
	for _, name := range s.Names {
		keys = append(keys, hashTag(name))
	}
	return keys
}

func (s *Stored) claimsAmong(all map[string][]Claim) (claims []Claim) {
	for _, key := range s.keys() {
		claims = append(claims, all[key]...)
	}
	return claims
}

// List lists all the images in the engine's storage, whoever made them.
func (b *Builder) List(ctx context.Context) ([]*Stored, error) {
	guest, err := readGuest()
	if err != nil {
		return nil, err
	}
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	listed, err := client.Images(ctx)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	containers, err := client.Containers(ctx)
	if err != nil {
		return nil, err
	}
	layers, err := client.ImageLayers(ctx)
	if errors.Is(err, engine.ErrStuck) {
		return nil, err
	} else if err != nil {
		b.Step("the sizes of the images are not known: %v", err)
	}
	claims := b.claims()

	var all []*Stored
	for _, found := range listed {
		if slices.ContainsFunc(all, func(s *Stored) bool { return s.ID == found.ID }) {
			continue // Podman lists an image once for each name
		}
		s := &Stored{ID: found.ID, Names: found.Names, Sort: b.sortOf(found), Layers: layers[found.ID]}
		// An image inherits the labels of its base, so only its sort tells which are its own.
		switch s.Sort {
		case Baked:
			s.Base, s.OtherGuest = found.Labels[labelBase], found.Labels[labelGuest] != guest.sum
		case Packages:
			s.Base = found.Labels[labelPackagesBase]
		case Agent:
			s.Base = found.Labels[labelAgentBase]
		default:
		}
		s.Claims = s.claimsAmong(claims)
		for _, c := range containers {
			if c.ImageID == s.ID && !isFirstUse(c) {
				s.Containers = append(s.Containers, c)
			}
		}
		all = append(all, s)
	}
	return all, nil
}

// sortOf goes by an image's names, or if it has lost them, by those that it had.
func (b *Builder) sortOf(image engine.Listed) (sort Sort) {
	names := image.Names
	if len(names) == 0 {
		names = image.History
	}
	for _, name := range names {
		match := ownName.FindStringSubmatch(name)
		if match == nil {
			return Foreign
		}
		sort = Sort(match[1] + match[2])
	}
	if _, err := os.Stat(b.loadedMark(image.ID)); err == nil && sort == Foreign {
		return Loaded
	}
	return sort
}
