// Package lifetime lets the owner of some work end it, and wait until it has finished.
package lifetime

import (
	"context"
	"sync"
	"time"
)

// Group is the work of one owner: calls in progress, and goroutines.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc
	// mu keeps Enter from adding work after End.
	mu   sync.Mutex
	work sync.WaitGroup
}

// New returns a group that lasts until End.
func New() *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel}
}

// Context is cancelled by End.
func (g *Group) Context() context.Context { return g.ctx }

// Ended reports whether End has been called.
func (g *Group) Ended() bool { return g.ctx.Err() != nil }

// Enter counts a piece of work, until Leave. It returns false, and counts nothing, if the group has ended.
func (g *Group) Enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.Ended() {
		return false
	}
	g.work.Add(1)
	return true
}

// Leave ends a piece of work that Enter counted.
func (g *Group) Leave() { g.work.Done() }

// Go runs work in a goroutine that Wait waits for. It runs even if the group has ended, so call it only from work that
// is already counted, or before End.
func (g *Group) Go(work func()) { g.work.Go(work) }

// Pause waits for a while. It returns false as soon as the group ends.
func (g *Group) Pause(length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-g.ctx.Done():
		return false
	}
}

// End cancels the context, and lets no new work enter.
func (g *Group) End() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cancel()
}

// Wait returns once all the work has finished.
func (g *Group) Wait() { g.work.Wait() }
