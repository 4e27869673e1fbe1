package secrets

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// CheckLiteral checks a variable that a repository sets for its lanes. The value is in the
// repository already, so any name will do but those that Laneward sets or keeps out to contain a lane.
func CheckLiteral(name, value string) error {
	upper := strings.ToUpper(name)
	switch {
	case !isEnvName(name):
		return fault.Input("%.40q is not the name of a variable", name).
			Hint("a name has only letters, digits and _, and does not start with a digit")
	case isReserved(upper) || slices.Contains(blockedNames, upper) || strings.HasPrefix(upper, "LANEWARD_"):
		return fault.Input("%s cannot be set: Laneward decides it, to contain the lane", name).Hint("remove it from env.set")
	case strings.ContainsRune(value, 0):
		return fault.Input("the value of %s holds a NUL byte", name)
	}
	return nil
}
