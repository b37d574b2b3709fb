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

	mu     sync.Mutex
	unread program.Unread
	lost   error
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
	if len(i.unread.Notifications) == inboxSize {
		i.unread.Notifications = i.unread.Notifications[1:]
	}
	i.unread.Notifications = append(i.unread.Notifications, slices.Clone(value))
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
	if message := i.unread.Next(framing); message != nil {
		return message, nil
	}
	return nil, i.lost
}
