package auth

import (
	"maps"
	"sync"

	"golang.org/x/time/rate"
)

// Limiter is a token bucket for each key. It remembers only the keys that have been used recently.
type Limiter struct {
	perSecond rate.Limit
	burst     int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	// sweepAt is the number of keys at which those with a full bucket are forgotten.
	sweepAt int
}

// NewLimiter allows each key a burst, and after that perSecond.
func NewLimiter(perSecond float64, burst int) *Limiter {
	return &Limiter{perSecond: rate.Limit(perSecond), burst: burst, buckets: map[string]*rate.Limiter{}}
}

// Allow counts one use, and reports whether it is within the limit.
func (l *Limiter) Allow(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[key] == nil {
		if len(l.buckets) >= l.sweepAt {
			maps.DeleteFunc(l.buckets, func(_ string, bucket *rate.Limiter) bool {
				return bucket.Tokens() >= float64(l.burst)
			})
			l.sweepAt = 2*len(l.buckets) + 64
		}
		l.buckets[key] = rate.NewLimiter(l.perSecond, l.burst)
	}
	return l.buckets[key].Allow()
}
