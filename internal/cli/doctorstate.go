package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// These steps get the lanes' work back when the state database has no record of them.
const (
	salvageStep = "save each lane's change as a patch: laneward doctor --salvage ~/laneward-salvage"
	applyStep   = "take the ones you want, each in its checkout: git apply ~/laneward-salvage/ID.patch"
	clearStep   = "once you have all you need, delete the old lanes' files: laneward gc --force"
	branchStep  = "to use an id again, in its checkout: git worktree prune; git update-ref -d refs/heads/lane/ID; git update-ref -d refs/laneward/base/ID"
)

// stateFinding checks the state database.
func stateFinding(ctx context.Context, dirs home.Dirs) host.Finding {
	f := host.Finding{Name: "state", Status: host.OK, Detail: dirs.State}
	unrecorded, err := store.CheckState(ctx, dirs)
	switch {
	case errors.Is(err, store.ErrDamaged):
		// The * also moves SQLite's -wal and -shm files, which would be read as part of a new database.
		moveStep := fmt.Sprintf("stop any conductor, and set the database aside: mv %s* ~/laneward-salvage", plain.ShellWord(dirs.Database()))
		f.Status = host.Fail
		f.Detail = plain.Line(err.Error())
		f.Fix = strings.Join([]string{salvageStep, applyStep, moveStep, clearStep, branchStep}, "\n")
	case err != nil:
		f.Status = host.Fail
		f.Detail = err.Error()
		f.Fix = fault.HintOf(err)
	case len(unrecorded) > 0:
		f.Detail = fmt.Sprintf("%s holds the files of lanes that are not on record: %s", dirs.Lanes(), plain.Line(strings.Join(unrecorded, ", ")))
		f.Status = host.Warn
		f.Fix = strings.Join([]string{salvageStep, applyStep, clearStep, branchStep}, "\n")
	}
	return f
}

// salvage writes the lanes' changes to patches, and exits 1 if any could not be written.
func (in *invocation) salvage(c *cli.Context, dirs home.Dirs, to string) error {
	if to == "" {
		return fault.Input("--salvage needs a directory").Hint("laneward doctor --salvage ~/laneward-salvage")
	}
	lanes, err := removal.Salvage(c.Context, dirs, to)
	if err != nil {
		return err
	}
	width, failed := 0, false
	for _, l := range lanes {
		width = max(width, len(l.ID))
		failed = failed || l.Error != ""
	}
	err = in.result(c, lanes, func() {
		if len(lanes) == 0 {
			in.out.row(good, 0, "", "no lane has files in "+dirs.Lanes())
		}
		for _, l := range lanes {
			switch {
			case l.Error != "":
				in.out.row(bad, width, l.ID, plain.Line(l.Error+"; its files are in "+l.Worktree))
			case l.Patch == "" && len(l.Omitted)+len(l.Secret) > 0:
				in.out.row(good, width, l.ID, "has no file that a patch would hold; its files are in "+l.Worktree)
			case l.Patch == "":
				in.out.row(good, width, l.ID, "changed nothing")
			default:
				in.out.row(good, width, l.ID, plain.Line(fmt.Sprintf("%s, on %.12s of %s", l.Patch, l.Base, l.Checkout)))
			}
			in.out.keptPaths(l.ID, l.KeptPaths)
		}
	})
	if err == nil && failed {
		return exitCode(exitFailed)
	}
	return err
}
