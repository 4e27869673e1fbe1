package image

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// The images of the built-in kinds of service. Each is built when a lane first needs it.
const (
	DefaultRedis = bundledPrefix + "redis:latest"
	DefaultMySQL = bundledPrefix + "mysql:latest"
)

// BuildRedis is BuildDefault for DefaultRedis.
func (b *Builder) BuildRedis(ctx context.Context, offline bool) error {
	return b.buildBundled(ctx, "redis", "the Redis image", offline)
}

// BuildMySQL is BuildDefault for DefaultMySQL.
func (b *Builder) BuildMySQL(ctx context.Context, offline bool) error {
	return b.buildBundled(ctx, "mysql", "the MariaDB image", offline)
}

// Service returns the named image of a lane's database or other service. If it
// is missing, Service builds a built-in kind's image and pulls any other.
func (b *Builder) Service(ctx context.Context, name string) (*engine.Image, error) {
	image, err := b.serviceImage(ctx, name)
	if err != nil {
		return nil, err
	}
	return image, b.firstUse(ctx, image.ID)
}

// serviceImage is Service for an image that is not to start here.
func (b *Builder) serviceImage(ctx context.Context, name string) (*engine.Image, error) {
	name = cmp.Or(name, DefaultDatabase)
	image, err := b.findOrCreate(ctx, name, func() error {
		switch name {
		case DefaultDatabase:
			return fault.Input("the database image is not built yet").Hint("laneward setup")
		case DefaultRedis:
			return b.BuildRedis(ctx, false)
		case DefaultMySQL:
			return b.BuildMySQL(ctx, false)
		}
		return b.pull(ctx, name)
	})
	if err != nil {
		return nil, err
	}
	return image, checkEnv(name, image)
}

// GuestPath returns the path of the guest that is installed beside this program.
func GuestPath() (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), guestName), err
}
