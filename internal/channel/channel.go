// Package channel lets trusted people control lanes from a chat. It decides who is trusted,
// runs their commands, and sends them notices. A Transport connects it to one chat service.
// Fill in a Channel, and call its Run.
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
	// maxAge keeps a command from running long after it was sent, as when the host has slept.
	maxAge = 10 * time.Minute
	// maxStrangersLogged is how many senders that are not on the whitelist get a warning.
	maxStrangersLogged = 20
	// maxBackground is how many slow commands may run at once.
	maxBackground = 8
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
	work sync.WaitGroup
	// background holds a token for each slow command that is running.
	background chan struct{}
	// strangers is shared by all untrusted senders, so that they cannot delay a trusted sender's replies.
	strangers   *outbox
	warningRate *rate.Limiter
	// toolsAtStart names the tools that the chat may call. One that is created later needs a restart.
	toolsAtStart []string

	// Only receive uses these two sets of senders, so they need no lock.
	loggedStrangers, toldOfIgnored map[string]bool

	mu       sync.Mutex
	outboxes map[string]*outbox   // by recipient
	warnedAt map[string]time.Time // by the text of the warning
}

// Run serves the channel until ctx ends or the service refuses it for good. Nothing that
// goes wrong here is a reason to stop lanes, so it only warns.
func (c *Channel) Run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	s := &session{
		Channel:         c,
		background:      make(chan struct{}, maxBackground),
		warningRate:     rate.NewLimiter(rate.Every(10*time.Minute), 10),
		toolsAtStart:    toolNames(c.Runner),
		loggedStrangers: map[string]bool{},
		toldOfIgnored:   map[string]bool{},
		outboxes:        map[string]*outbox{},
		warnedAt:        map[string]time.Time{},
	}
	// Errors in replying to strangers are dropped, because they would use up warningRate.
	s.strangers = s.startOutbox(ctx, func(error) {})
	s.work.Go(func() { s.announceLanes(ctx) })
	s.work.Go(func() { s.announceHostsAndCalls(ctx) })
	err := c.Transport.Listen(ctx, func(in Incoming) { s.receive(ctx, in) }, s.warn)
	if err != nil {
		c.Warn("", c.Name+" is off until laneward serve is restarted: "+withHint(err))
	}
	stop()
	s.work.Wait()
}

// settings reads the settings on every call, so that a sender who is removed from the
// whitelist loses trust at once. Settings that do not load trust nobody.
func (s *session) settings() config.Channel {
	settings, err := s.Runner.Settings("").Load()
	if err != nil {
		s.warn(fmt.Errorf("nobody is trusted for now: %w", err))
	}
	return settings.Channels[s.Name]
}

// receive runs a message as a command, if its sender is trusted and it is recent.
func (s *session) receive(ctx context.Context, in Incoming) {
	late := in.Backlog || time.Since(in.Sent) > maxAge
	trust := trustOf(in.Sender, s.settings())
	switch {
	case trust != trusted:
		s.logStranger(in.Sender)
		if trust == untrusted && !late {
			m := Message{}.say("You are not on this bot's whitelist, so it takes no commands from you. Your id is:").literal("%s", in.Sender)
			s.strangers.reply(envelope{to: in.Sender, trust: untrusted, Message: m})
		}
	case !late:
		delete(s.toldOfIgnored, in.Sender)
		s.runCommand(ctx, in)
	case !s.toldOfIgnored[in.Sender]:
		s.toldOfIgnored[in.Sender] = true
		s.reply(ctx, in.Sender, Message{}.say("Laneward was not listening when you wrote, and has ignored it. Send again what you still want."))
	}
}

// logStranger warns once of a sender who is not on the whitelist. That is how a person finds their own id.
func (s *session) logStranger(sender string) {
	if s.loggedStrangers[sender] || len(s.loggedStrangers) >= maxStrangersLogged {
		return
	}
	s.loggedStrangers[sender] = true
	s.Warn("", fmt.Sprintf("%s wrote, and is not in channels.%s.whitelist", sender, s.Name))
}

func (s *session) reply(ctx context.Context, to string, m Message) {
	s.outbox(ctx, to).reply(envelope{to: to, trust: trusted, Message: m})
}

// announce sends m to every trusted sender.
func (s *session) announce(ctx context.Context, m Message) {
	for _, to := range s.settings().Whitelist {
		s.outbox(ctx, to).notice(envelope{to: to, trust: trusted, Message: m})
	}
}

// outbox returns the outbox of a trusted sender, and starts it on first use.
func (s *session) outbox(ctx context.Context, to string) *outbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outboxes[to] == nil {
		s.outboxes[to] = s.startOutbox(ctx, s.warn)
	}
	return s.outboxes[to]
}

// startOutbox starts an outbox that drops a message if its recipient's trust level has changed since it was queued.
func (s *session) startOutbox(ctx context.Context, warn func(error)) *outbox {
	mayDeliver := func(e envelope) bool { return trustOf(e.to, s.settings()) == e.trust }
	o := newOutbox(s.Transport, mayDeliver, warn)
	s.work.Go(func() { o.run(ctx) })
	return o
}

// warn passes err to Warn. It repeats the same text at most once an hour, so that something
// that fails every few seconds does not fill the log.
func (s *session) warn(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := withHint(err)
	if time.Since(s.warnedAt[text]) > time.Hour && s.warningRate.Allow() {
		s.warnedAt[text] = time.Now()
		s.Warn("", s.Name+": "+text)
	}
}

// withHint returns the text of err, followed by its hint if it has one.
func withHint(err error) string {
	if hint := fault.HintOf(err); hint != "" {
		return err.Error() + " (" + hint + ")"
	}
	return err.Error()
}
