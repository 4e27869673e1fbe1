package container_test

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
)

// noting returns an attachment whose Detach adds name to detached, and fails with err.
func noting(detached *[]string, name string, err error) container.Attachment {
	return func(container.Ports) (container.Detach, error) {
		return func() error {
			*detached = append(*detached, name)
			return err
		}, nil
	}
}

func TestCloseDetachesEverythingInReverseAndThenCleansUp(t *testing.T) {
	f := newFixture(t)
	stuck := errors.New("stuck")
	var order []string
	f.spec.Attach = []container.Attachment{noting(&order, "first", nil), noting(&order, "second", stuck)}
	c, err := f.host.Start(t.Context(), f.spec)
	must(t, err)
	c.AfterClose(func(closeErr error) error {
		order = append(order, fmt.Sprint("clean up after ", closeErr))
		return nil
	})

	if err := c.Close(); !errors.Is(err, stuck) || !slices.Equal(order, []string{"second", "first", "clean up after stuck"}) {
		t.Errorf("got %v, in the order %q", err, order)
	}
}

func TestAnAttachmentThatFailsLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	refused := errors.New("refused")
	var detached []string
	f.spec.Attach = []container.Attachment{
		noting(&detached, "before", nil),
		func(container.Ports) (container.Detach, error) { return nil, refused },
		noting(&detached, "after", nil),
	}
	if _, err := f.host.Start(t.Context(), f.spec); !errors.Is(err, refused) || !slices.Equal(detached, []string{"before"}) {
		t.Errorf("got %v, and detached %q", err, detached)
	}
}

func TestTheGitGuardLogsRefusalsAndHandsThemOverAtTheEnd(t *testing.T) {
	f := newFixture(t)
	var guardLog strings.Builder
	var refused []lane.Refusal
	f.spec.Attach = []container.Attachment{container.GitGuard(&guardLog, func(all []lane.Refusal) { refused = all })}
	c, err := f.host.Start(t.Context(), f.spec)
	must(t, err)
	_, err = c.RunStep(t.Context(), "agent", []string{"git", "push", "--force"}, 0)
	must(t, err)
	must(t, c.Close())

	if len(refused) != 1 || !slices.Equal(refused[0].Argv, []string{"push", "--force"}) || !strings.Contains(guardLog.String(), "--force") {
		t.Errorf("got %+v, and the log %q", refused, guardLog.String())
	}
}

// greetingPorts answers each connection with the number of its port.
type greetingPorts struct{ container.Ports }

func (greetingPorts) Dial(port uint16) (net.Conn, error) {
	outside, inside := net.Pipe()
	go func() {
		fmt.Fprintln(inside, port)
		inside.Close()
	}()
	return outside, nil
}

func TestEachPublishedPortLeadsFromTheLoopbackToItsOwnPortInside(t *testing.T) {
	t.Parallel()
	var published []lane.Published
	detach, err := container.Publish([]uint16{3000, 3001}, func(now []lane.Published) error {
		published = now
		return nil
	})(greetingPorts{})
	must(t, err)
	if len(published) != 2 {
		t.Fatalf("got %+v", published)
	}

	for _, port := range published {
		hostPort, onLoopback := strings.CutPrefix(port.URL, "http://127.0.0.1:")
		if !onLoopback {
			t.Fatalf("got %+v", port)
		}
		conn, err := net.Dial("tcp", "127.0.0.1:"+hostPort)
		must(t, err)
		greeting, err := bufio.NewReader(conn).ReadString('\n')
		conn.Close()
		if greeting != fmt.Sprintln(port.Port) {
			t.Errorf("%+v answered %q, %v", port, greeting, err)
		}
	}
	if err := detach(); err != nil || published != nil {
		t.Errorf("after detaching, got %+v, %v", published, err)
	}
}
