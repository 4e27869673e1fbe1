package server

import (
	"net"
	"syscall"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// Kind is all that differs between one sort of server and another.
type Kind interface {
	// Program says what to run in an image.
	Program(*engine.Image) Program
}

// Program is what a server's container runs. The server listens on its port of the container's loopback.
type Program struct {
	Argv []string
	// Env is added to the image's variables.
	Env []string
	// Files are put in layout.ServiceEtc, by name.
	Files      map[string]string
	StopSignal syscall.Signal

	// OwnEntrypoint says that Argv is the image's own. It starts as the image's user,
	// or as the container's root, on a writable image, and its data ends with its
	// container. Any other program runs as the engine's account on a read-only
	// image, and keeps its data in layout.ServiceData.
	OwnEntrypoint bool

	// Prepare, if set, runs once for each image. Every new server starts on a copy of what
	// it leaves in layout.ServiceData, so it must depend on nothing of a lane's.
	Prepare []string
	// Claim, if set, gives such a copy the lane's login, once the server is ready.
	Claim func(net.Conn) error
	// Login identifies what Claim sets up. Data that was claimed for another login is refused.
	Login string
	// Ready, if set, reports whether the server at the other end accepts clients.
	// The lane controls what its server answers.
	Ready func(net.Conn) bool

	// Needs says what the image must hold, as the hint for a start that failed.
	Needs string
}
