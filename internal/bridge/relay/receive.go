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
	// MaxDevices bounds those of one message.
	MaxDevices  = 64
	maxServices = 64
	maxFeatures = 32
)

var errFlood = errors.New("it sends too much; coalesce values as the protocol says")

// handle returns why the bridge must be dropped, if so. A type that it does not know is passed over, for the sake of newer bridges.
func (e *bridge) handle(text []byte) (err error) {
	defer ble.Recover(&err)
	var m Message
	if err := json.Unmarshal(text, &m); err != nil {
		return fmt.Errorf("a message is malformed: %w", err)
	}
	if err := m.check(); err != nil {
		return err
	}
	if !e.owner.RemoteRadio {
		m.Whole = nil
	}
	e.radio.mu.Lock()
	if e.gone != nil {
		e.radio.mu.Unlock()
		return nil
	}
	e.noteClockLocked(m.At)
	answer, asked := e.pending[m.CorrelationID]
	if asked = asked && m.Type == "result"; asked {
		delete(e.pending, m.CorrelationID)
		answer <- m
	}
	e.resetWatchdogLocked()
	e.radio.mu.Unlock()
	if asked {
		return nil
	}
	// A stop is acted on even if it is the message that overdraws.
	if m.Type == "stop" {
		e.radio.goroutines.Go(e.stop)
	}
	cost := Cost(text)
	if slices.Contains([]string{"hello", "stop", "signal"}, m.Type) {
		cost += costOfStoring
	}
	if !e.allowance.AllowN(time.Now(), cost) {
		return errFlood
	}
	return e.dispatch(m)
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
	return (l.MaxPercent == nil || within(*l.MaxPercent, 100)) && within(l.MaxDurationMS, year) && within(l.MaxContinuousMS, year)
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

func (e *bridge) dispatch(m Message) error {
	switch m.Type {
	case "hello":
		return e.hello(m)
	case "signal":
		e.radio.host.Signal(e.owner, m.Name)
	case "deviceState":
		e.deviceState(m)
	case "ping", "renew", "advertisements", "scanEnded":
		e.radio.mu.Lock()
		defer e.radio.mu.Unlock()
		e.answerLocked(m)
	default:
		e.radio.mu.Lock()
		c := e.conns[m.DeviceID]
		e.radio.mu.Unlock()
		if c != nil {
			c.receive(m)
		}
	}
	return nil
}

func (e *bridge) answerLocked(m Message) {
	switch m.Type {
	case "ping":
		e.sendLocked(Message{Type: "pong"})
	case "renew":
		e.sendLocked(Message{Type: "lease", At: m.At, Programs: e.programsLocked()})
	case "advertisements":
		e.advertisedLocked(m.Devices)
	case "scanEnded":
		var err error
		if m.Error != "" {
			err = m.err()
		}
		e.endScansLocked(err)
	}
}

func (e *bridge) stop() {
	if err := e.radio.host.Stop(e.owner); err != nil {
		slog.Error("a bridge's Stop failed", "error", err)
		return
	}
	e.radio.mu.Lock()
	defer e.radio.mu.Unlock()
	e.sendLocked(Message{Type: "stopped"})
}

// hello replaces the bridge's list of devices. One that its owner holds on another socket is taken from there.
func (e *bridge) hello(m Message) error {
	ids, err := e.claim(m.Devices)
	if err != nil {
		return err
	}
	r := e.radio
	r.mu.Lock()
	if e.gone != nil {
		r.mu.Unlock()
		return nil
	}
	if e.features == nil {
		e.limits = m.Limits
		if e.features = append([]string{}, m.Features...); e.has(Events) {
			r.watchers++
		}
	}
	orphans := e.holdLocked(m.Devices, ids)
	replaced := slices.DeleteFunc(slices.Clone(r.bridges), func(other *bridge) bool {
		return other == e || other.owner.Key != e.owner.Key || !other.has(Scanning) || !e.has(Scanning)
	})
	if len(e.features) > 0 {
		e.sendLocked(Message{Type: "welcome", Devices: e.heldLocked()})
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

// claim returns each device's id within the tenant.
func (e *bridge) claim(devices []Device) (ids []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), CommandDeadline)
	defer cancel()
	for _, d := range devices {
		e.radio.mu.Lock()
		var id string
		if a := e.held[d.ID]; a != nil && a.adv.Name == d.Name && slices.Equal(a.adv.ServiceUUIDs, d.Services) {
			id = a.adv.ID
		}
		e.radio.mu.Unlock()
		if id == "" && !e.allowance.AllowN(time.Now(), costOfStoring) {
			return nil, errFlood
		} else if id == "" {
			if id, err = e.radio.host.Claim(ctx, e.owner, d); err != nil {
				return nil, err
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// holdLocked returns the conns that have lost their device.
func (e *bridge) holdLocked(devices []Device, ids []string) (orphans []*conn) {
	r := e.radio
	for localID, a := range e.held {
		if !slices.ContainsFunc(devices, func(d Device) bool { return d.ID == localID }) {
			orphans = append(orphans, r.withdrawLocked(a))
		}
	}
	for i, d := range devices {
		key := ble.CanonicalID(ids[i])
		if earlier := r.announced[key]; earlier != nil && (earlier.bridge != e || earlier.localID != d.ID) {
			if len(earlier.bridge.features) > 0 {
				earlier.bridge.sendLocked(Message{Type: "released", DeviceID: earlier.localID})
			}
			orphans = append(orphans, r.withdrawLocked(earlier))
		}
		if r.announced == nil {
			r.announced = map[string]*announcement{}
		}
		if e.held == nil {
			e.held = map[string]*announcement{}
		}
		a := &announcement{e, d.ID, ble.Advertisement{ID: ids[i], Name: d.Name, ServiceUUIDs: d.Services, Connected: d.Connected == nil || *d.Connected, Via: e.owner.Name}}
		r.announced[key], e.held[d.ID] = a, a
	}
	return orphans
}

func (e *bridge) heldLocked() (held []Device) {
	for localID, a := range e.held {
		held = append(held, Device{ID: localID, RegisteredAs: a.adv.ID})
	}
	return held
}

func (e *bridge) deviceState(m Message) {
	connected := m.Connected != nil && *m.Connected
	e.radio.mu.Lock()
	a, c := e.held[m.DeviceID], e.conns[m.DeviceID]
	news := a != nil && a.adv.Connected != connected
	if news {
		a.adv.Connected = connected
		e.radio.changedLocked()
	}
	// What a bridge says before its answer to connect is about an earlier link.
	current := c != nil && c.table != nil
	e.radio.mu.Unlock()
	if current && !connected {
		c.end(ble.Disconnected("the device disconnected from its bridge"))
	} else if news && connected {
		e.radio.host.Reachable()
	}
}
