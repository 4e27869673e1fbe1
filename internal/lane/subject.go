package lane

import "github.com/laneward/laneward/internal/util/fault"

// Subject is whose settings and allowlist apply: one lane's, one repository's,
// or those that hold for every repository. It is a copy, so a goroutine may keep
// it while the lane changes.
type Subject struct {
	// Lane is the lane's id. It is "" for a repository, and so are LogDir, Spec and Pin.
	Lane   string
	LogDir string
	Spec   Spec
	Pin    *Pin
	// Checkout and Repository are "" if the subject is every repository.
	Checkout, Repository string
	// PolicyBase is the last change of policy that was made before the subject existed.
	PolicyBase int64
}

// Subject returns the lane as a Subject.
func (l *Lane) Subject() Subject {
	return Subject{
		Lane: l.ID, LogDir: l.LogDir, Spec: l.Spec, Pin: l.Pin,
		Checkout: l.Checkout, Repository: l.Repository, PolicyBase: l.PolicyBase,
	}
}

// CheckHasCheckout refuses a lane that came from a bundle.
func (l *Lane) CheckHasCheckout() error {
	if l.Pin == nil {
		return nil
	}
	return fault.Input("lane %s came from a bundle, and belongs to no checkout", l.ID).Hint("read it, then: laneward diff %s | git apply", l.ID)
}
