package browser

import (
	"context"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	bt "github.com/chromedp/cdproto/bluetoothemulation"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/deviceaccess"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// notifier lets the test fire a notification, for which the emulator has no command.
const notifier = `if (window.BluetoothRemoteGATTCharacteristic) {
	const proto = BluetoothRemoteGATTCharacteristic.prototype, start = proto.startNotifications, subscribed = new Map();
	proto.startNotifications = function () { subscribed.set(this.uuid, this); return start.call(this); };
	window.notify = (uuid, hex) => {
		const characteristic = subscribed.get(uuid);
		Object.defineProperty(characteristic, "value", { value: new DataView(Uint8Array.fromHex(hex).buffer), configurable: true });
		characteristic.dispatchEvent(new Event("characteristicvaluechanged"));
		delete characteristic.value;
	};
}`

// adapter is Chromium's emulated one, with a simulated peripheral behind each of its devices.
type adapter struct {
	*tab
	peripheral *bletest.Peripheral
	// wanted is the address to pick in the chooser.
	wanted atomic.Value

	mu          sync.Mutex
	conns       map[string]ble.Conn
	attributes  map[string]attribute
	lastPrompt  deviceaccess.RequestID
	inProgress  map[string]int
	overlapping bool
	// closing says that the page is being closed or frozen, and so cannot wait for a request to end.
	closing atomic.Bool
	// turns keeps each device's requests in order, and other devices' out of their way.
	turns map[string]chan struct{}
}

type attribute struct {
	address    string
	char       *ble.Characteristic
	descriptor *ble.Descriptor
}

func (b *tab) emulate(peripheral *bletest.Peripheral) *adapter {
	a := &adapter{
		tab:        b,
		peripheral: peripheral,
		conns:      map[string]ble.Conn{},
		attributes: map[string]attribute{},
		inProgress: map[string]int{},
		turns:      map[string]chan struct{}{},
	}
	require.NoError(b.t, chromedp.ListenBrowser(b.ctx, a.onEvent))
	require.NoError(b.t, chromedp.Listen(b.ctx, a.onEvent))
	must(chromedp.CallBrowser(b.ctx, bt.Enable, bt.EnableParams{State: bt.CentralStatePoweredOn, LeSupported: true}))
	must(chromedp.Call(b.ctx, deviceaccess.Enable, cdp.Empty{}))
	b.inject(notifier)
	require.NoError(b.t, peripheral.Scan(b.ctx, func(adv ble.Advertisement) {
		must(chromedp.CallBrowser(b.ctx, bt.SimulatePreconnectedPeripheral, bt.SimulatePreconnectedPeripheralParams{
			Address: adv.ID, Name: adv.Name, ManufacturerData: []*bt.ManufacturerData{}, KnownServiceUUIDs: []string{},
		}))
		a.plugIn(b.t, adv.ID)
	}))
	b.t.Cleanup(func() {
		b.quit()
		a.mu.Lock()
		defer a.mu.Unlock()
		assert.False(b.t, a.overlapping, "the page began a request while another was under way")
		for _, conn := range a.conns {
			assert.NoError(b.t, conn.Close(context.Background()))
		}
	})
	return a
}

// plugIn connects to the simulation and copies its table, again whenever that drops the link.
func (a *adapter) plugIn(t testing.TB, address string) {
	conn, err := a.peripheral.Connect(a.ctx, address)
	if !assert.NoError(t, err) {
		return
	}
	table, _ := conn.Discover(a.ctx)
	a.mu.Lock()
	a.conns[address] = conn
	a.mu.Unlock()
	for _, service := range table.Services {
		added := must(
			chromedp.CallBrowser(
				a.ctx,
				bt.AddService,
				bt.AddServiceParams{Address: address, ServiceUUID: service.UUID.String()},
			),
		)
		for _, char := range service.Characteristics {
			a.addCharacteristic(address, added.ServiceID, char)
		}
	}
	go func() {
		select {
		case <-a.ctx.Done():
		case <-conn.Done():
			if _, err := chromedp.CallBrowser(
				a.ctx,
				bt.SimulateGATTDisconnection,
				bt.SimulateGATTDisconnectionParams{Address: address},
			); err == nil {
				a.plugIn(t, address)
			}
		}
	}()
}

func (a *adapter) addCharacteristic(address, serviceID string, char *ble.Characteristic) {
	has := char.Properties.Has
	id := must(chromedp.CallBrowser(a.ctx, bt.AddCharacteristic, bt.AddCharacteristicParams{
		ServiceID: serviceID, CharacteristicUUID: char.UUID.String(), Properties: &bt.CharacteristicProperties{
			Read: has(
				ble.PropRead,
			),
			Write:                has(ble.PropWrite),
			WriteWithoutResponse: has(ble.PropWriteWithoutResponse),
			Notify:               has(ble.PropNotify),
			Indicate:             has(ble.PropIndicate),
		},
	})).CharacteristicID
	added := map[string]attribute{id: {address, char, nil}}
	descriptors := char.Descriptors
	if char.Subscribable() && char.Descriptor(ble.ClientConfiguration) == nil {
		descriptors = append([]*ble.Descriptor{{UUID: ble.ShortUUID(0x2902)}}, descriptors...)
	}
	for _, d := range descriptors {
		params := bt.AddDescriptorParams{CharacteristicID: id, DescriptorUUID: d.UUID.String()}
		made := must(chromedp.CallBrowser(a.ctx, bt.AddDescriptor, params))
		added[made.DescriptorID] = attribute{address, char, d}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, each := range added {
		a.attributes[id] = each
	}
}

// onEvent must send no command itself. A failure to answer shows in what the test waits for.
func (a *adapter) onEvent(event any) {
	switch e := event.(type) {
	case *deviceaccess.EventDeviceRequestPrompted:
		go a.pick(e)
	case *bt.EventGattOperationReceived:
		go func() {
			_, _ = chromedp.CallBrowser(
				a.ctx,
				bt.SimulateGATTOperationResponse,
				bt.SimulateGATTOperationResponseParams{Address: e.Address, Type: e.Type},
			)
		}()
	case *bt.EventDescriptorOperationReceived:
		a.inTurn(e.DescriptorID, true, func(conn ble.Conn, at attribute) func() {
			var value []byte
			if e.Type == bt.DescriptorOperationTypeWrite {
				_ = conn.WriteDescriptor(a.ctx, at.descriptor, e.Data)
			} else {
				value, _ = conn.ReadDescriptor(a.ctx, at.descriptor)
			}
			return func() {
				_, _ = chromedp.CallBrowser(
					a.ctx,
					bt.SimulateDescriptorOperationResponse,
					bt.SimulateDescriptorOperationResponseParams{
						DescriptorID: e.DescriptorID,
						Type:         e.Type,
						Data:         value,
					},
				)
			}
		})
	case *bt.EventCharacteristicOperationReceived:
		a.inTurn(
			e.CharacteristicID,
			e.WriteType != bt.CharacteristicWriteTypeWriteWithoutResponse,
			func(conn ble.Conn, at attribute) func() {
				answer := bt.SimulateCharacteristicOperationResponseParams{
					CharacteristicID: e.CharacteristicID,
					Type:             e.Type,
				}
				var err error
				if answer.Data, err = a.operate(conn, at.char, e); err != nil {
					answer.Code = 0x0e
				}
				return func() { _, _ = chromedp.CallBrowser(a.ctx, bt.SimulateCharacteristicOperationResponse, answer) }
			},
		)
	}
}

func (a *adapter) pick(prompt *deviceaccess.EventDeviceRequestPrompted) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, device := range prompt.Devices {
		if string(device.ID) == a.wanted.Load() && prompt.ID != a.lastPrompt {
			a.lastPrompt = prompt.ID
			go func() {
				_, _ = chromedp.Call(
					a.ctx,
					deviceaccess.SelectPrompt,
					deviceaccess.SelectPromptParams{ID: prompt.ID, DeviceID: device.ID},
				)
			}()
		}
	}
}

// inTurn notes an overlap itself, since the emulator accepts one. A write without response is not waited for.
func (a *adapter) inTurn(id string, awaited bool, work func(ble.Conn, attribute) (answer func())) {
	a.mu.Lock()
	defer a.mu.Unlock()
	at := a.attributes[id]
	conn, before, done := a.conns[at.address], a.turns[at.address], make(chan struct{})
	a.turns[at.address], a.overlapping = done, a.overlapping || a.inProgress[at.address] > 0 && !a.closing.Load()
	count := map[bool]int{true: 1}[awaited]
	a.inProgress[at.address] += count
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		answer := work(conn, at)
		a.mu.Lock()
		a.inProgress[at.address] -= count
		a.mu.Unlock()
		answer()
	}()
}

