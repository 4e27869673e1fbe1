package image

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/sandbox/engine"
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
	var build func(ctx context.Context, offline bool) error
	switch name {
	case DefaultDatabase:
		return b.Database(ctx, "")
	case DefaultRedis:
		build = b.BuildRedis
	case DefaultMySQL:
		build = b.BuildMySQL
	default:
		return b.Database(ctx, name)
	}
	_, err := b.Find(ctx, name)
	if errors.Is(err, engine.ErrNotFound) {
		err = build(ctx, false)
	}
	if err != nil {
		return nil, err
	}
	return b.Database(ctx, name)
}

// GuestPath returns the path of the guest that is installed beside this program.
func GuestPath() (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), guestName), err
}
