package config

import (
	_ "crypto/sha256" // reference.Parse accepts only digests whose hash is linked in
	"regexp"
	"strings"

	"github.com/distribution/reference"

	"github.com/laneward/laneward/internal/util/fault"
)

// localTransport matches the prefixes that make Podman read an image from the
// host. The reference grammar lets them through: "oci:layout" looks like NAME:TAG.
var localTransport = regexp.MustCompile(`^(atomic|containers-storage|dir|docker-archive|docker-daemon|oci|oci-archive|ostree|sif|tarball):`)

// IsPlainImage reports whether name has the form [REGISTRY/]NAME[:TAG][@DIGEST].
// Such a name cannot refer to a file or directory of the host.
func IsPlainImage(name string) bool {
	_, err := reference.Parse(name)
	return err == nil && !localTransport.MatchString(name)
}

// parseImage checks the name of an image. It keeps a repository from naming the
// host's files as its image. It does not limit which registry the image comes from.
func (l *loader) parseImage(s string) (string, error) {
	s = strings.TrimSpace(s)
	if s == "" || l.inProject && !IsPlainImage(s) {
		return "", fault.Input("%.80q is not a plain image reference", s).Hint("write [REGISTRY/]NAME[:TAG], as in node:22")
	}
	return s, nil
}
