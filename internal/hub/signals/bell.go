package signals

import (
	"sync"
	"time"
)

// Bell wakes the calls that wait for the owner, or for an output to stop. It says only that they should look.
type Bell struct {
	// lookEvery is how often it rings by itself while a call waits, for what other processes have done.
	lookEvery time.Duration

	mu sync.Mutex
	// next and timer are nil unless Next has been called since the last ring.
	next  chan struct{}
	timer *time.Timer
}

// NewBell returns a tenant's bell. sharedWithShell says that the owner's other processes use the tenant too, so that
// the bell must often look in the database for their news. Any other tenant's presses and calls all go to one instance
// while it has a bridge, so its bell looks less often.
func NewBell(sharedWithShell bool) *Bell {
	if sharedWithShell {
		return &Bell{lookEvery: 25 * time.Millisecond}
	}
	return &Bell{lookEvery: time.Second}
}

// Next returns a channel that is closed when the bell next rings. Call it before looking, so as to miss nothing.
func (b *Bell) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
		b.timer = time.AfterFunc(b.lookEvery, b.Ring)
	}
	return b.next
}

// Ring wakes every call that waits.
func (b *Bell) Ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.timer.Stop()
		b.next, b.timer = nil, nil
	}
}
