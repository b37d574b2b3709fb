//go:build rigguest

// Package guest holds the tests that run inside the virtual machine, on real bluetoothd.
package guest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

const (
	centralAdapter    = dbus.ObjectPath("/org/bluez/hci0")
	peripheralAdapter = dbus.ObjectPath("/org/bluez/hci1")
	peripheralAddress = "00:AA:01:01:00:01"

	characteristicInterface = "org.bluez.GattCharacteristic1"
	propertiesInterface     = "org.freedesktop.DBus.Properties"
)

type (
	dict    = map[string]dbus.Variant
	objects map[dbus.ObjectPath]map[string]dict
)

func (o objects) GetManagedObjects() (objects, *dbus.Error) { return o, nil }

type advertisement dict

func (a advertisement) GetAll(string) (dict, *dbus.Error) { return a, nil }

// peripheral serves a simulated device from hci1, through bluetoothd's GATT server.
type peripheral struct {
	t       *testing.T
	bus     *dbus.Conn
	device  *bletest.Peripheral
	monitor *monitor
	order   requestOrder

	// mu also keeps requests to the simulation from overlapping.
	mu    sync.Mutex
	conn  ble.Conn
	table *ble.Table
	app   dbus.ObjectPath
	apps  int
}

func serve(t *testing.T, device *bletest.Peripheral) *peripheral {
	p := &peripheral{t: t, device: device, monitor: startMonitor(t)}
	bus, err := dbus.ConnectSystemBus(dbus.WithIncomingInterceptor(p.order.note))
	require.NoError(t, err)
	p.bus = bus

	// The real stack enforces encryption, so the simulation need not.
	_, err = device.Pair(t.Context(), bletest.ReferenceID, ble.PairingPrompts{})
	require.NoError(t, err)
	p.reconnect()
	p.publish()
	p.pairAs("NoInputNoOutput", &agent{})
	p.advertise()

	var following sync.WaitGroup
	following.Go(p.follow)
	t.Cleanup(func() {
		following.Wait()
		p.eachDevice(
			centralAdapter,
			func(device dbus.ObjectPath) { p.call(centralAdapter, "org.bluez.Adapter1.RemoveDevice", device) },
		)
		p.eachDevice(
			peripheralAdapter,
			func(device dbus.ObjectPath) { p.call(peripheralAdapter, "org.bluez.Adapter1.RemoveDevice", device) },
		)
		p.call(
			peripheralAdapter,
			"org.bluez.LEAdvertisingManager1.UnregisterAdvertisement",
			dbus.ObjectPath("/advertisement"),
		)
		p.call(peripheralAdapter, "org.bluez.GattManager1.UnregisterApplication", p.app)
		assert.NoError(t, bus.Close())
		assert.NoError(t, p.conn.Close(context.Background()))
	})
	return p
}

func (p *peripheral) call(path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	return p.bus.Object("org.bluez", path).Call(method, 0, args...)
}

func (p *peripheral) must(path dbus.ObjectPath, method string, args ...any) {
	assert.NoError(p.t, p.call(path, method, args...).Err, method)
}

func (p *peripheral) devices(adapter dbus.ObjectPath) map[dbus.ObjectPath]dict {
	var all objects
	assert.NoError(p.t, p.call("/", "org.freedesktop.DBus.ObjectManager.GetManagedObjects").Store(&all))
	devices := map[dbus.ObjectPath]dict{}
	for path, interfaces := range all {
		if device := interfaces["org.bluez.Device1"]; device["Adapter"].Value() == adapter {
			devices[path] = device
		}
	}
	return devices
}

func (p *peripheral) eachDevice(adapter dbus.ObjectPath, do func(dbus.ObjectPath)) {
	for path := range p.devices(adapter) {
		do(path)
	}
}

// sees reports a property, such as Connected or Paired, of the central as the peripheral sees it.
func (p *peripheral) sees(property string) bool {
	for _, device := range p.devices(peripheralAdapter) {
		if device[property].Value() == true {
			return true
		}
	}
	return false
}

func (p *peripheral) reconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	p.conn, err = p.device.Connect(context.Background(), bletest.ReferenceID)
	assert.NoError(p.t, err)
	p.table, err = p.conn.Discover(context.Background())
	assert.NoError(p.t, err)
}

// follow carries out on the real stack what the simulation does: a disconnect, or a new table.
func (p *peripheral) follow() {
	for ; p.t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
		switch table, err := p.conn.Discover(context.Background()); {
		case err != nil:
			p.eachDevice(
				peripheralAdapter,
				func(device dbus.ObjectPath) { p.call(device, "org.bluez.Device1.Disconnect") },
			)
			p.reconnect() // only now, so that no write on the old link reaches the new one
		case table != p.table:
			p.must(peripheralAdapter, "org.bluez.GattManager1.UnregisterApplication", p.app)
			p.mu.Lock()
			p.table = table
			p.mu.Unlock()
			p.publish()
		}
	}
}