func (a *adapter) operate(
	conn ble.Conn,
	char *ble.Characteristic,
	e *bt.EventCharacteristicOperationReceived,
) ([]byte, error) {
	switch e.Type {
	case bt.CharacteristicOperationTypeRead:
		return conn.Read(a.ctx, char)
	case bt.CharacteristicOperationTypeWrite:
		return nil, conn.Write(a.ctx, char, e.Data, e.WriteType != bt.CharacteristicWriteTypeWriteWithoutResponse)
	case bt.CharacteristicOperationTypeSubscribeToNotifications:
		values := make(forwarder, 1000)
		go a.forward(char.UUID, values)
		return nil, conn.Subscribe(a.ctx, char, values)
	default:
		return nil, conn.Unsubscribe(a.ctx, char)
	}
}

type forwarder chan []byte

func (f forwarder) Lost(error) {}

func (f forwarder) Notify(_ time.Time, value []byte) {
	select {
	case f <- value:
	default:
	}
}

func (a *adapter) forward(uuid ble.UUID, values forwarder) {
	for {
		select {
		case value := <-values:
			_, _ = chromedp.Run(
				a.ctx,
				chromedp.Evaluate[bool](fmt.Sprintf("notify(%q, %q), true", uuid, hex.EncodeToString(value))),
			)
		case <-a.ctx.Done():
			return
		}
	}
}

// add chooses a device as the owner does, and waits for its card.
func (a *adapter) add(address string) {
	a.t.Helper()
	const inThisTab = `[...document.querySelectorAll(".cards article")].filter((card) => card.textContent.includes("In this tab")).length`
	a.sees("Your devices")
	before := a.text(inThisTab)
	a.wanted.Store(address)
	a.click("Add a device")
	a.await(inThisTab + " > " + before)
}
