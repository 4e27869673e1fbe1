package image

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/lists"
)

// Push lists the images that a remote lane needs.
type Push struct {
	To imagereg.Registry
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

// Pushed tells a pod where its images are. Its JSON may hold a login, so keep that out of logs and of the Job.
type Pushed struct {
	// Runner is the reference, with its digest, of the pod's own image. It is "" unless that was asked for.
	Runner string `json:"runner,omitempty"`
	// Source has the other images.
	Source engine.Source `json:"source"`
}

// LogValue leaves the login out.
func (p Pushed) LogValue() slog.Value {
	return slog.GroupValue(slog.String("runner", p.Runner), slog.Any("images", p.Source.Images))
}

// A pusher carries out one Push.
type pusher struct {
	builder *Builder
	to      imagereg.Registry
	client  *imagereg.Client
	// defaultLane returns the default lane image, in which the network tools run.
	defaultLane func() (*engine.Image, error)

	mu     sync.Mutex
	pushed Pushed
}

// Push sends a registry what it lacks of the images that want lists, and of the network tools' image.
func (b *Builder) Push(ctx context.Context, want Push) (*Pushed, error) {
	client, err := imagereg.Dial(ctx, want.To)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	group, ctx := errgroup.WithContext(ctx)
	p := &pusher{builder: b, to: want.To, client: client}
	p.defaultLane = sync.OnceValues(func() (*engine.Image, error) { return b.baked(ctx, Recipe{}) })
	p.pushed.Source = engine.Source{Registry: client.Access, Images: map[string]engine.SourceImage{}}
	if want.Runner {
		group.Go(func() error { return p.pushRunner(ctx) })
	}
	group.Go(func() error { return p.pushLane(ctx, want) })
	group.Go(func() error { return p.pushTools(ctx) })
	for _, name := range lists.SortedSet(want.Named) {
		group.Go(func() error { return p.pushNamed(ctx, name) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &p.pushed, nil
}

func (p *pusher) pushRunner(ctx context.Context) error {
	recipe, err := readRunnerRecipe()
	if err != nil {
		return err
	}
	p.pushed.Runner, err = p.upload(ctx, upload{
		title: "the runner image", repository: imagereg.RunnerRepository, key: recipe.tag,
		image: func() (*engine.Image, error) { return p.builder.runner(ctx, recipe, false) },
	})
	return err
}

func (p *pusher) pushLane(ctx context.Context, want Push) (err error) {
	const title = "the lane's image"
	lane := want.Lane
	if lane == nil {
		if lane, err = p.defaultLane(); err != nil {
			return err
		}
	}
	if len(want.AgentMounts)+len(want.AgentScripts) == 0 {
		return p.pushImage(ctx, bakedKey(PushedLane), title, lane)
	}
	files := agentFiles{mounts: want.AgentMounts, scripts: want.AgentScripts}
	tag, err := agentTag(lane, files)
	if err != nil {
		return err
	}
	reference, err := p.upload(ctx, upload{
		title: title, repository: imagereg.LaneRepository, key: "agent-" + tag,
		image: func() (*engine.Image, error) { return p.builder.withAgent(ctx, lane, files, tag) },
	})
	p.note(bakedKey(PushedLane), engine.SourceImage{Reference: reference})
	return err
}

// pushTools leaves the tools' image out if the default image was never built. The tools do not work here either then.
func (p *pusher) pushTools(ctx context.Context) error {
	if _, err := p.builder.Find(ctx, DefaultBase); errors.Is(err, engine.ErrNotFound) {
		return nil
	}
	tools, err := p.defaultLane()
	if err != nil {
		return err
	}
	return p.pushImage(ctx, bakedKey(DefaultBase), "the default image", tools)
}

// pushNamed pushes an image as a service needs it. One that is not Laneward's own
// may be the search server's, so it is also pushed with the guest in it.
func (p *pusher) pushNamed(ctx context.Context, name string) error {
	b := p.builder
	if name == DefaultDatabase {
		if _, err := b.Find(ctx, name); errors.Is(err, engine.ErrNotFound) {
			return nil // a lane may have it without asking for it
		}
	}
	found, err := b.serviceImage(ctx, name)
	if err != nil {
		return err
	}
	if err := p.pushImage(ctx, name, name, found); err != nil || isDefault(name) {
		return err
	}
	baked, err := b.baked(ctx, Recipe{Base: name, Untrusted: true})
	if err != nil {
		slog.Debug("image pushed for services only", "image", name, "error", err)
		return context.Cause(ctx)
	}
	return p.pushImage(ctx, bakedKey(name), name+" with Laneward's files", baked)
}

// pushImage pushes an image that the engine has, for the pod to look up by key.
func (p *pusher) pushImage(ctx context.Context, key, title string, found *engine.Image) error {
	reference, err := p.upload(ctx, upload{
		title: title, repository: imagereg.LaneRepository, key: found.ID,
		image: func() (*engine.Image, error) { return found, nil },
	})
	p.note(key, engine.SourceImage{Reference: reference, ID: found.ID})
	return err
}

func (p *pusher) note(key string, image engine.SourceImage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pushed.Source.Images[key] = image
}
