package image

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// A User is the lane for which a Builder looks images up. Lane is "" for work
// that belongs to none, such as `laneward setup`.
type User struct {
	// State is the state directory that has the lane.
	State, Lane string
}

// suffix is how the file names of the user's claims end.
func (u User) suffix() string {
	if u.Lane == "" {
		return "."
	}
	return "." + home.At(u.State).ID() + "." + u.Lane
}

// A Claim records that a user has asked for an image. Many state directories may
// share one Podman, and the claims are how gc in one of them knows of the others' lanes.
//
// On the disk it is a symbolic link to the user's state directory. Its name is a hash
// of the image's name, and then the user's suffix.
type Claim struct {
	User
	// Made is when the user last asked.
	Made time.Time

	key, path string
}

func claimsDir(e *engine.Engine) string {
	if e.ServiceAccount {
		return filepath.Join(home.SystemLanes, "images")
	}
	return filepath.Join(e.Home, ".cache/laneward/images")
}

// nameLock names the lock that is held while the image with that key is claimed, created or removed.
func nameLock(key string) string { return "image-" + key }

// Claim keeps gc from the image with that name or full id, which need not exist yet.
// Call it before Find. The methods that build or pull an image do so themselves.
func (b *Builder) Claim(ctx context.Context, name string) error {
	unlock, err := b.Engine.Lock(ctx, nameLock(hashTag(name)))
	if err != nil {
		return err
	}
	defer unlock()
	b.writeClaim(name)
	return nil
}

// writeClaim ignores a failure, because exec must work on a full disk. Without the
// claim, the worst that happens is that the image has to be built again.
func (b *Builder) writeClaim(name string) {
	path := filepath.Join(claimsDir(b.Engine), hashTag(name)+b.User.suffix())
	if unix.Lutimes(path, nil) == nil {
		return
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	_ = os.Symlink(filepath.Join("/", b.User.State), path)
}

// Unclaim drops the claims of the builder's user, whose lane is being removed.
func (b *Builder) Unclaim() {
	entries, _ := os.ReadDir(claimsDir(b.Engine)) // there may be none
	for _, entry := range entries {
		if key, _, _ := strings.Cut(entry.Name(), "."); entry.Name() == key+b.User.suffix() {
			_ = os.Remove(filepath.Join(claimsDir(b.Engine), entry.Name())) // gc ignores the claim of a lane that is gone
		}
	}
}

// claims returns all the claims on the engine's images, by key.
func (b *Builder) claims() map[string][]Claim {
	all := map[string][]Claim{}
	entries, _ := os.ReadDir(claimsDir(b.Engine)) // there may be none
	for _, entry := range entries {
		if claim, ok := readClaim(filepath.Join(claimsDir(b.Engine), entry.Name())); ok {
			all[claim.key] = append(all[claim.key], claim)
		}
	}
	return all
}

func readClaim(path string) (_ Claim, ok bool) {
	state, linkErr := os.Readlink(path)
	info, statErr := os.Lstat(path)
	if linkErr != nil || statErr != nil {
		return Claim{}, false
	}
	key, user, _ := strings.Cut(filepath.Base(path), ".")
	_, lane, _ := strings.Cut(user, ".")
	return Claim{User: User{State: state, Lane: lane}, Made: info.ModTime(), key: key, path: path}, true
}

// loadedMark is the file that says that Load has made the image with that id, which has no name to say so.
func (b *Builder) loadedMark(id string) string {
	return filepath.Join(claimsDir(b.Engine), "loaded-"+id)
}
