package native_test

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

var (
	windows = native.Traits{Name: "winrt", ValuesOvertake: true, LinksWhileListing: true}
	macOS   = native.Traits{Name: "corebluetooth", ReadsComeAsValues: true, CommandsAreUnanswered: true}
)

// fakeSystem puts a simulated peripheral behind a System, with all the quirks of its traits.
type fakeSystem struct {
	t      *testing.T
	traits native.Traits
	device *bletest.Peripheral

	mu sync.Mutex
	// heard has the only ids that can be connected to.
	heard      map[string]bool
	listeners  int
	failScan   func(error)
	peers      []*fakePeer
	problem    error
	deniesRoom bool
	forgetsMTU bool
	known      []native.Packet
	// intercept may answer a request in the device's place, or swallow it.
	intercept func(*fakePeer, native.Request) (handled bool)
}

func newFake(t *testing.T, traits native.Traits, device *bletest.Peripheral) (*fakeSystem, ble.Radio) {
	f := &fakeSystem{t: t, traits: traits, device: device, heard: map[string]bool{}}
	if traits == windows {
		return f, native.New(fakeBonder{f})
	}
	return f, native.New(f)
}

func (f *fakeSystem) Traits() native.Traits                          { return f.traits }
func (f *fakeSystem) Adapter(context.Context) (ble.Adapter, error)   { return ble.Adapter{}, f.problem }
func (f *fakeSystem) Known(context.Context) ([]native.Packet, error) { return f.known, nil }

func (f *fakeSystem) Listen(heard func(native.Packet), failed func(error)) (func(), error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.listeners, f.failScan = f.listeners+1, failed
	assert.Equal(f.t, 1, f.listeners)
	ctx, cancel := context.WithCancel(context.Background())
	var air sync.WaitGroup
	air.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_ = f.device.Scan(ctx, func(adv ble.Advertisement) {
				f.mu.Lock()
				f.heard[adv.ID] = true
				f.mu.Unlock()
				if !adv.Connected {
					heard(
						native.Packet{
							Advertisement: ble.Advertisement{ID: adv.ID, RSSI: adv.RSSI},
							Sections:      sectionsOf(adv),
						},
					)
					heard(
						native.Packet{
							Advertisement: ble.Advertisement{ID: adv.ID},
							Sections:      []native.Section{{Type: 0x09, Data: []byte(adv.Name)}},
						},
					)
				}
			})
		}
	})
	return func() {
		cancel()
		air.Wait()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.listeners--
	}, nil
}

func sectionsOf(adv ble.Advertisement) (sections []native.Section) {
	onAir := func(uuid ble.UUID) []byte {
		slices.Reverse(uuid[:])
		return uuid[:]
	}
	for _, uuid := range adv.ServiceUUIDs {
		sections = append(sections, native.Section{Type: 0x07, Data: onAir(uuid)})
	}
	for uuid, data := range adv.ServiceData {
		sections = append(sections, native.Section{Type: 0x21, Data: append(onAir(uuid), data...)})
	}
	for company, data := range adv.ManufacturerData {
		sections = append(
			sections,
			native.Section{Type: 0xff, Data: append(binary.LittleEndian.AppendUint16(nil, company), data...)},
		)
	}
	return sections
}

type fakeBonder struct{ *fakeSystem }

func (f fakeBonder) Unpair(ctx context.Context, id string) (bool, error) {
	return f.device.Unpair(ctx, id)
}

func (f fakeBonder) Pair(ctx context.Context, id string, answer func(native.Question, string) (string, bool)) error {
	rejected := ble.PairingFailed("rejected by the handler")
	pairing, err := f.device.Pair(ctx, id, ble.PairingPrompts{
		Enter: func(context.Context) (ble.Passkey, error) {
			if pin, accepted := answer(native.EnterPasskey, ""); accepted {
				return ble.ParsePasskey(pin)
			}
			return 0, rejected
		},
		Compare: func(_ context.Context, shown ble.Passkey) (bool, error) {
			_, accepted := answer(native.ComparePasskey, shown.String())
			return accepted, nil
		},
	})
	if pairing.Method == ble.JustWorks {
		answer(native.Consent, "")
	}
	return err
}

// fakePeer serves its requests in order, from a queue that closing discards.
type fakePeer struct {
	*fakeSystem
	id     string
	events native.Events
	life   context.Context
	end    context.CancelFunc
	queue  chan native.Request
	tasks  sync.WaitGroup

	conn    ble.Conn
	objects []any
}

const (
	roomForCommands = 2
	commandTakes    = 30 * time.Millisecond
)

func (f *fakeSystem) Peer(id string, events native.Events) native.Peer {
	p := &fakePeer{fakeSystem: f, id: id, events: events, queue: make(chan native.Request, 16), objects: []any{nil}}
	p.life, p.end = context.WithCancel(context.Background())
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, earlier := range f.peers {
		assert.Error(f.t, earlier.life.Err(), "there is one peer at a time")
	}
	f.peers = append(f.peers, p)
	p.tasks.Go(func() {
		for {
			select {
			case request := <-p.queue:
				p.answer(request)
			case <-p.life.Done():
				return
			}
		}
	})
	return p
}

