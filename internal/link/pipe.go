package link

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Pipe carries messages both ways on one characteristic, in as many writes and notifications as they need. Several
// may be on their way at once. It is not safe for concurrent use.
type Pipe struct {
	// WriteLimit is the most bytes that one write carries.
	WriteLimit int

	link    *Link
	permit  Permit
	char    *ble.Characteristic
	kind    ble.WriteKind
	inbox   *Inbox
	framing program.Framing
	hasSent bool
}

// OpenPipe subscribes to c. permit is checked before each write. The caller must Close the pipe.
func (l *Link) OpenPipe(
	ctx context.Context, c *ble.Characteristic, framing program.Framing, permit Permit,
) (*Pipe, error) {
	mtu, err := l.MTU(ctx)
	if err != nil {
		return nil, err
	}
	inbox, err := l.OpenInbox(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Pipe{
		WriteLimit: ble.WriteLimit(ble.WithoutResponse, mtu),
		link:       l, permit: permit, char: c, inbox: inbox, framing: framing,
		kind: ble.WriteKind(!c.Takes(ble.WithoutResponse)),
	}, nil
}

// Send writes the pieces of one message. They go as frames, which a bridge takes together, so that the network costs
// one round trip for them all. The first message goes as raw writes instead, since that is what they all are, and a
// gateway whose settings allow none must get to refuse it.
func (p *Pipe) Send(ctx context.Context, pieces [][]byte) error {
	if p.hasSent {
		to := program.Endpoint{Service: p.char.Service, Characteristic: p.char.UUID}
		asFrame := func(piece []byte) program.Frame { return program.Frame{Endpoint: to, Value: piece} }
		return p.link.Send(ctx, lists.Map(pieces, asFrame), 0, p.permit)
	}
	for _, piece := range pieces {
		if err := p.link.Write(ctx, Write{To: p.char, Value: piece, Kind: p.kind, Permit: p.permit}); err != nil {
			return err
		}
	}
	p.hasSent = true
	return nil
}

// Next waits for the next whole message from the device.
func (p *Pipe) Next(ctx context.Context) ([]byte, error) { return p.inbox.Next(ctx, p.framing) }

// Close unsubscribes. It waits only briefly, since that goes ahead whether or not anyone waits.
func (p *Pipe) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = p.inbox.Close(ctx) // at worst its values go unheard
}