func (p *peripheral) publish() {
	p.apps++
	p.app = dbus.ObjectPath(fmt.Sprintf("/app%d", p.apps))
	all := objects{}
	for _, s := range p.table.Services {
		service := dbus.ObjectPath(fmt.Sprintf("%s/s%04x", p.app, s.Handle))
		all[service] = map[string]dict{"org.bluez.GattService1": variants("UUID", s.UUID.String(), "Primary", true)}
		for _, c := range s.Characteristics {
			path := dbus.ObjectPath(fmt.Sprintf("%s/c%04x", service, c.Handle))
			flags := strings.Fields(strings.Trim(fmt.Sprint(c.Properties), "[]"))
			if c.UUID == bletest.Protected {
				flags = []string{"encrypt-read"}
			}
			all[path] = map[string]dict{
				characteristicInterface: variants("UUID", c.UUID.String(), "Service", service, "Flags", flags),
			}
			served := &characteristic{p, path, c.Handle}
			assert.NoError(p.t, p.bus.Export(served, path, characteristicInterface))
			for _, d := range c.Descriptors {
				if d.UUID == ble.ClientConfiguration {
					continue // bluetoothd adds its own
				}
				at := dbus.ObjectPath(fmt.Sprintf("%s/d%04x", path, d.Handle))
				all[at] = map[string]dict{
					"org.bluez.GattDescriptor1": variants(
						"UUID",
						d.UUID.String(),
						"Characteristic",
						path,
						"Flags",
						[]string{"read", "write"},
					),
				}
				assert.NoError(p.t, p.bus.Export(descriptor{served, d.UUID}, at, "org.bluez.GattDescriptor1"))
			}
		}
	}
	assert.NoError(p.t, p.bus.Export(all, p.app, "org.freedesktop.DBus.ObjectManager"))
	p.must(peripheralAdapter, "org.bluez.GattManager1.RegisterApplication", p.app, dict{})
}

func (p *peripheral) advertise() {
	require.NoError(p.t, p.device.Scan(p.t.Context(), func(adv ble.Advertisement) {
		manufacturerData, serviceData := map[uint16]dbus.Variant{}, dict{}
		var services []string
		for company, data := range adv.ManufacturerData {
			manufacturerData[company] = dbus.MakeVariant(data)
		}
		for service, data := range adv.ServiceData {
			serviceData[service.Compact()] = dbus.MakeVariant(data)
		}
		for _, service := range adv.ServiceUUIDs {
			services = append(services, service.Compact())
		}
		assert.NoError(
			p.t,
			p.bus.Export(advertisement(variants(
				"Type",
				"peripheral",
				"LocalName",
				adv.Name,
				"Discoverable",
				true,
				"ServiceUUIDs",
				services,
				"ManufacturerData",
				manufacturerData,
				"ServiceData",
				serviceData,
			)), "/advertisement", propertiesInterface),
		)
	}))
	p.must(
		peripheralAdapter,
		"org.bluez.LEAdvertisingManager1.RegisterAdvertisement",
		dbus.ObjectPath("/advertisement"),
		dict{},
	)
}

func variants(pairs ...any) dict {
	d := dict{}
	for i := 0; i < len(pairs); i += 2 {
		d[pairs[i].(string)] = dbus.MakeVariant(pairs[i+1])
	}
	return d
}

type descriptor struct {
	of   *characteristic
	uuid ble.UUID
}

func (d descriptor) ReadValue(call dbus.Message, _ dict) (value []byte, failure *dbus.Error) {
	defer d.of.p.order.awaitTurn(call)()
	failure = d.of.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) (err error) {
		value, err = conn.ReadDescriptor(ctx, char.Descriptor(d.uuid))
		return err
	})
	return value, failure
}

func (d descriptor) WriteValue(call dbus.Message, value []byte, _ dict) *dbus.Error {
	defer d.of.p.order.awaitTurn(call)()
	return d.of.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) error {
		return conn.WriteDescriptor(ctx, char.Descriptor(d.uuid), value)
	})
}

type characteristic struct {
	p      *peripheral
	path   dbus.ObjectPath
	handle int
}

// simulate runs a request on the simulation's current connection.
func (c *characteristic) simulate(request func(context.Context, ble.Conn, *ble.Characteristic) error) *dbus.Error {
	c.p.mu.Lock()
	defer c.p.mu.Unlock()
	for _, char := range c.p.table.Filter(func(char *ble.Characteristic) bool { return char.Handle == c.handle }) {
		if err := request(context.Background(), c.p.conn, char); err != nil {
			return dbus.NewError("org.bluez.Error.Failed", []any{fmt.Sprint(ble.AsError(err).Details["att_error"])})
		}
	}
	return nil
}

func (c *characteristic) ReadValue(call dbus.Message, options dict) (value []byte, failure *dbus.Error) {
	defer c.p.order.awaitTurn(call)()
	failure = c.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) (err error) {
		value, err = conn.Read(ctx, char)
		return err
	})
	offset, _ := options["offset"].Value().(uint16)
	return value[min(int(offset), len(value)):], failure
}

func (c *characteristic) WriteValue(call dbus.Message, value []byte, _ dict) *dbus.Error {
	defer c.p.order.awaitTurn(call)()
	kind := c.p.monitor.kindOf(value)
	return c.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) error {
		return conn.Write(ctx, char, value, kind)
	})
}

func (c *characteristic) StartNotify(call dbus.Message) *dbus.Error {
	defer c.p.order.awaitTurn(call)()
	return c.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) error {
		return conn.Subscribe(ctx, char, c)
	})
}

func (c *characteristic) StopNotify(call dbus.Message) *dbus.Error {
	defer c.p.order.awaitTurn(call)()
	return c.simulate(func(ctx context.Context, conn ble.Conn, char *ble.Characteristic) error {
		return conn.Unsubscribe(ctx, char)
	})
}

func (c *characteristic) Confirm() *dbus.Error { return nil }

func (c *characteristic) Notify(at time.Time, value []byte) {
	// bluetoothd sends these as multiple-handle notifications, whose header has two more bytes, and loses what is over.
	const longest = 185 - 5
	if len(value) > longest {
		c.Notify(at, value[:longest])
		c.Notify(at, value[longest:])
		return
	}
	_ = c.p.bus.Emit(
		c.path,
		propertiesInterface+".PropertiesChanged",
		characteristicInterface,
		variants("Value", value),
		[]string{},
	)
}

func (c *characteristic) Lost(error) {}
