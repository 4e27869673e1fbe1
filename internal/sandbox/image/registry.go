package image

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
	runnerRepository = "laneward-runner"
	laneRepository   = "laneward-lane"
)

func (r Registry) host() string {
	host, _, _ := strings.Cut(r.Prefix, "/")
	return host
}

func (r Registry) repository(name string) string { return r.Prefix + "/" + name }

// check refuses a prefix that Podman would not take, or would look for on docker.io.
func (r Registry) check() error {
	if _, err := reference.ParseNamed(r.repository(runnerRepository)); err != nil {
		// The prefix is not quoted, in case it is a URL with a password.
		return fault.Input("the registry's name is not HOST[:PORT][/PATH] in lower case").Hint("write it like registry.example.com/team")
	}
	return nil
}
