// Package gateway is the bridge's end of the relay, for a radio that this process has.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const (
	// maxUnsent bounds the messages that wait for the socket. Values may fill half, and anything past the whole ends the session.
	maxUnsent = 512
	// maxDevices bounds the devices that the other end can have in use at once.
	maxDevices = 64
	// unaskedPerSecond keeps values and advertisements within the server's allowance.
	unaskedPerSecond = 300
)

// Offer is a radio, and what the other end may do with it.
type Offer struct {
	Radio ble.Radio
	// Allow lists the only devices that are offered, unless it is empty.
	Allow []string
	// MayControl allows frames and programs, and MayWrite raw writes and pairing.
	MayControl, MayWrite bool
	// Outputs is nil for an offer without programs. RadioSetting is how another process opens Radio, to stop what this
	// one leaves running.
	Outputs      *output.Set
	RadioSetting string
	Limits       relay.Limits
	// WholeErrors sends each error as it is, for another end that trusts this one.
	WholeErrors bool
}

func (o Offer) allows(id string) bool {
	return len(o.Allow) == 0 || slices.ContainsFunc(o.Allow, func(allowed string) bool { return ble.CanonicalID(allowed) == ble.CanonicalID(id) })
}

func (o Offer) features() []string {
	features := []string{relay.Discovery, relay.Scanning, relay.Batches}
	if _, pairs := o.Radio.(ble.Pairer); pairs {
		features = append(features, relay.Pairing)
	}
	if o.Outputs != nil {
		features = append(features, relay.Programs, relay.Lease)
	}
	return features
}

// session is one socket. Nothing that was asked on it outlives it.
type session struct {
	Offer
	life    context.Context
	end     context.CancelCauseFunc
	born    time.Time
	unsent  chan []byte
	unasked *rate.Limiter
	tasks   sync.WaitGroup
	// endScan belongs to the goroutine that reads.
	endScan context.CancelFunc

	mu      sync.Mutex
	devices map[string]*device
	// answerDue is when the server must have answered a ping or a renewal, or zero.
	answerDue time.Time
}

var errSilence = errors.New("the other end fell silent")

// Serve answers a socket until it or ctx ends. It returns why, once every output has stopped and every link is free.
func Serve(ctx context.Context, socket relay.Socket, offer Offer) error {
	s := &session{
		Offer: offer, born: time.Now().Add(-time.Millisecond), unsent: make(chan []byte, maxUnsent),
		unasked: rate.NewLimiter(unaskedPerSecond, 10*unaskedPerSecond), endScan: func() {}, devices: map[string]*device{},
	}
	s.life, s.end = context.WithCancelCause(ctx)
	defer context.AfterFunc(s.life, func() { _ = socket.CloseNow() })()
	s.send(relay.Message{Type: "hello", At: s.now(), Features: offer.features(), Limits: offer.Limits})
	s.tasks.Go(func() { s.write(socket) })
	s.tasks.Go(s.keepInTouch)
	for s.life.Err() == nil {
		var m relay.Message
		_, text, err := socket.Read(s.life)
		if err == nil {
			err = json.Unmarshal(text, &m)
		}
		if err != nil {
			s.end(err)
		} else {
			s.receive(m)
		}
	}
	s.tasks.Wait()
	_ = socket.CloseNow() // it may be closed already
	return context.Cause(s.life)
}

func (s *session) now() relay.Instant { return relay.InstantOf(time.Now(), s.born) }

func (s *session) timeOf(at relay.Instant) time.Time {
	return s.born.Add(time.Duration(at * relay.Instant(time.Millisecond)))
}

// send never blocks, so that a stop never waits for the network.
func (s *session) send(m relay.Message) {
	encoded, _ := json.Marshal(m) // it is plain data
	s.enqueue(encoded)
}

func (s *session) enqueue(encoded []byte) {
	select {
	case s.unsent <- encoded:
	default:
		s.end(errors.New("the other end does not read what it is sent"))
	}
}

