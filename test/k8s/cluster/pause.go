//go:build ignore

// Pause holds a pod's namespaces open. scripts/test-cluster makes the sandbox
// image of it, since the cluster reaches no public registry.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	signal.Ignore(syscall.SIGCHLD) // so that the kernel reaps orphans
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}
