package registry

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

var npmRegistry = regexp.MustCompile(`(?m)^((?:@[\w.-]+:)?registry) = "(.*)"`)

// askNPM reads `npm config list`, which includes the registries of scopes and in which
// npm masks secrets. It avoids `npm config get`, which prints nothing for a URL with a
// password.
func (q *query) askNPM(ctx context.Context) error {
	out, err := q.output(ctx, "config", "list", "--long")
	if err != nil {
		return err
	}
	for _, setting := range npmRegistry.FindAllStringSubmatch(out, -1) {
		registry := q.allow(setting[2])
		if strings.Contains(registry, "***") {
			return errors.New(setting[1] + " has a secret in its path, which cannot enter a lane")
		}
		q.setenv("npm_config_"+setting[1], registry)
	}
	// The audit is the only POST of an install, which succeeds without it. Its body could
	// carry any data, so it is not allowed. pnpm and Yarn audit only when asked to.
	q.setenv("npm_config_audit", "false")
	return nil
}
