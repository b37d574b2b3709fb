// Package gateway is the bridge's end of the relay protocol. It offers a radio of this process to the other end of a
// socket, which is usually a server. docs/relay-protocol.md describes the messages.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/record"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

const (
	// maxUnsent bounds the messages that wait for the socket. Values and advertisements are left out once it is half
	// full. Any other message that does not fit ends the session.
	maxUnsent = 512
	// maxDevices bounds the devices that the other end can have in use at once.
	maxDevices = 64
	// unaskedPerSecond keeps values and advertisements within the server's allowance.
	unaskedPerSecond = 300
)

// Offer is a radio, and what the other end may do with it.
type Offer struct {
	Radio ble.Radio
	// Allow lists the devices that are offered. If it is empty, all are.
	Allow []string
	// MayControl allows frames and programs, and MayWrite raw writes and pairing.
	MayControl, MayWrite bool
	// Outputs is nil if the offer does not include programs. RadioSetting is how another process opens Radio, to stop
	// what this one leaves running.
	Outputs      *output.Set
	RadioSetting string
	Limits       relay.Limits
	// Recorder is given the traffic of the devices that are offered. It may be nil.
	Recorder *record.Recorder
	// WholeErrors sends each error complete, with its hint and details, for another end that trusts this one.
	WholeErrors bool
}

func (o Offer) allows(id string) bool {
	isThisDevice := func(allowed string) bool { return ble.CanonicalID(allowed) == ble.CanonicalID(id) }
	return len(o.Allow) == 0 || slices.ContainsFunc(o.Allow, isThisDevice)
}

func (o Offer) features() []string {
	features := []string{relay.Discovery, relay.Scanning, relay.Batches, relay.DescriptorWrites}
	if _, pairs := o.Radio.(ble.Pairer); pairs {
		features = append(features, relay.Pairing)
	}
	if o.Outputs != nil {
		features = append(features, relay.Programs, relay.Lease, program.WideFields, program.CRCs, program.Replies)
	}
	return features
}

// session is the state of one socket. Every link, scan and program that was requested on the socket ends with it.
type session struct {
	Offer
	lifetime context.Context
	end      context.CancelCauseFunc
	// clockZero is the zero of the clock on which this end gives times.
	clockZero time.Time
	unsent    chan []byte
	unasked   *rate.Limiter
	tasks     sync.WaitGroup
	// endScan is used only by the goroutine that reads the socket.
	endScan context.CancelFunc

	mu      sync.Mutex
	devices map[string]*device
	// answerDue is when the server must have answered a ping or a renewal, or zero.
	answerDue time.Time
}

var errSilence = errors.New("the other end fell silent")

// Serve answers the commands on a socket until the socket or ctx ends. It returns the cause, once every output has
// been stopped and every link closed.
func Serve(ctx context.Context, socket relay.Socket, offer Offer) error {
	s := &session{
		Offer:     offer,
		clockZero: time.Now().Add(-time.Millisecond), // the protocol's times must be above zero
		unsent:    make(chan []byte, maxUnsent),
		unasked:   rate.NewLimiter(unaskedPerSecond, 10*unaskedPerSecond),
		endScan:   func() {},
		devices:   map[string]*device{},
	}
	s.lifetime, s.end = context.WithCancelCause(ctx)
	unregister := context.AfterFunc(s.lifetime, func() { _ = socket.CloseNow() })
	defer unregister()
	s.send(relay.Message{Type: "hello", At: s.now(), Features: offer.features(), Limits: offer.Limits})
	s.tasks.Go(func() { s.write(socket) })
	s.tasks.Go(s.keepAlive)
	for s.lifetime.Err() == nil {
		var m relay.Message
		_, text, err := socket.Read(s.lifetime)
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
	return context.Cause(s.lifetime)
}

func (s *session) now() relay.Instant { return relay.InstantOf(time.Now(), s.clockZero) }

func (s *session) timeOf(at relay.Instant) time.Time {
	return s.clockZero.Add(time.Duration(at * relay.Instant(time.Millisecond)))
}

// send queues a message. It never blocks, so that a stop never waits for the network.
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

// sendIfRoom sends a message that may be left out, unless the queue is half full or the server's allowance is used up.
func (s *session) sendIfRoom(m relay.Message) (sent bool) {
	encoded, _ := json.Marshal(m) // it is plain data
	if len(s.unsent) >= maxUnsent/2 {
		return false
	}
	sent = s.unasked.AllowN(time.Now(), relay.Cost(encoded))
	if sent {
		s.enqueue(encoded)
	}
	return sent
}

func (s *session) write(socket relay.Socket) {
	for {
		select {
		case encoded := <-s.unsent:
			if err := socket.Write(s.lifetime, websocket.MessageText, encoded); err != nil {
				s.end(err)
			}
		case <-s.lifetime.Done():
			return
		}
	}
}

// keepAlive renews the lease while any device is busy, and pings otherwise. It ends the session if no answer comes.
func (s *session) keepAlive() {
	ticker := time.NewTicker(relay.RenewEvery)
	defer ticker.Stop()
	for pinged := time.Now(); ; {
		select {
		case <-s.lifetime.Done():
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

func (s *session) ask(kind string, timeout time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if due := time.Now().Add(timeout); s.answerDue.IsZero() || due.Before(s.answerDue) {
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
		ctx, s.endScan = context.WithCancel(s.lifetime)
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
	// A stop is refused too, because its frames are bytes of the server's choosing.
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
	return s.devices[id].accept(m)
}

// forgetIfIdle forgets a device that has no link, unless a command has come for it or it is busy.
func (s *session) forgetIfIdle(d *device) bool {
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
	result.Type = "result"
	result.CorrelationID = command.CorrelationID
	result.OK = new(err == nil)
	s.send(result)
}

func (s *session) failure(err error) relay.Failure {
	failure := relay.FailureOf(err)
	if s.WholeErrors {
		failure.Whole = ble.AsError(err)
	}
	return failure
}
