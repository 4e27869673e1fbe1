package netgate

import (
	"net/http"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// mirrorPorts are the ports on which the gate answers for a host of Policy.Mirrors.
var mirrorPorts = []uint16{80, 443}

// withMirror returns the permission for a target that has a mirror: downloads, which the
// gate answers itself. It returns perm unchanged for any other target, and for one
// that is mapped or allowed more than downloads, since then the host itself is meant.
func (p compiledPolicy) withMirror(perm permission) permission {
	t := perm.target
	mirror := p.mirrors[t.Host]
	isMapped := perm.mapped != "" || perm.mappingWithheld
	if mirror == "" || !slices.Contains(mirrorPorts, t.Port) || isMapped || !perm.isReadOnly() {
		return perm
	}
	return permission{target: t, rules: []rule.Rule{{Host: t.Host, Methods: "GET,HEAD"}}, mirror: mirror}
}

// redirectToMirror sends the client to the same path below mirror. The request that the
// client then makes is judged like any other, so a mirror opens nothing by itself.
func redirectToMirror(w http.ResponseWriter, r *http.Request, mirror string) {
	w.Header().Set("Location", strings.TrimSuffix(mirror, "/")+"/"+strings.TrimPrefix(r.URL.RequestURI(), "/"))
	w.WriteHeader(http.StatusFound)
}
