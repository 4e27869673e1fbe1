package cli

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/pod"
	"github.com/laneward/laneward/internal/util/poll"
)

// podCommands are what a remote lane's Job runs, and what home runs in it to reach that.
func (in *invocation) podCommands() *cli.Command {
	return &cli.Command{Name: "pod", Hidden: true, Subcommands: []*cli.Command{
		{Name: "serve", Action: servePod},
		{Name: "connect", Action: connectToPod},
	}}
}

func podDir() string    { return filepath.Join(os.Getenv("HOME"), "pod") }
func podSocket() string { return filepath.Join(podDir(), "socket") }

func servePod(c *cli.Context) error {
	if err := pod.CheckUserNamespace("/proc/self/uid_map"); err != nil {
		return err
	}
	if err := os.MkdirAll(podDir(), 0o700); err != nil {
		return err
	}
	// The gate and Podman trust what they would at home, such as a company's own authority.
	if err := os.Setenv("SSL_CERT_FILE", pod.RootsFile(podDir())); err != nil {
		return err
	}
	listener, err := net.Listen("unix", podSocket())
	if err != nil {
		return err
	}
	server := &pod.Server{Dir: podDir(), Version: buildVersion(), Runtime: container.PodmanFrom}
	return server.Serve(c.Context, listener)
}

// connectToPod joins stdin and stdout to the pod's socket, until either side closes.
func connectToPod(c *cli.Context) error {
	conn, err := net.Dial("unix", podSocket())
	// The cluster says that the pod runs a moment before it listens.
	for deadline := time.Now().Add(10 * time.Second); err != nil && time.Now().Before(deadline); {
		if err := poll.Pause(c.Context, poll.Interval); err != nil {
			return err
		}
		conn, err = net.Dial("unix", podSocket())
	}
	if err != nil {
		return err
	}
	defer conn.Close()
	ended := make(chan error, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go relay(conn, os.Stdin)
	go relay(os.Stdout, conn)
	return <-ended
}
