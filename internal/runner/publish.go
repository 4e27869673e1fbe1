package runner

import (
	"context"
	"errors"
	"net"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/loopback"
	"github.com/laneward/laneward/internal/util/relay"
)

// whilePublished runs work with a host loopback port for each port that the
// lane publishes. The kernel picks them: on the port that the person's own dev
// server uses, the lane's pages would get that origin's stored data.
func (s *session) whilePublished(b *box, work func(*box) error) (err error) {
	if len(s.lane.Spec.Publish) == 0 {
		return work(b)
	}
	defer func() {
		s.lane.Published = nil
		err = errors.Join(err, s.save())
	}()
	for _, port := range s.lane.Spec.Publish {
		l, err := loopback.Listen(0)
		if err != nil {
			return err
		}
		defer relay.Serve(l, func(context.Context) (net.Conn, error) { return b.Dial(port) })()
		published := lane.Published{Port: port, URL: "http://" + l.Addr().String()}
		s.lane.Published = append(s.lane.Published, published)
		s.step("port %d is at %s", port, published.URL)
	}
	if err := s.save(); err != nil {
		return err
	}
	return work(b)
}
