package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// MaxDevices bounds the devices in one message.
	MaxDevices  = 64
	maxServices = 64
	maxFeatures = 32
)

var errFlood = errors.New("it sends too much; coalesce values as the protocol says")

// handle acts on one message. An error means that the bridge must be dropped. A message of an unknown type is ignored,
// so that newer bridges work.
func (b *bridge) handle(text []byte) (err error) {
	defer ble.Recover(&err)
	var m Message
	if err := json.Unmarshal(text, &m); err != nil {
		return fmt.Errorf("a message is malformed: %w", err)
	}
	if err := m.check(); err != nil {
		return err
	}
	if !b.owner.RemoteRadio {
		m.Whole = nil
	}
	b.radio.mu.Lock()
	if b.gone != nil {
		b.radio.mu.Unlock()
		return nil
	}
	b.noteClockLocked(m.At)
	answer, isPending := b.pending[m.CorrelationID]
	isAnswer := isPending && m.Type == "result"
	if isAnswer {
		delete(b.pending, m.CorrelationID)
		answer <- m
	}
	b.resetWatchdogLocked()
	b.radio.mu.Unlock()
	if isAnswer {
		return nil
	}
	// A stop is acted on even if it is the message that exceeds the allowance.
	if m.Type == "stop" {
		b.radio.goroutines.Go(b.stop)
	}
	cost := Cost(text)
	if slices.Contains([]string{"hello", "stop", "signal"}, m.Type) {
		cost += costOfStoring
	}
	if !b.allowance.AllowN(time.Now(), cost) {
		return errFlood
	}
	return b.dispatch(m)
}

// Cost is what a message takes from a bridge's allowance.
func Cost(encoded []byte) int { return 1 + len(encoded)/bytesPerUnit }

func (m *Message) check() error {
	tooLong := func(value ble.Hex) bool { return len(value) > ble.MaxValueLength }
	switch {
	case m.Type == "":
		return errors.New("a message has no type")
	case m.Hex != nil && tooLong(*m.Hex) || slices.ContainsFunc(m.Values, func(v Value) bool { return tooLong(v.Hex) }):
		return fmt.Errorf("a value is longer than %d bytes", ble.MaxValueLength)
	case !m.Limits.valid():
		return errors.New("a limit is below zero, or too large")
	case len(m.Devices) > MaxDevices || len(m.Features) > maxFeatures:
		return fmt.Errorf("a message has more than %d devices or %d features", MaxDevices, maxFeatures)
	}
	for _, d := range m.Devices {
		if err := d.check(); err != nil {
			return err
		}
	}
	return nil
}

func (l Limits) valid() bool {
	const year = 365 * 24 * 3600 * 1000
	within := func(value, most float64) bool { return value >= 0 && value <= most }
	return (l.MaxPercent == nil || within(*l.MaxPercent, 100)) &&
		within(l.MaxDurationMS, year) && within(l.MaxContinuousMS, year)
}

func (d Device) check() error {
	const longestName, mostAdvertised = 1000, 4096
	advertised := 0
	for _, data := range d.ManufacturerData {
		advertised += len(data) + 4
	}
	for _, data := range d.ServiceData {
		advertised += len(data) + 4
	}
	if len(d.Services) > maxServices || len(d.Name) > longestName || advertised > mostAdvertised {
		return fmt.Errorf("a device has more than %d services, or too long a name or advertisement", maxServices)
	}
	return ble.CheckID(d.ID)
}

func (b *bridge) dispatch(m Message) error {
	switch m.Type {
	case "hello":
		return b.hello(m)
	case "signal":
		b.radio.host.Signal(b.owner, m.Name)
	case "deviceState":
		b.deviceState(m)
	case "ping", "renew", "advertisements", "scanEnded":
		b.radio.mu.Lock()
		defer b.radio.mu.Unlock()
		b.answerLocked(m)
	default:
		b.radio.mu.Lock()
		c := b.conns[m.DeviceID]
		b.radio.mu.Unlock()
		if c != nil {
			c.receive(m)
		}
	}
	return nil
}

func (b *bridge) answerLocked(m Message) {
	switch m.Type {
	case "ping":
		b.sendLocked(Message{Type: "pong"})
	case "renew":
		b.sendLocked(Message{Type: "lease", At: m.At, Programs: b.programsLocked()})
	case "advertisements":
		b.advertisedLocked(m.Devices)
	case "scanEnded":
		var err error
		if m.Error != "" {
			err = m.err()
		}
		b.endScansLocked(err)
	}
}

func (b *bridge) stop() {
	if err := b.radio.host.Stop(b.owner); err != nil {
		slog.Error("a bridge's Stop failed", "error", err)
		return
	}
	b.radio.mu.Lock()
	defer b.radio.mu.Unlock()
	b.sendLocked(Message{Type: "stopped"})
}

