// Package imagereg talks to an image registry, and finds the person's logins for one. Call Dial and
// then Client.Has, or ReadLogins. It moves no image: package image has Podman do that.
package imagereg

import (
	"strings"

	"github.com/distribution/reference"

	"github.com/laneward/laneward/internal/util/fault"
)

// Registry is where the images of remote lanes are kept.
type Registry struct {
	// Prefix is HOST[:PORT][/PATH].
	Prefix string
	// PlainHTTP says that the registry has no TLS.
	PlainHTTP bool
}

// There are only two repositories, because some registries want each created by
// hand, and images share layers only within one.
const (
	RunnerRepository = "laneward-runner"
	LaneRepository   = "laneward-lane"
)

func (r Registry) host() string {
	host, _, _ := strings.Cut(r.Prefix, "/")
	return host
}

// Repository returns the whole name of one of the two.
func (r Registry) Repository(name string) string { return r.Prefix + "/" + name }

// Check refuses a prefix that Podman would not take, or would look for on docker.io.
func (r Registry) Check() error {
	if _, err := reference.ParseNamed(r.Repository(RunnerRepository)); err != nil {
		// The prefix is not quoted, in case it is a URL with a password.
		return fault.Input("the registry's name is not HOST[:PORT][/PATH] in lower case").Hint("write it like registry.example.com/team")
	}
	return nil
}
