package channel

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/laneward/laneward/internal/util/plain"
)

const (
	// maxQueued is how many replies may wait, and how many notices. Beyond that the oldest is dropped.
	maxQueued = 30
	// After noticeBurst messages of notices, an outbox sends one such message in each noticePace.
	// It joins the notices that wait into that message.
	noticeBurst = 10
	noticePace  = 15 * time.Second
	// Chat services take about one message a second for each recipient.
	sendBurst  = 3
	sendPace   = time.Second
	maxBackoff = time.Minute
)

// An envelope is a message with its recipient, and their trust level when it was queued.
type envelope struct {
	to    string
	trust trustLevel
	Message
}

// An outbox sends messages one at a time, replies before notices. It stays small
// however many come and however long the service is down.
type outbox struct {
	transport Transport
	// mayDeliver is asked before each try to send.
	mayDeliver           func(envelope) bool
	warn                 func(error)
	sendRate, noticeRate *rate.Limiter
	wake                 chan struct{}

	mu               sync.Mutex
	replies, notices []envelope
	droppedNotices   int
}

func newOutbox(t Transport, mayDeliver func(envelope) bool, warn func(error)) *outbox {
	return &outbox{
		transport: t, mayDeliver: mayDeliver, warn: warn, wake: make(chan struct{}, 1),
		sendRate:   rate.NewLimiter(rate.Every(sendPace), sendBurst),
		noticeRate: rate.NewLimiter(rate.Every(noticePace), noticeBurst),
	}
}

func (o *outbox) reply(e envelope)  { o.add(&o.replies, e) }
func (o *outbox) notice(e envelope) { o.add(&o.notices, e) }

func (o *outbox) add(queue *[]envelope, e envelope) {
	o.mu.Lock()
	defer o.mu.Unlock()
	*queue = append(*queue, e)
	if len(*queue) > maxQueued {
		*queue = (*queue)[1:]
		if queue == &o.notices {
			o.droppedNotices++
		}
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// run sends what is queued until ctx ends.
func (o *outbox) run(ctx context.Context) {
	for ctx.Err() == nil {
		e, retry := o.next()
		if e.Message == nil {
			select {
			case <-ctx.Done():
			case <-o.wake:
			case <-retry:
			}
			continue
		}
		for _, part := range e.split(o.transport.Limit()) {
			o.deliver(ctx, envelope{to: e.to, trust: e.trust, Message: part})
		}
	}
}

// next takes the next message from the queues, or returns an empty envelope. If notices
// have to wait for noticeRate, retry fires when it is worth asking again.
func (o *outbox) next() (e envelope, retry <-chan time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case len(o.replies) > 0:
		e = o.replies[0]
		o.replies = o.replies[1:]
		return e, nil
	case len(o.notices) == 0:
		return envelope{}, nil
	case !o.noticeRate.Allow():
		return envelope{}, time.After(time.Second)
	}
	return o.takeNotices(), nil
}

// takeNotices takes the first notice, and joins to it as many of the next as fit in one
// message. The caller holds o.mu.
func (o *outbox) takeNotices() envelope {
	e := o.notices[0]
	o.notices = o.notices[1:]
	if o.droppedNotices > 0 {
		leftOut := Message{}.say("%s left out; /lanes shows what waits.", plain.Count(o.droppedNotices, "earlier notice"))
		e.Message = joinMessages(leftOut, e.Message)
		o.droppedNotices = 0
	}
	for len(o.notices) > 0 {
		joined := joinMessages(e.Message, o.notices[0].Message)
		if len(joined.split(o.transport.Limit())) > 1 {
			break
		}
		e.Message = joined
		o.notices = o.notices[1:]
	}
	return e
}

// joinMessages puts an empty line between a and b. It copies them, because the outboxes of
// all recipients share a notice.
func joinMessages(a, b Message) Message { return slices.Concat(a, Message{}.say(""), b) }

// deliver sends e. It tries again after an error, unless the service will never take the message.
func (o *outbox) deliver(ctx context.Context, e envelope) {
	for backoff := time.Second; ; backoff = min(2*backoff, maxBackoff) {
		if err := o.sendRate.Wait(ctx); err != nil {
			return
		}
		if !o.mayDeliver(e) {
			return
		}
		err := o.transport.Send(ctx, e.to, e.Message)
		if err == nil || ctx.Err() != nil {
			return
		}
		pause := backoff
		if asked, ok := errors.AsType[SlowDown](err); ok {
			pause = time.Duration(asked)
		} else {
			o.warn(err)
		}
		if errors.Is(err, ErrUndeliverable) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
