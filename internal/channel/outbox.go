package channel

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/laneward/laneward/internal/util/plain"
)

const (
	// maxQueued replies wait, and as many notices; then the oldest make room.
	maxQueued = 30
	// After noticeBurst messages of notices, the rest are gathered into one for each noticePace.
	noticeBurst = 10
	noticePace  = 15 * time.Second
	// Chat services take about one message a second for each recipient.
	sendBurst  = 3
	sendPace   = time.Second
	maxBackoff = time.Minute
)

// An envelope is a message for a sender who had that standing when it was written.
type envelope struct {
	to       string
	standing standing
	Message
}

// An outbox sends messages in turn, replies before notices. It stays small
// however many come and however long the service is down.
type outbox struct {
	transport Transport
	// due says whether a message may still go to its recipient.
	due     func(envelope) bool
	trouble func(error)

	pace, budget *rate.Limiter
	wake         chan struct{}

	mu               sync.Mutex
	replies, notices []envelope
	missed           int // notices
}

func newOutbox(t Transport, due func(envelope) bool, trouble func(error)) *outbox {
	return &outbox{
		transport: t, due: due, trouble: trouble, wake: make(chan struct{}, 1),
		pace: rate.NewLimiter(rate.Every(sendPace), sendBurst), budget: rate.NewLimiter(rate.Every(noticePace), noticeBurst),
	}
}

func (o *outbox) reply(e envelope)  { o.add(&o.replies, e) }
func (o *outbox) notice(e envelope) { o.add(&o.notices, e) }

func (o *outbox) add(queue *[]envelope, e envelope) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if *queue = append(*queue, e); len(*queue) > maxQueued {
		if *queue = (*queue)[1:]; queue == &o.notices {
			o.missed++
		}
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) run(ctx context.Context) {
	for ctx.Err() == nil {
		e, again := o.next()
		if e.Message == nil {
			select {
			case <-ctx.Done():
			case <-o.wake:
			case <-again:
			}
		}
		for _, part := range e.split(o.transport.Limit()) {
			o.deliver(ctx, envelope{e.to, e.standing, part})
		}
	}
}

// next returns what to send, or else when to look again.
func (o *outbox) next() (e envelope, again <-chan time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case len(o.replies) > 0:
		e, o.replies = o.replies[0], o.replies[1:]
		return e, nil
	case len(o.notices) == 0:
		return e, nil
	case !o.budget.Allow():
		return e, time.After(time.Second)
	}
	e.to, e.standing = o.notices[0].to, o.notices[0].standing
	if o.missed > 0 {
		e.Message, o.missed = e.say("%s left out; /lanes shows what waits.", plain.Count(o.missed, "earlier notice")), 0
	}
	for first := true; len(o.notices) > 0; first = false {
		joined := e.Message
		if joined != nil {
			joined = joined.say("")
		}
		if joined = append(joined, o.notices[0].Message...); !first && len(joined.split(o.transport.Limit())) > 1 {
			break
		}
		e.Message, o.notices = joined, o.notices[1:]
	}
	return e, nil
}

func (o *outbox) deliver(ctx context.Context, e envelope) {
	for backoff := time.Second; o.pace.Wait(ctx) == nil && o.due(e); backoff = min(2*backoff, maxBackoff) {
		err := o.transport.Send(ctx, e.to, e.Message)
		if err == nil || ctx.Err() != nil {
			return
		}
		pause := backoff
		if asked, ok := errors.AsType[SlowDown](err); ok {
			pause = time.Duration(asked)
		} else if o.trouble(err); errors.Is(err, ErrUndeliverable) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
