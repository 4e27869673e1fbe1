package secrets

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Binding lets a lane use a secret without seeing it. The lane gets a placeholder,
// and the gate puts the real value into its requests to Domains.
type Binding struct {
	Name    string
	Domains []string
	// Command, if set, is run on the host and prints the value on its first line.
	Command []string
	// OtherCredentials lets the lane send Domains credentials other than this secret.
	OtherCredentials bool
}

// CheckName checks the name of a secret. The name becomes an environment variable in the lane.
func CheckName(name string) error {
	upper := strings.ToUpper(name)
	switch {
	case !isEnvName(name) || len(name) > 128:
		// The error does not quote the name, because people paste the value there by mistake.
		return fault.Input("a secret's name is that of a variable: letters, digits and _, not starting with a digit")
	case upper == "PATH" || slices.Contains(blockedNames, upper) || isReserved(upper):
		return fault.Input("%s cannot be a secret: Laneward sets it to contain the lane", name)
	}
	return nil
}

// Placeholder returns the text that a lane sees in place of the secret called name.
// seed is the lane's own random string.
func Placeholder(seed, name string) string {
	return fmt.Sprintf("laneward-%.20x", sha256.Sum256([]byte(seed+" "+name)))
}
