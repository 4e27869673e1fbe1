package netgate

import (
	"context"
	"net/netip"
	"sync"
	"time"
)

const (
	answerLifetime = 10 * time.Second
	maxAnswers     = 256
)

// An answerCache remembers for a moment what names resolve to. Some package managers open a connection
// for each download, and a DNS server drops queries that come that fast. Each loss costs five seconds.
type answerCache struct {
	lookUp func(ctx context.Context, host string) ([]netip.Addr, error)
	now    func() time.Time

	mu      sync.Mutex
	answers map[string]cachedAnswer
}

type cachedAnswer struct {
	addrs []netip.Addr
	asked time.Time
}

// resolve serves as Options.Resolve. It remembers no failure. Do not change the slice that it returns.
func (c *answerCache) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	now := c.now()
	c.mu.Lock()
	last, isKnown := c.answers[host]
	c.mu.Unlock()
	if isKnown && now.Sub(last.asked) < answerLifetime {
		return last.addrs, nil
	}
	addrs, err := c.lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil || len(c.answers) >= maxAnswers {
		c.answers = map[string]cachedAnswer{}
	}
	c.answers[host] = cachedAnswer{addrs, now}
	return addrs, nil
}
