package channel

import (
	"context"
	"errors"
	"time"
)

// Transport is one chat service. Its errors never hold its token.
type Transport interface {
	// Listen calls receive, one call at a time, for each message that a person has written to
	// the bot in private. It passes temporary errors to warn, and keeps trying. It returns when
	// ctx ends, or with an error that trying again cannot fix.
	Listen(ctx context.Context, receive func(Incoming), warn func(error)) error
	// Send delivers a message that is within Limit. It is called again after an
	// error, unless that wraps ErrUndeliverable.
	Send(ctx context.Context, to string, m Message) error
	// Limit is the greatest Length of a message.
	Limit() int
}

// Incoming is a message to the bot.
type Incoming struct {
	// Sender is the id that the service vouches for. Replies go to it.
	Sender, Text string
	Sent         time.Time
	// Backlog says that the message was there before Listen began.
	Backlog bool
}

// ErrUndeliverable is wrapped by the error for a message that the service will never take.
var ErrUndeliverable = errors.New("a message was refused")

// SlowDown is the error of a service that asks for a pause of that length.
type SlowDown time.Duration

func (s SlowDown) Error() string { return "asked to wait " + time.Duration(s).String() }
