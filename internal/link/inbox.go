package link

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// inboxSize is how many notifications an Inbox holds. When it is full, the oldest is dropped.
const inboxSize = 256

// Inbox keeps a characteristic's notifications until they are asked for, as whole messages.
type Inbox struct {
	*Subscription
	arrived chan struct{}

	mu        sync.Mutex
	waiting   [][]byte
	assembler program.Assembler
	lost      error
}

// OpenInbox subscribes to c. The inbox fills until it is closed or the link ends.
func (l *Link) OpenInbox(ctx context.Context, c *ble.Characteristic) (i *Inbox, err error) {
	i = &Inbox{arrived: make(chan struct{}, 1)}
	if i.Subscription, err = l.Listen(ctx, c, i); err != nil {
		return nil, err
	}
	return i, nil
}

// Notify implements ble.Listener.
func (i *Inbox) Notify(_ time.Time, value []byte) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.waiting) == inboxSize {
		i.waiting = i.waiting[1:]
	}
	i.waiting = append(i.waiting, slices.Clone(value))
	nudge.Send(i.arrived)
}

// Lost implements ble.Listener.
func (i *Inbox) Lost(err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.lost = err
	nudge.Send(i.arrived)
}

// Next waits for the next whole message.
func (i *Inbox) Next(ctx context.Context, framing program.Framing) ([]byte, error) {
	for ctx.Err() == nil {
		if message, err := i.take(framing); message != nil || err != nil {
			return message, err
		}
		select {
		case <-i.arrived:
		case <-ctx.Done():
		case <-i.link.Done():
			return nil, i.link.Err()
		}
	}
	return nil, ctx.Err()
}

func (i *Inbox) take(framing program.Framing) ([]byte, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for {
		if message := i.assembler.Next(framing); message != nil {
			return message, nil
		}
		if len(i.waiting) == 0 {
			return nil, i.lost
		}
		i.assembler.Add(i.waiting[0])
		i.waiting = i.waiting[1:]
	}
}