// hello replaces the bridge's list of devices. If the same owner has one of them on another socket, it moves here.
func (b *bridge) hello(m Message) error {
	ids, err := b.claim(m.Devices)
	if err != nil {
		return err
	}
	r := b.radio
	r.mu.Lock()
	if b.gone != nil {
		r.mu.Unlock()
		return nil
	}
	if b.features == nil {
		b.limits = m.Limits
		b.features = append([]string{}, m.Features...)
		if b.has(Events) {
			r.watchers++
			r.visits++
		}
	}
	orphans := b.holdLocked(m.Devices, ids)
	replaced := slices.DeleteFunc(slices.Clone(r.bridges), func(other *bridge) bool {
		return other == b || other.owner.Key != b.owner.Key || !other.has(Scanning) || !b.has(Scanning)
	})
	if len(b.features) > 0 {
		b.sendLocked(Message{Type: "welcome", Devices: b.heldLocked()})
	}
	r.changedLocked()
	r.mu.Unlock()

	for _, c := range orphans {
		c.end(ble.Disconnected("its bridge no longer holds it"))
	}
	for _, other := range replaced {
		other.drop(goingAway, "the same gateway connected again")
	}
	if len(m.Devices) > 0 || slices.Contains(m.Features, Scanning) {
		r.host.Reachable()
	}
	return nil
}

// claim registers the devices that are new or have changed, and returns each device's id as Host.Claim does.
func (b *bridge) claim(devices []Device) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), CommandDeadline)
	defer cancel()
	for _, d := range devices {
		b.radio.mu.Lock()
		var id string
		if a := b.held[d.ID]; a != nil && a.adv.Name == d.Name && slices.Equal(a.adv.ServiceUUIDs, d.Services) {
			id = a.adv.ID
		}
		b.radio.mu.Unlock()
		if id == "" {
			if !b.allowance.AllowN(time.Now(), costOfStoring) {
				return nil, errFlood
			}
			if id, err = b.radio.host.Claim(ctx, b.owner, d); err != nil {
				return nil, err
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// holdLocked makes these the devices that the bridge holds. It returns the conns that have lost their device.
func (b *bridge) holdLocked(devices []Device, ids []string) (orphans []*conn) {
	r := b.radio
	for localID, a := range b.held {
		if !slices.ContainsFunc(devices, func(d Device) bool { return d.ID == localID }) {
			orphans = append(orphans, r.withdrawLocked(a))
		}
	}
	for i, d := range devices {
		if ids[i] == "" {
			b.sendLocked(Message{Type: "revoked", DeviceID: d.ID})
			continue
		}
		key := ble.CanonicalID(ids[i])
		if earlier := r.announced[key]; earlier != nil && (earlier.bridge != b || earlier.localID != d.ID) {
			if len(earlier.bridge.features) > 0 {
				earlier.bridge.sendLocked(Message{Type: "released", DeviceID: earlier.localID})
			}
			orphans = append(orphans, r.withdrawLocked(earlier))
		}
		if r.announced == nil {
			r.announced = map[string]*announcement{}
		}
		if b.held == nil {
			b.held = map[string]*announcement{}
		}
		a := &announcement{bridge: b, localID: d.ID, adv: ble.Advertisement{
			ID:           ids[i],
			Name:         d.Name,
			ServiceUUIDs: d.Services,
			Connected:    d.Connected == nil || *d.Connected,
			Via:          b.owner.Name,
		}}
		r.announced[key] = a
		b.held[d.ID] = a
	}
	return orphans
}

func (b *bridge) heldLocked() (held []Device) {
	for localID, a := range b.held {
		held = append(held, Device{ID: localID, RegisteredAs: a.adv.ID})
	}
	return held
}

func (b *bridge) deviceState(m Message) {
	connected := m.Connected != nil && *m.Connected
	b.radio.mu.Lock()
	a, c := b.held[m.DeviceID], b.conns[m.DeviceID]
	changed := a != nil && a.adv.Connected != connected
	if changed {
		a.adv.Connected = connected
		b.radio.changedLocked()
	}
	// If the conn is not open yet, the bridge has not answered connect, and the message is about an earlier link.
	current := c != nil && c.table != nil
	b.radio.mu.Unlock()
	switch {
	case current && !connected && m.Cause == causeClosed:
		c.end(ble.Closed("it was closed on its server or bridge, and not by the device"))
	case current && !connected:
		c.end(ble.Disconnected("the device disconnected from its bridge"))
	case changed && connected:
		b.radio.host.Reachable()
	}
}
