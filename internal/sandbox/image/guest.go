package image

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/util/fault"
)

const guestName = "laneward-guest"

// A guestProgram is the laneward-guest binary that is installed beside this program.
type guestProgram struct {
	path, sum string
}

func readGuest() (*guestProgram, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	g := &guestProgram{path: filepath.Join(filepath.Dir(self), guestName)}
	f, err := os.Open(g.path)
	if err != nil {
		return nil, g.unusable("the guest is missing: %w", err)
	}
	defer f.Close()
	// Hash the file without keeping it. Every command that starts a sandbox needs the
	// hash, but only a build needs the content.
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	g.sum = fmt.Sprintf("%x", hash.Sum(nil))
	return g, err
}

// checkedBinary returns the guest's content. It fails if the guest speaks another
// protocol, or has changed since readGuest hashed it.
func (g *guestProgram) checkedBinary(ctx context.Context) ([]byte, error) {
	if err := g.checkProtocol(ctx); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(g.path)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != g.sum {
		err = fault.Host("%s was replaced meanwhile", g.path).Hint("run the command again")
	}
	return data, err
}

func (g *guestProgram) checkProtocol(ctx context.Context) error {
	out, err := exec.CommandContext(ctx, g.path, "protocol").Output()
	_, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && !ran:
		return g.unusable("the guest does not run here: %w", err)
	case err != nil || strings.TrimSpace(string(out)) != control.Protocol:
		return g.unusable("%s is of another version than laneward", g.path)
	}
	return nil
}

func (g *guestProgram) unusable(format string, args ...any) error {
	return fault.Host(format, args...).Hint("%s", installationAt(filepath.Dir(g.path)).guestHint())
}

// CheckGuest returns an error unless a guest that speaks this program's protocol is
// installed.
func CheckGuest(ctx context.Context) error {
	g, err := readGuest()
	if err != nil {
		return err
	}
	return g.checkProtocol(ctx)
}
