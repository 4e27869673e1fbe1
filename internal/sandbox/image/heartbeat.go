package image

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/util/stall"
)

// heartbeatInterval is how often a step that prints little says that it goes on.
const heartbeatInterval = 10 * time.Second

// heartbeat says now and then that a step is still going on, until stop is called.
func (b *Builder) heartbeat(ctx context.Context, doing string) (stop func()) {
	began := time.Now()
	return stall.Watch(ctx, func(ctx context.Context) {
		for stall.Sleep(ctx, heartbeatInterval, nil) {
			b.Step("still %s (%s)", doing, time.Since(began).Round(time.Second))
		}
	})
}
