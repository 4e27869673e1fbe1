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
	return stall.Every(ctx, heartbeatInterval, func(elapsed time.Duration) {
		b.Step("still %s (%s)", doing, elapsed)
	})
}
