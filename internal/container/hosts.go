package container

import (
	"strings"

	"github.com/laneward/laneward/internal/util/environ"
)

// WithHosts returns t with names that lead to the container's own 127.0.0.1, and not to the proxy.
func (t Template) WithHosts(names []string) Template {
	t.Hosts = names
	for _, variable := range []string{"NO_PROXY", "no_proxy"} {
		direct := append([]string{environ.Lookup(t.Env, variable)}, names...)
		t.Env = environ.Merge(t.Env, []string{variable + "=" + strings.Join(direct, ",")})
	}
	return t
}