func (p *fakePeer) HasRoom() bool { return len(p.queue) < roomForCommands && !p.deniesRoom }

func (p *fakePeer) MTU() int {
	if p.forgetsMTU {
		return 0
	}
	return p.conn.MTU(p.life)
}

func (p *fakePeer) Begin(request native.Request) {
	assert.NoError(p.t, p.life.Err(), "nothing follows Close")
	dropped := request.Operation == native.WriteCommand && len(p.queue) >= roomForCommands
	if !dropped && (p.intercept == nil || !p.intercept(p, request)) {
		p.queue <- request
	}
}

func (p *fakePeer) Close() {
	p.end()
	if p.tasks.Wait(); p.conn != nil {
		assert.NoError(p.t, p.conn.Close(context.Background()))
	}
}

func (p *fakePeer) answer(request native.Request) {
	switch answer := p.serve(request); {
	case request.Operation == native.Read && p.traits.ReadsComeAsValues:
		p.events.Value(request.Target, time.Now(), answer)
	case request.Operation == native.WriteCommand && p.traits.CommandsAreUnanswered:
		p.events.GainedRoom()
	default:
		p.events.Answered(request.Target, answer, request.Operation)
	}
}

func (p *fakePeer) serve(request native.Request) (answer native.Answer) {
	target := p.objects[request.Target]
	char, _ := target.(*ble.Characteristic)
	list := func(item any, uuid ble.UUID, handle int, properties ble.Properties) {
		listed := native.Attribute{Object: native.Object(len(p.objects)), UUID: uuid}
		if p.objects = append(p.objects, item); p.traits == windows {
			listed.Handle = handle
		}
		for _, property := range properties {
			listed.Properties |= map[ble.Property]uint8{
				"read": 0x02, "write-without-response": 0x04, "write": 0x08, "notify": 0x10, "indicate": 0x20,
			}[property]
		}
		answer.Found = append(answer.Found, listed)
	}
	switch request.Operation {
	case native.Connect:
		answer.Err = p.connect()
	case native.ListServices:
		table, err := p.conn.Discover(p.life)
		if answer.Err = err; err == nil {
			for _, s := range table.Services {
				list(s, s.UUID, s.Handle, nil)
			}
		}
	case native.ListCharacteristics:
		for _, c := range target.(*ble.Service).Characteristics {
			list(c, c.UUID, c.Handle, c.Properties)
		}
	case native.ListDescriptors:
		for _, d := range char.Descriptors {
			list(d, d.UUID, d.Handle, nil)
		}
	case native.Read:
		answer.Value, answer.Err = p.conn.Read(p.life, char)
	case native.ReadDescriptor:
		answer.Value, answer.Err = p.conn.ReadDescriptor(p.life, target.(*ble.Descriptor))
	case native.WriteDescriptor:
		d := target.(*ble.Descriptor)
		assert.NotEqual(p.t, ble.ClientConfiguration, d.UUID, "macOS would end the program")
		answer.Err = p.conn.WriteDescriptor(p.life, d, request.Value)
	case native.WriteCommand:
		time.Sleep(commandTakes)
		answer.Err = p.conn.Write(p.life, char, request.Value, ble.WithoutResponse)
	case native.WriteRequest:
		answer.Err = p.conn.Write(p.life, char, request.Value, ble.WithResponse)
	case native.Notify, native.Indicate:
		assert.Equal(p.t, request.Operation == native.Notify, char.Properties.Has(ble.PropNotify))
		answer.Err = p.conn.Subscribe(p.life, char, &fakeListener{peer: p, from: request.Target})
	case native.Silence:
		answer.Err = p.conn.Unsubscribe(p.life, char)
	}
	return answer
}

func (p *fakePeer) connect() (err error) {
	p.mu.Lock()
	heard := p.heard[p.id]
	if p.mu.Unlock(); !heard {
		return native.NotSeen(p.id)
	}
	if p.conn, err = p.device.Connect(p.life, p.id); err != nil {
		return err
	}
	table, _ := p.conn.Discover(p.life)
	p.tasks.Go(func() {
		for ; p.life.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if current, err := p.conn.Discover(p.life); err != nil {
				p.events.Lost("the device hung up")
			} else if current != table {
				table = current
				p.events.ServicesChanged()
			}
		}
	})
	return nil
}

type fakeListener struct {
	peer  *fakePeer
	from  native.Object
	count time.Duration
}

func (*fakeListener) Lost(error) {}

// Notify lets every other value fall behind, where they can overtake.
func (l *fakeListener) Notify(at time.Time, value []byte) {
	l.count++
	at = at.Add(l.count)
	deliver := func() { l.peer.events.Value(l.from, at, native.Answer{Value: value}) }
	if l.peer.traits.ValuesOvertake && l.count%2 == 1 {
		time.AfterFunc(3*time.Millisecond, deliver)
	} else {
		deliver()
	}
}
