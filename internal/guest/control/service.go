package control

import "syscall"

// GoAhead tells a service's guest that the host has verified its container.
//
// It is a signal and not a file. A signal reaches one process once, so a lane
// that controls the service cannot leave one behind for the next start.
const GoAhead = syscall.SIGUSR1

// Service says what the guest runs in a service's container. The host writes it to layout.ServiceCommand.
type Service struct {
	Argv []string `json:"argv"`
	// Env is added to the image's variables.
	Env []string `json:"env,omitempty"`
	Dir string   `json:"dir,omitempty"`
	// User is USER[:GROUP] as an image gives it, or "" for the guest's own.
	User string `json:"user,omitempty"`
	// StopSignal is what the server gets when its container is stopped.
	StopSignal syscall.Signal `json:"stop_signal"`
}
