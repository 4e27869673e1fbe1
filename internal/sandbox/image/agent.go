package image

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/environ"
)

// agentTag returns the tag of the image that adds files to lane. It reads the content of none.
func agentTag(lane *engine.Image, files agentFiles) (string, error) {
	_, recipe, err := embedded("agent")
	if err != nil {
		return "", err
	}
	stamp, err := files.stamp()
	return hashTag(lane.ID, recipe, stamp), err
}

// withAgent returns lane with one more layer, which holds files. Their bin directories come first on its PATH.
func (b *Builder) withAgent(ctx context.Context, lane *engine.Image, files agentFiles, tag string) (*engine.Image, error) {
	name := bundledPrefix + "agent:" + tag
	return b.findOrCreate(ctx, name, func() error {
		b.Step("adding the agent's program to the image; later lanes reuse that")
		defer b.heartbeat(ctx, "adding it")()
		recipe, _, err := embedded("agent")
		if err != nil {
			return err
		}
		dir, err := newBuildDir(recipe)
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := saveAgentArchive(ctx, files, filepath.Join(dir, "agent.tar")); err != nil {
			return err
		}
		path := append(files.bins(), cmp.Or(environ.Lookup(lane.Config.Env, "PATH"), SystemPath))
		return b.buildIn(ctx, dir, io.Discard, append(isolatedOn(lane),
			"--tag="+name, "--label="+labelAgentBase+"="+lane.ID, "--build-arg=AGENT_PATH="+strings.Join(path, ":"))...)
	})
}

func saveAgentArchive(ctx context.Context, files agentFiles, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	writeErr := files.writeArchive(ctx, f)
	closeErr := f.Close()
	return cmp.Or(writeErr, closeErr)
}
