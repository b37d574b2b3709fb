package dispatch

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/dispatch/cluster"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

// Message is what a client of the SSE transport posts to its session. It may reach any instance.
type Message struct {
	Credential, Session string
	Body                []byte
	Tick                uint64
}

// SessionPrefix must begin the id of each SSE session on this instance. It tells the others where to pass its messages.
func (d *Dispatcher) SessionPrefix() string {
	if d.node == nil {
		return ""
	}
	return d.node.ID + "-"
}

// Deliver takes a message to the instance that has its session.
func (d *Dispatcher) Deliver(ctx context.Context, m Message) error {
	instance, _, _ := strings.Cut(m.Session, "-")
	if d.node == nil || instance == d.node.ID {
		return d.config.DeliverMessage(m)
	}
	answer, err := d.node.CallInstance(ctx, instance, cleanjson.Verbatim(request{
		Caller:    hub.Caller{Credential: m.Credential},
		Session:   m.Session,
		Arguments: m.Body,
		Waited:    hub.SinceTick(m.Tick),
		SentAt:    time.Now(),
	}))
	if errors.Is(err, cluster.ErrNotSent) && d.node.Connected() {
		return d.config.DeliverMessage(m) // that instance has gone, so this says that there is no such session
	}
	if err != nil {
		return explainRouting(err)
	}
	_, err = decodeAnswer(answer)
	return err
}
