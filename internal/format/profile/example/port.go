package example

import (
	"bytes"
	"cmp"
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// NoticeSpec is a notification of a test's device, as the profile gives it.
type NoticeSpec struct {
	Value *frame.Template   `yaml:"value,required" jsonschema:"Its hex or text."`
	From  scalar.Identifier `yaml:"from" jsonschema:"The endpoint; replies by default."`
	After *frame.Template   `yaml:"after" jsonschema:"It answers each write that begins with this. Otherwise it follows each subscription."`

	value, after []byte
}

// Validate implements yamlfile.Validator.
func (n *NoticeSpec) Validate() (err error) {
	n.value, err = n.Value.Bytes(nil)
	if err == nil && n.After != nil {
		n.after, err = n.After.Bytes(nil)
	}
	return err
}

func (n *NoticeSpec) source() scalar.Identifier { return cmp.Or(n.From, endpoint.Replies) }

func (n *NoticeSpec) at(endpoints map[scalar.Identifier]program.Endpoint) Notice {
	notice := Notice{From: endpoints[n.source()], Value: n.value, After: n.after}
	if n.After != nil {
		notice.WrittenTo = endpoints[n.After.Target()]
	}
	return notice
}

// Notice is a notification of a device.
type Notice struct {
	From  program.Endpoint
	Value []byte
	// It answers each write to WrittenTo that begins with After. If After is nil, it follows each subscription.
	WrittenTo program.Endpoint
	After     []byte
}

// Port returns a new link to the device, for a script. No time passes on it, and its random bytes are all 0.
func (e Device) Port() script.Port { return &port{e, map[program.Endpoint]*inbox{}} }

type port struct {
	Device
	inboxes map[program.Endpoint]*inbox
}

func (p *port) Send(_ context.Context, f program.Frame, _ time.Duration) error {
	for _, n := range p.Notices {
		to := p.inboxes[n.From]
		if to != nil && n.After != nil && n.WrittenTo == f.Endpoint && bytes.HasPrefix(f.Bytes(0), n.After) {
			to.unread.Notifications = append(to.unread.Notifications, n.Value)
		}
	}
	return nil
}

func (p *port) Subscribe(_ context.Context, c *ble.Characteristic) (script.Inbox, error) {
	at, opened := program.Endpoint{Service: c.Service, Characteristic: c.UUID}, &inbox{}
	for _, n := range p.Notices {
		if n.From == at && n.After == nil {
			opened.unread.Notifications = append(opened.unread.Notifications, n.Value)
		}
	}
	p.inboxes[at] = opened
	return opened, nil
}

func (*port) Wait(context.Context, time.Duration) error { return nil }

func (*port) Random(size int) []byte { return make([]byte, size) }

func (*port) Ask(string) {}

type inbox struct{ unread program.Unread }

func (i *inbox) Next(_ context.Context, framing program.Framing) ([]byte, error) {
	if message := i.unread.Next(framing); message != nil {
		return message, nil
	}
	return nil, context.DeadlineExceeded
}

func (*inbox) Close(context.Context) error { return nil }
