package image

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
)

// defaultRunnerBase has the runner image's packages. It outlasts the builds of Laneward that are put on it.
const defaultRunnerBase = bundledPrefix + "runner-base:latest"

// runningProgram is the file that this process runs, even after an upgrade has replaced it.
const runningProgram = "/proc/self/exe"

// A runnerRecipe is what the runner image of this build is made from.
type runnerRecipe struct {
	layer fs.FS
	guest *guestProgram
	// tag is a hash of both recipes and both programs.
	tag string
}

// RunnerName returns a name to show for the runner image in a registry. It needs no engine, and so cannot know the digest.
func RunnerName(to imagereg.Registry) (string, error) {
	if err := to.Check(); err != nil {
		return "", err
	}
	recipe, err := readRunnerRecipe()
	if err != nil {
		return "", err
	}
	return to.Repository(imagereg.RunnerRepository) + ":" + recipe.tag, nil
}

// BuildRunner builds the image that a remote lane's pod runs, unless it exists, and
// returns its name. offline is as for BuildDefault.
func (b *Builder) BuildRunner(ctx context.Context, offline bool) (name string, err error) {
	recipe, err := readRunnerRecipe()
	if err != nil {
		return "", err
	}
	_, err = b.runner(ctx, recipe, offline)
	return recipe.name(), err
}

func (r *runnerRecipe) name() string { return bundledPrefix + "runner:" + r.tag }

func (b *Builder) runner(ctx context.Context, recipe *runnerRecipe, offline bool) (*engine.Image, error) {
	return b.findOrCreate(ctx, recipe.name(), func() error {
		guest, err := recipe.guest.checkedBinary(ctx)
		if err != nil {
			return err
		}
		program, err := os.ReadFile(runningProgram)
		if err != nil {
			return err
		}
		base, err := b.bundled(ctx, "runner", "runner-base", "the runner image", offline)
		if err != nil {
			return err
		}
		b.Step("adding Laneward to the runner image")
		defer b.heartbeat(ctx, "adding it")()
		programs := map[string][]byte{"laneward": program, guestName: guest}
		return b.buildIsolated(ctx, recipe.layer, programs, base, "--tag="+recipe.name())
	})
}

func readRunnerRecipe() (*runnerRecipe, error) {
	guest, err := readGuest()
	if err != nil {
		return nil, err
	}
	program, err := hashFile(runningProgram)
	if err != nil {
		return nil, err
	}
	_, baseSum, err := embedded("runner")
	if err != nil {
		return nil, err
	}
	layer, layerSum, err := embedded("runner-layer")
	if err != nil {
		return nil, err
	}
	return &runnerRecipe{layer: layer, guest: guest, tag: hashTag(baseSum, layerSum, program, guest.sum)}, nil
}

func hashFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
