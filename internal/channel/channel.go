// Package channel lets trusted people steer lanes from a chat: who is trusted,
// what they may say, and what they are told. A Transport knows the chat service.
package channel

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// maxAge keeps a command from running long after it was meant, as when the host has slept.
	maxAge = 10 * time.Minute
	// maxNamed bounds the unlisted senders that the log names.
	maxNamed = 20
	// maxSlow bounds the commands that run beside the others.
	maxSlow = 8
)

// Channel joins a chat service to one person's lanes.
type Channel struct {
	// Name is the channel's key in the settings.
	Name      string
	Transport Transport
	Runner    *runner.Runner
	Warn      func(laneID, message string)
}

// A session is a Channel that is running.
type session struct {
	*Channel
	work      sync.WaitGroup
	slow      chan struct{}
	strangers *outbox // one for all, so that they cannot hold up a trusted sender's
	warnings  *rate.Limiter
	offered   []string // the tools that there were at the start

	// Only receive uses these.
	named, toldLate map[string]bool

	mu       sync.Mutex
	outboxes map[string]*outbox
	warned   map[string]time.Time
}

// Run serves the channel until ctx ends or the service turns it away for good.
// Nothing that goes wrong here is a reason to stop lanes, so it only warns.
func (c *Channel) Run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	s := &session{
		Channel: c, slow: make(chan struct{}, maxSlow), warnings: rate.NewLimiter(rate.Every(10*time.Minute), 10),
		named: map[string]bool{}, toldLate: map[string]bool{}, warned: map[string]time.Time{},
		outboxes: map[string]*outbox{}, offered: toolNames(c.Runner),
	}
	s.strangers = s.startOutbox(ctx, func(error) {}) // or they could crowd real warnings out
	s.watch(ctx)
	if err := c.Transport.Listen(ctx, func(in Incoming) { s.receive(ctx, in) }, s.trouble); err != nil {
		c.Warn("", c.Name+" is off until laneward serve is restarted: "+explain(err))
	}
	stop()
	s.work.Wait()
}

// settings are read afresh, so that a sender who is struck off loses trust at
// once. Settings that do not load trust nobody.
func (s *session) settings() config.Channel {
	settings, err := s.Runner.Settings("").Load()
	if err != nil {
		s.trouble(fmt.Errorf("nobody is trusted for now: %w", err))
	}
	return settings.Channels[s.Name]
}

func (s *session) receive(ctx context.Context, in Incoming) {
	late := in.Backlog || time.Since(in.Sent) > maxAge
	switch standing := standingOf(in.Sender, s.settings()); {
	case standing != trusted:
		if !s.named[in.Sender] && len(s.named) < maxNamed {
			s.named[in.Sender] = true
			s.Warn("", fmt.Sprintf("%s wrote, and is not in channels.%s.whitelist", in.Sender, s.Name))
		}
		if standing == untrusted && !late {
			s.strangers.reply(envelope{in.Sender, untrusted, Message{}.
				say("You are not on this bot's whitelist, so it takes no commands from you. Your id is:").literal("%s", in.Sender)})
		}
	case !late:
		delete(s.toldLate, in.Sender)
		s.obey(ctx, in)
	case !s.toldLate[in.Sender]:
		s.toldLate[in.Sender] = true
		s.reply(ctx, in.Sender, Message{}.say("Laneward was not listening when you wrote, and has ignored it. Send again what you still want."))
	}
}

func (s *session) reply(ctx context.Context, to string, m Message) {
	s.outbox(ctx, to).reply(envelope{to, trusted, m})
}

// announce tells every trusted sender.
func (s *session) announce(ctx context.Context, m Message) {
	for _, to := range s.settings().Whitelist {
		s.outbox(ctx, to).notice(envelope{to, trusted, m})
	}
}

func (s *session) outbox(ctx context.Context, to string) *outbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outboxes[to] == nil {
		s.outboxes[to] = s.startOutbox(ctx, s.trouble)
	}
	return s.outboxes[to]
}

func (s *session) startOutbox(ctx context.Context, trouble func(error)) *outbox {
	o := newOutbox(s.Transport, func(e envelope) bool { return standingOf(e.to, s.settings()) == e.standing }, trouble)
	s.work.Go(func() { o.run(ctx) })
	return o
}

// trouble warns, but does not fill the log with what fails every few seconds.
func (s *session) trouble(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text := explain(err); time.Since(s.warned[text]) > time.Hour && s.warnings.Allow() {
		s.warned[text] = time.Now()
		s.Warn("", s.Name+": "+text)
	}
}

func explain(err error) string {
	if hint := fault.HintOf(err); hint != "" {
		return err.Error() + " (" + hint + ")"
	}
	return err.Error()
}
