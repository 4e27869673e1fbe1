package submodule

import (
	"fmt"
	"path"

	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// Missing is a submodule that stays empty in a lane.
type Missing struct {
	Path string
	// Why completes a sentence that starts with the path.
	Why string
	// Fix is the command, for the top of the checkout, that brings it. It is empty if none does.
	Fix string
}

// String is one sentence that is safe to print, with the command.
func (m Missing) String() string {
	sentence := fmt.Sprintf("the submodule %s %s, so it is empty in a lane", quote.Name(m.Path), m.Why)
	if m.Fix == "" {
		return sentence
	}
	return sentence + "; run: " + m.Fix
}

func notInitialised(parent Found, relative string, declared declaration) *Missing {
	missing := &Missing{Path: path.Join(parent.Path, relative), Why: "is not initialised"}
	if declared.name == "" {
		missing.Why = "has no clone in your checkout and no usable entry in .gitmodules"
		return missing
	}
	command := "git submodule update --init --recursive"
	switch {
	case parent.Path == "":
	case parent.Clone.Root == "":
		missing.Fix = command // the parent is not checked out either
		return missing
	default:
		command = "git -C " + plain.ShellWord(parent.Path) + " submodule update --init --recursive"
	}
	if declared.skipsUpdate {
		command += " --checkout"
	}
	missing.Fix = command + " -- " + plain.ShellWord(relative)
	return missing
}

func lacksCommit(pin Pin, clone Clone) *Missing {
	why := fmt.Sprintf("is pinned to %.12s, which your clone of it lacks", pin.Commit)
	return &Missing{Path: pin.Path, Why: why, Fix: gitIn(pin, clone) + " fetch origin " + pin.Commit}
}

func lacksFiles(pin Pin, clone Clone) *Missing {
	why := fmt.Sprintf("is pinned to %.12s, whose files your partial clone of it lacks", pin.Commit)
	return &Missing{Path: pin.Path, Why: why, Fix: gitIn(pin, clone) + " archive " + pin.Commit + " >/dev/null"}
}

// gitIn begins a command that the person can type to run git in a clone.
func gitIn(pin Pin, clone Clone) string {
	if clone.Root == "" {
		return "git --work-tree=. --git-dir=" + plain.ShellWord(clone.GitDir)
	}
	return "git -C " + plain.ShellWord(pin.Path)
}
