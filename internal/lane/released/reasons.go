// Package released reads what earlier releases stored. It is called where such
// data comes in: by a migration of the state database, and when a bundle is opened.
package released

import (
	"strconv"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The sentences that those releases wrote. They are frozen here, whatever lane writes today.
var (
	failedStep    = lazyregexp.New(`(?s)^(.+) (?:exited with code (\d{1,3})|(timed out) after \S+|(ended) its sandbox)(?:: it ran out of memory \(.*\))?(?: before the checks)?$`)
	failedAgent   = lazyregexp.New(`^(?:the agent exited with code (\d{1,3})|(the sandbox ended) before the command did)`)
	unownedPath   = lazyregexp.New(`(?s)^(.+) is outside owned_paths$`)
	protectedPath = lazyregexp.New(`(?s)^(.+) steers Laneward, CI, an editor, a shell or an agent, so it is owned only by an entry that names it$`)
	morePaths     = lazyregexp.New(`^(\d{1,9}) more paths are outside owned_paths$`)
)

// FillReasons gives their fields to reasons that were stored as a kind and a
// sentence alone. It leaves those that have them, or whose sentence it does not know.
func FillReasons(reasons []lane.Reason) {
	for i := range reasons {
		r := &reasons[i]
		sentenceOnly := lane.Reason{Kind: r.Kind, Detail: r.Detail, Output: r.Output, OnBase: r.OnBase, Fix: r.Fix}
		if *r == sentenceOnly {
			fill(r)
		}
	}
}

func fill(r *lane.Reason) {
	switch r.Kind {
	case lane.KindCheck, lane.KindSetup:
		if match := failedStep.FindStringSubmatch(r.Detail); match != nil {
			r.Step, r.ExitCode = match[1], number(match[2])
			r.TimedOut, r.SandboxEnded = match[3] != "", match[4] != ""
		}
	case lane.KindAgent:
		if match := failedAgent.FindStringSubmatch(r.Detail); match != nil {
			r.ExitCode, r.SandboxEnded = number(match[1]), match[2] != ""
		}
	case lane.KindTimeout:
		r.TimedOut = true
	case lane.KindOwnership:
		if match := unownedPath.FindStringSubmatch(r.Detail); match != nil {
			r.Path = match[1]
		} else if match := protectedPath.FindStringSubmatch(r.Detail); match != nil {
			r.Path, r.Protected = match[1], true
		} else if match := morePaths.FindStringSubmatch(r.Detail); match != nil {
			r.MorePaths = number(match[1])
		}
	}
}

// number reads digits, and takes "" for 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
