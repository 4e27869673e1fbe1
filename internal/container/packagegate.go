package container

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/roots"
)

// packageHosts are the distributions' own package servers.
var packageHosts = []string{
	"deb.debian.org", "security.debian.org", "archive.debian.org",
	"archive.ubuntu.com", "*.archive.ubuntu.com", "security.ubuntu.com", "ports.ubuntu.com",
	"dl-cdn.alpinelinux.org",
	"dl.fedoraproject.org", "mirrors.fedoraproject.org",
	"dl.rockylinux.org", "repo.almalinux.org", "mirrors.centos.org", "mirror.stream.centos.org",
	"cdn-ubi.redhat.com", "cdn.amazonlinux.com", "yum.oracle.com",
}

// PackageGate returns the gate behind which image.packages are installed. It allows
// downloads from the distributions' servers, besides what the options allow.
func PackageGate(options netgate.Options) image.Gate {
	options.Policy.Allowed = slices.Clone(options.Policy.Allowed)
	for _, host := range packageHosts {
		options.Policy.Allowed = append(options.Policy.Allowed, "GET,HEAD "+host)
	}
	return func(inside *sandbox.Sandbox) (image.Route, error) {
		gate, err := netgate.New(options)
		if err != nil {
			return image.Route{}, err
		}
		if _, err := Gate(gate, nil)(inside); err != nil { // closing the gate detaches it
			return image.Route{}, errors.Join(err, gate.Close())
		}
		return image.Route{
			Env: netgate.ProxyEnv(layout.ProxyAddress), Roots: slices.Concat(roots.Host(), gate.CA()),
			Blocked: func() (what, fix string) { return describeBlocked(gate.Blocked()) }, Close: gate.Close,
		}, nil
	}
}

// describeBlocked names the hosts that a gate refused, and gives the fix for the first.
func describeBlocked(blocked []netgate.Blocked) (what, fix string) {
	var hosts []string
	for _, b := range blocked {
		// A name with no port was only looked up, as dnf does with the container's own.
		if strings.Contains(b.Host, ":") && !slices.Contains(hosts, b.Host) {
			hosts = append(hosts, b.Host)
			fix = cmp.Or(fix, b.Fix)
		}
	}
	return plain.Some(hosts), fix
}
