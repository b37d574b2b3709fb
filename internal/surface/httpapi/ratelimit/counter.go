package ratelimit

import "sync"

// counter counts how many things each key has in progress. Its zero value is ready to use.
type counter struct {
	mu     sync.Mutex
	counts map[string]int
}

// tryAdd counts one more for key, unless key has already reached the limit.
func (c *counter) tryAdd(key string, limit int) (added bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts[key] >= limit {
		return false
	}
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[key]++
	return true
}

func (c *counter) remove(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[key]--
	if c.counts[key] == 0 {
		delete(c.counts, key)
	}
}
