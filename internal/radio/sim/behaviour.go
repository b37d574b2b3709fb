package sim

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// playLocked sends a characteristic's scripted values until life ends. If the script has no pause between them, they
// are all sent before the subscription is confirmed, as on some real devices.
func (c *conn) playLocked(life context.Context, script *NotifySpec, l ble.Listener) {
	listed := script.list()
	length := max(len(listed), script.Counter)
	send := func(i int) {
		if listed == nil {
			c.device.notify(l, binary.LittleEndian.AppendUint32(nil, uint32(i%length)))
		} else {
			c.device.notify(l, listed[i%length])
		}
	}
	if script.Every == 0 {
		for i := range length {
			send(i)
		}
		return
	}
	due := time.Now()
	c.timers.Go(func() {
		for i := 0; i < length || script.Repeat; i++ {
			due = due.Add(script.Every)
			if ran := c.runAt(life, due, func() { send(i) }); !ran {
				return
			}
		}
	})
}

// runAt runs action at the given time, with the device locked. It reports false if life ended first.
func (c *conn) runAt(life context.Context, when time.Time, action func()) bool {
	sleepUntil(life, when)
	c.device.mu.Lock()
	defer c.device.mu.Unlock()
	if life.Err() != nil {
		return false
	}
	action()
	return true
}

// laterLocked runs action after a delay, or at once if there is none.
func (c *conn) laterLocked(delay time.Duration, action func()) {
	if delay == 0 {
		action()
		return
	}
	when := time.Now().Add(delay)
	c.timers.Go(func() { c.runAt(c.life, when, action) })
}

func (c *conn) acceptWriteLocked(spec *CharacteristicSpec, value []byte, kind ble.WriteKind) error {
	d := c.device
	if err := d.logLocked(Write{Characteristic: spec.UUID, Response: bool(kind)}, value); err != nil {
		return err
	}
	if refusal := d.refusalLocked(spec, spec.WriteError); refusal != nil {
		return refusalOf(kind, refusal)
	}
	if spec.Backend != nil {
		return c.toBackendLocked(*spec.Backend, value)
	}
	if d.board != nil && spec.UUID == smp.Characteristic {
		c.toBoardLocked(spec, value)
		return nil
	}
	reply, count := d.takeReplyLocked(spec, value)
	refusal := d.refusalLocked(spec, reply.Error)
	if refusal == nil {
		d.written[spec] = value
	}
	c.replyLocked(reply, spec, count)
	return refusalOf(kind, refusal)
}

// refusalOf returns what a writer learns of a refusal. A write without response gets no answer, so that is nothing.
func refusalOf(kind ble.WriteKind, refusal error) error {
	if kind == ble.WithoutResponse {
		return nil
	}
	return refusal
}
