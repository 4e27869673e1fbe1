package image

import (
	"context"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// Registry is where the images of remote lanes are kept.
type Registry struct {
	// Prefix is HOST[:PORT][/PATH].
	Prefix string
	// PlainHTTP says that the registry has no TLS.
	PlainHTTP bool
}

// PushedLane, as Recipe.Base in a pod, names the lane image that was pushed for it.
const PushedLane = bundledPrefix + "pushed:lane"

// Push lists the images that a remote lane needs.
type Push struct {
	To Registry
	// Runner asks for the image of the pod itself, which is built if it is missing.
	Runner bool
	// Lane is the lane image of a plan, or nil for the default one.
	Lane *engine.Image
	// AgentMounts are the files and directories of the host's agent program. Their targets are beneath layout.Toolchains.
	AgentMounts []mounts.Mount
	// AgentScripts are executable text files, by their absolute path in the lane.
	AgentScripts map[string]string
	// Named are the images of services and of search, by the names that settings use.
	Named []string
}

// Pushed tells a pod where its images are. It may hold a login, so keep it out of logs.
type Pushed struct {
	// Runner is the reference, with its digest, of the pod's own image.
	Runner string `json:"runner,omitempty"`
}

// RunnerName returns the name that the runner image has in a registry. It needs no engine.
func RunnerName(to Registry) (string, error) { return to.Prefix + "/laneward-runner:unbuilt", nil }

// Push sends a registry what it lacks of the images that p lists.
func (b *Builder) Push(context.Context, Push) (*Pushed, error) {
	return nil, fault.Host("this build cannot push images")
}
