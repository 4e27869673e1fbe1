package worktree

import (
	"hash/maphash"
	"io"
	"os"
	"sync"
	"time"
)

// One run needs its baseline a dozen times, and a large one is slow to decode. So the process
// keeps each for a while. That is short, since a lane needs none while its agent works.
const baselineLifetime = 10 * time.Second

// decodedBaselines has the baselines that were used lately, by a hash of their record. So it
// cannot be out of date, whoever has written the record since.
var decodedBaselines = baselineCache{seed: maphash.MakeSeed(), entries: map[uint64]cachedBaseline{}}

type baselineCache struct {
	seed    maphash.Seed
	mu      sync.Mutex
	entries map[uint64]cachedBaseline
}

type cachedBaseline struct {
	base   *baseline
	expiry *time.Timer
}

// ForgetBaselines frees the memory of the baselines that were used lately. Call it before a long wait.
func ForgetBaselines() {
	decodedBaselines.mu.Lock()
	defer decodedBaselines.mu.Unlock()
	for _, entry := range decodedBaselines.entries {
		entry.expiry.Stop()
	}
	clear(decodedBaselines.entries)
}

// get returns the baseline that a file holds, or nil if it has to be decoded.
func (c *baselineCache) get(file string) *baseline {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	var hash maphash.Hash
	hash.SetSeed(c.seed)
	if _, err := io.Copy(&hash, f); err != nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[hash.Sum64()]
	if ok {
		entry.expiry.Reset(baselineLifetime)
	}
	return entry.base
}

// put keeps base, whose encoding is record. Nothing may change base afterwards.
func (c *baselineCache) put(record []byte, base *baseline) {
	key := maphash.Bytes(c.seed, record)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.entries[key]; ok {
		return
	}
	c.entries[key] = cachedBaseline{base, time.AfterFunc(baselineLifetime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.entries, key)
	})}
}
