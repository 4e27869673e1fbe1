package image

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var digestPattern = lazyregexp.New(`^sha256:[0-9a-f]{64}$`)

// An upload is one image on its way to a registry.
type upload struct {
	title, repository string
	// key changes whenever what the image is made from does. Its tag in the registry is its id, since two people's builds differ.
	key string
	// image returns the image, and may build it. It is not called if the registry has the image.
	image func() (*engine.Image, error)
}

// upload pushes an image unless the registry has it, and returns its REPOSITORY@DIGEST.
//
// The digest is always one that this machine has pushed. The registry's tags are
// never read, since anyone who may push there can move them.
func (p *pusher) upload(ctx context.Context, u upload) (reference string, err error) {
	b := p.builder
	repository := p.to.Repository(u.repository)
	record := filepath.Join(claimsDir(b.Engine), "pushed", hashTag(repository, u.key))
	if reference, ok := p.pushedBefore(ctx, repository, record); ok {
		return reference, nil
	}
	found, err := u.image()
	if err != nil {
		return "", err
	}
	// Images with the same lowest layer take turns, so that what they share is sent once.
	unlock, err := b.Engine.Lock(ctx, "push-"+hashTag(repository, lowestLayer(found)))
	if err != nil {
		return "", err
	}
	defer unlock()
	if reference, ok := p.pushedBefore(ctx, repository, record); ok {
		return reference, nil
	}

	b.Step("pushing %s to %s", u.title, p.to.Prefix)
	defer b.heartbeat(ctx, "pushing "+u.title)()
	digest, err := b.podmanPush(ctx, p.client.Access, found.ID, repository+":"+found.ID)
	if err != nil {
		return "", err
	}
	// Without the record, the worst that happens is another push.
	_ = os.MkdirAll(filepath.Dir(record), 0o700)
	_ = renameio.WriteFile(record, []byte(digest), 0o600)
	return repository + "@" + digest, nil
}

// pushedBefore returns the reference of an earlier push, if the registry still has that image.
func (p *pusher) pushedBefore(ctx context.Context, repository, record string) (reference string, ok bool) {
	digest, err := os.ReadFile(record)
	if err != nil || !digestPattern.MatchString(string(digest)) {
		return "", false
	}
	reference = repository + "@" + string(digest)
	return reference, p.client.Has(ctx, reference)
}

func lowestLayer(image *engine.Image) string {
	if len(image.RootFS.Layers) == 0 {
		return image.ID
	}
	return image.RootFS.Layers[0]
}

// podmanPush pushes the image with that id as name, and returns its digest.
func (b *Builder) podmanPush(ctx context.Context, access engine.RegistryAccess, id, name string) (digest string, err error) {
	lent, options, err := b.lendAccess(access)
	if err != nil {
		return "", err
	}
	defer lent.remove()
	digestFile := filepath.Join(string(lent), "digest")
	// A pod starts with no images, and unpacks zstd several times faster than gzip. Only the OCI format allows it.
	options = append(options, "--format=oci", "--compression-format=zstd", "--remove-signatures", "--digestfile="+digestFile)
	err = b.Engine.Run(ctx, nil, io.Discard, append(append([]string{"push"}, options...), id, "docker://"+name)...)
	switch {
	case err == nil:
	case ctx.Err() != nil, errors.Is(err, engine.ErrStuck):
		return "", err
	case refusedLogin.MatchString(err.Error()):
		return "", fault.Input("the registry does not let you push %s: %w", name, err).
			Hint("see that your account may write there; then run: %s", imagereg.LoginCommand(access))
	default:
		return "", fault.Host("cannot push %s: %w", name, err).
			Hint("see that the registry has room, and has the repositories %s and %s or creates them", imagereg.RunnerRepository, imagereg.LaneRepository)
	}
	text, err := b.Engine.ReadFile(ctx, digestFile)
	return strings.TrimSpace(text), err
}