// offer is send for what can be left out.
func (s *session) offer(m relay.Message) (taken bool) {
	encoded, _ := json.Marshal(m) // it is plain data
	if taken = len(s.unsent) < maxUnsent/2 && s.unasked.AllowN(time.Now(), relay.Cost(encoded)); taken {
		s.enqueue(encoded)
	}
	return taken
}

func (s *session) write(socket relay.Socket) {
	for {
		select {
		case encoded := <-s.unsent:
			if err := socket.Write(s.life, websocket.MessageText, encoded); err != nil {
				s.end(err)
			}
		case <-s.life.Done():
			return
		}
	}
}

func (s *session) keepInTouch() {
	ticker := time.NewTicker(relay.RenewEvery)
	defer ticker.Stop()
	for pinged := time.Now(); ; {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		}
		if slices.ContainsFunc(s.allDevices(), (*device).busy) {
			s.ask("renew", relay.LeaseLength)
		} else if time.Since(pinged) >= relay.PingEvery {
			pinged = time.Now()
			s.ask("ping", relay.CommandDeadline)
		}
		s.mu.Lock()
		if !s.answerDue.IsZero() && !time.Now().Before(s.answerDue) {
			s.end(errSilence)
		}
		s.mu.Unlock()
	}
}

func (s *session) ask(kind string, patience time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if due := time.Now().Add(patience); s.answerDue.IsZero() || due.Before(s.answerDue) {
		s.answerDue = due
	}
	s.send(relay.Message{Type: kind, At: s.now()})
}

func (s *session) allDevices() []*device {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.devices))
}

func (s *session) receive(m relay.Message) {
	switch m.Type {
	case "pong", "lease":
		s.mu.Lock()
		s.answerDue = time.Time{}
		s.mu.Unlock()
		for _, d := range s.allDevices() {
			d.renew(s.timeOf(m.At).Add(relay.LeaseLength), m.Programs)
		}
	case "scan":
		s.endScan()
		var ctx context.Context
		ctx, s.endScan = context.WithCancel(s.life)
		s.tasks.Go(func() { s.scan(ctx) })
	case "entrust":
		_ = s.dispatch(m) // if it is refused, so is the write that follows
	case "stopScan":
		s.endScan()
	default:
		if m.CorrelationID == "" {
			return
		}
		if err := s.dispatch(m); err != nil {
			s.answer(m, relay.Message{}, err)
		}
	}
}

func (s *session) dispatch(m relay.Message) error {
	refuse := func(what string) error {
		return ble.Errorf(ble.GuardDenied, "the gateway's own settings do not allow %s", what)
	}
	switch {
	case !s.allows(m.DeviceID):
		return refuse("this device")
	case slices.Contains([]string{"entrust", "write", "pair", "unpair"}, m.Type) && !s.MayWrite:
		return refuse("raw writes or pairing")
	// A stop's frames are the server's bytes too.
	case slices.Contains([]string{"frames", "run", "stop"}, m.Type) && (!s.MayControl || s.Outputs == nil):
		return refuse("outputs")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id := ble.CanonicalID(m.DeviceID)
	if s.devices[id] == nil {
		if len(s.devices) >= maxDevices {
			return ble.Errorf(ble.DeviceUnavailable, "the gateway already has %d devices in use", maxDevices)
		}
		s.devices[id] = newDevice(s, m.DeviceID)
		s.tasks.Go(s.devices[id].work)
	}
	return s.devices[id].take(m)
}

// retire forgets a device that has no link, unless more has come for it.
func (s *session) retire(d *device) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(d.commands) > 0 || d.busy() {
		return false
	}
	delete(s.devices, ble.CanonicalID(d.id))
	return true
}

func (s *session) answer(command, result relay.Message, err error) {
	if err != nil {
		result = relay.Message{Failure: s.failure(err)}
	}
	result.Type, result.CorrelationID, result.OK = "result", command.CorrelationID, new(err == nil)
	s.send(result)
}

func (s *session) failure(err error) relay.Failure {
	failure := relay.FailureOf(err)
	if s.WholeErrors {
		failure.Whole = ble.AsError(err)
	}
	return failure
}
