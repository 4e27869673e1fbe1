package removal

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/lists"
)

// startTime is how long a claim without a lane lasts. By then its container runs, and that keeps the image.
const startTime = 10 * time.Minute

const reasonDefault = "a default, which gc keeps"

// A listedImage is an image with its item. The item of a foreign image is never shown.
type listedImage struct {
	stored *image.Stored
	item   Item
}

func (i *listedImage) stays() bool { return i.item.Reason != "" || len(i.item.Lanes) > 0 }

// listImages lists the images that Laneward made, and the other things that all
// the state directories on one engine share.
func (s *survey) listImages(ctx context.Context) {
	builder, err := s.Containers.Images("")
	if err != nil {
		s.note(err)
		return
	}
	stored, err := builder.List(ctx)
	s.note(err)
	if err != nil || !s.loadLanes(ctx) {
		return
	}
	var all []*listedImage
	for _, found := range stored {
		all = append(all, &listedImage{stored: found, item: s.imageItem(builder, found, stored)})
	}
	// An image can be removed only after those that were made from it.
	slices.SortStableFunc(all, func(a, b *listedImage) int {
		return cmp.Or(rank(a.stored.Sort)-rank(b.stored.Sort), len(b.stored.Layers.Stack)-len(a.stored.Layers.Stack))
	})
	for _, found := range all {
		if found.stays() {
			keepBeneath(found, all)
		}
	}
	shareOutLayers(all)
	for _, found := range all {
		if found.stored.Sort != image.Foreign {
			s.add(found.item)
		}
	}
	s.listPrepared(builder.Engine, all)
	for _, dir := range builder.AbandonedScratch() {
		s.addLeftover("files of a killed image build", "", dir)
	}
}

// rank is lower for the sorts of image that are made from others.
func rank(sort image.Sort) int {
	return -slices.Index([]image.Sort{image.Project, image.Packages, image.Baked, image.Agent}, sort)
}

// imageItem describes an image, and says why it stays if that is for its own sake.
func (s *survey) imageItem(builder *image.Builder, found *image.Stored, all []*image.Stored) Item {
	item := Item{Kind: KindImage, Name: "image " + found.Name(), Image: found.Name()}
	inForce := func(claim image.Claim) bool {
		if found.OtherGuest && claim.State == s.Dirs.State && claim.Lane != "" {
			return isBusy(claim.User) // at its next start the lane gets an image with this guest
		}
		return isInForce(claim)
	}
	item.remove = func(ctx context.Context) (bool, error) { return builder.Remove(ctx, found, inForce) }

	// An image that only adds this guest to a base is needed wherever that base is.
	wanted := found
	if i := slices.IndexFunc(all, found.RestsOn); i >= 0 && found.Sort == image.Baked && !found.OtherGuest {
		wanted = all[i]
	}
	item.Lanes = s.lanesThat(func(l *lane.Lane) bool { return slices.Contains(recordedImages(l), wanted.ID) })
	for _, claim := range found.Claims {
		switch {
		case !inForce(claim):
		case claim.Lane == "":
			item.Reason = cmp.Or(item.Reason, "used a moment ago")
		case claim.State == s.Dirs.State:
			item.Lanes = append(item.Lanes, claim.Lane)
		default:
			item.Reason = "a lane in " + claim.State + " needs it"
		}
	}
	item.Lanes = lists.SortedSet(item.Lanes)
	switch {
	case found.Sort == image.Foreign:
		item.Reason = "Laneward did not make it"
	case found.IsDefault(), slices.Contains(wanted.Names, image.DefaultBase):
		item.Reason = reasonDefault
	case len(item.Lanes) > 0:
		item.Reason = reasonNeeded
	case item.Reason == "" && slices.ContainsFunc(found.Containers, s.outlastsGC):
		item.Reason = "a container uses it"
	}
	return item
}

// outlastsGC is false for a container of this state directory that has ended.
func (s *survey) outlastsGC(c engine.Listed) bool {
	return c.State == "running" || sandbox.OwnerOf(c.Labels).Home != s.Dirs.ID()
}

// isInForce reports whether whoever made a claim may still want the image.
func isInForce(claim image.Claim) bool {
	if claim.Lane == "" {
		return time.Since(claim.Made) < startTime
	}
	// The lock is looked at first, because a new lane has that before it has a directory.
	return isBusy(claim.User) || dirtree.MayExist(files.Dir(home.At(claim.State), claim.Lane))
}

func isBusy(user image.User) bool {
	lock := store.LockPath(home.At(user.State), user.Lane)
	return dirtree.MayExist(lock) && filelock.IsTaken(lock)
}

// recordedImages returns the ids of the images that a lane's verdict or bundle names.
func recordedImages(l *lane.Lane) (ids []string) {
	var configs []lane.RunConfig
	if l.Pin != nil {
		configs = append(configs, l.Pin.RunConfig)
	}
	if l.Verdict != nil && l.Verdict.RunConfig != nil {
		configs = append(configs, *l.Verdict.RunConfig)
	}
	for _, config := range configs {
		ids = append(ids, config.Image.ID)
		if config.Database != nil {
			ids = append(ids, config.Database.Image.ID)
		}
		for _, service := range config.Services {
			ids = append(ids, service.Image.ID)
		}
	}
	return ids
}

// keepBeneath keeps the images that one which stays was made from.
func keepBeneath(upper *listedImage, all []*listedImage) {
	for _, lower := range all {
		if !lower.stays() && upper.stored.RestsOn(lower.stored) {
			lower.item.Reason = upper.stored.Name() + " is made from it"
			keepBeneath(lower, all)
		}
	}
}

// shareOutLayers gives each layer to the last image that has it, in the order in which they would go.
func shareOutLayers(all []*listedImage) {
	given := map[string]bool{}
	for _, staying := range []bool{true, false} {
		for _, found := range slices.Backward(all) {
			if found.stays() != staying {
				continue
			}
			for _, dir := range slices.Concat(found.stored.Layers.Stack, found.stored.Layers.Copies) {
				if !given[dir] {
					given[dir] = true
					found.item.parts = append(found.item.parts, dir)
				}
			}
		}
	}
}

// listPrepared lists the data directories from which databases start.
func (s *survey) listPrepared(e *engine.Engine, images []*listedImage) {
	for _, prepared := range server.ListPrepared(e) {
		item := Item{Kind: KindDatabase, Name: "empty database of an image that is gone", Path: prepared.Path}
		item.remove = func(ctx context.Context) (bool, error) { return prepared.Remove(ctx, e) }
		i := slices.IndexFunc(images, func(found *listedImage) bool { return strings.HasPrefix(found.stored.ID, prepared.ImageID) })
		switch {
		case prepared.ImageID == "":
			item.Kind, item.Name = KindLeftover, "unfinished database"
		case i >= 0:
			item.Name, item.Lanes = "empty database of "+images[i].stored.Name(), images[i].item.Lanes
			if slices.Contains(images[i].stored.Names, image.DefaultDatabase) {
				item.Reason = "laneward setup prepared it"
			}
		}
		if item.Reason == "" && len(item.Lanes) == 0 && prepared.InUse() {
			item.Reason = "used a moment ago"
		}
		s.add(item)
	}
}
