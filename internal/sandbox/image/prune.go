package image

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// Remove removes an image, and reports whether it did. It leaves one that is being built, and one
// with a claim that inForce accepts. Whoever claims the image meanwhile waits, and builds it again.
func (b *Builder) Remove(ctx context.Context, s *Stored, inForce func(Claim) bool) (removed bool, err error) {
	for _, key := range s.keys() {
		unlock, free := b.lockIfFree(ctx, nameLock(key))
		if !free {
			return false, context.Cause(ctx)
		}
		defer unlock()
	}
	if slices.ContainsFunc(s.claimsAmong(b.claims()), inForce) {
		return false, nil
	}
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer client.Close()
	if _, err := client.Image(ctx, s.ID); errors.Is(err, engine.ErrNotFound) {
		return false, nil // another gc was first
	}
	// Podman refuses an image that has got a container, or another image on it, since it was listed.
	if err := client.RemoveImage(ctx, s.ID); errors.Is(err, engine.ErrStuck) {
		return false, err
	} else if err != nil {
		b.Step("%s stays: %v", s.Name(), err)
		return false, nil
	}
	_ = os.RemoveAll(b.usedDir(s.ID)) // it goes at the next boot anyway
	_ = os.Remove(b.loadedMark(s.ID)) // most have none
	return true, nil
}

// lockIfFree takes one of the engine's locks, unless another process keeps it for more than a moment.
func (b *Builder) lockIfFree(ctx context.Context, name string) (unlock func(), free bool) {
	briefly, cancel := stall.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	unlock, err := b.Engine.Lock(briefly, name)
	return unlock, err == nil
}

// PruneClaims drops the claims that inForce does not accept.
func (b *Builder) PruneClaims(ctx context.Context, inForce func(Claim) bool) {
	for key, claims := range b.claims() {
		lapsed := slices.DeleteFunc(claims, inForce)
		if len(lapsed) == 0 {
			continue
		}
		unlock, free := b.lockIfFree(ctx, nameLock(key))
		if !free {
			continue
		}
		for _, listed := range lapsed {
			if claim, exists := readClaim(listed.path); exists && !inForce(claim) { // it may have been made anew
				_ = os.Remove(claim.path) // the next gc tries again
			}
		}
		unlock()
	}
}

// isFirstUse reports whether firstUse made the container. Others may have the label from their image.
func isFirstUse(c engine.Listed) bool {
	return slices.Contains(c.Names, firstUseName(c.Labels[labelFirstUse]))
}

// PruneFirstUses removes the containers that processes left which were killed in firstUse.
func (b *Builder) PruneFirstUses(ctx context.Context) error {
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	containers, err := client.Containers(ctx, labelFirstUse)
	for _, c := range containers {
		if !isFirstUse(c) {
			continue
		}
		if unlock, free := b.lockIfFree(ctx, "used-"+c.Labels[labelFirstUse]); free {
			err = errors.Join(err, client.Remove(ctx, c.ID))
			unlock()
		}
	}
	return err
}
