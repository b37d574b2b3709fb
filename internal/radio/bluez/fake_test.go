package bluez_test

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const (
	adapterPath = dbus.ObjectPath("/org/bluez/hci0")
	devicePath  = adapterPath + "/dev_C0_00_00_00_00_01"

	adapter1        = "org.bluez.Adapter1"
	device1         = "org.bluez.Device1"
	characteristic1 = "org.bluez.GattCharacteristic1"
)

type (
	dict    = map[string]dbus.Variant
	methods = map[string]any
	tree    = map[dbus.ObjectPath]map[string]dict
)

func variants(pairs ...any) dict {
	d := dict{}
	for i := 0; i < len(pairs); i += 2 {
		d[pairs[i].(string)] = dbus.MakeVariant(pairs[i+1])
	}
	return d
}

// startBus runs a private message bus, with extra policy rules, and returns its address.
func startBus(t *testing.T, rules string) string {
	testenv.Require(t, "dbus-daemon")
	dir, err := os.MkdirTemp("", "bus") //nolint:usetesting // a socket's path must be short
	require.NoError(t, err)
	config := filepath.Join(dir, "bus.conf")
	require.NoError(
		t,
		os.WriteFile(config, fmt.Appendf(nil, `<busconfig><listen>unix:path=%s/socket</listen><auth>EXTERNAL</auth>
		<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>%s</policy></busconfig>`, dir, rules), 0o600),
	)
	daemon := exec.CommandContext(
		context.Background(),
		"dbus-daemon",
		"--nofork",
		"--print-address",
		"--config-file",
		config,
	)
	output, err := daemon.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, daemon.Start())
	t.Cleanup(func() {
		assert.NoError(t, daemon.Process.Kill())
		assert.Error(t, daemon.Wait())
		assert.NoError(t, os.RemoveAll(dir))
	})
	address, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(address)
}

func newRadio(t *testing.T, options bluez.Options) *bluez.Radio {
	if options.Sysfs == nil {
		options.Sysfs = fstest.MapFS{}
	}
	radio := bluez.New(options)
	t.Cleanup(func() { assert.NoError(t, radio.Close()) })
	return radio
}

// fake is bluetoothd in front of a simulated device. It has the habits of the real
// one that matter to a client, and faults that the virtual machine cannot produce.
type fake struct {
	t       *testing.T
	address string
	bus     *dbus.Conn
	device  *bletest.Peripheral

	treeMu sync.Mutex
	tree   tree

	mu    sync.Mutex
	conn  ble.Conn
	table *ble.Table
	// defaultAgent is nil while a desktop's, which agrees to everything, has that place.
	defaultAgent dbus.BusObject
	// aborts is how many more attempts to connect fail; hang makes the rest wait for Disconnect.
	aborts  int
	hang    chan struct{}
	pending int
	// linksUnannounced leaves out the signal that a link is up, as the real one sometimes does.
	linksUnannounced atomic.Bool
	// isLosingLink makes requests for the MTU and writes fail, as they do just before the real one reports a lost link.
	isLosingLink atomic.Bool
}

func startFake(t *testing.T, address string, device *bletest.Peripheral) *fake {
	bus, err := dbus.Connect(address)
	require.NoError(t, err)
	f := &fake{t: t, address: address, bus: bus, device: device, tree: tree{}}
	ok := func() *dbus.Error { return nil }
	f.export("/", "org.freedesktop.DBus.ObjectManager", methods{"GetManagedObjects": f.snapshot})
	f.export("/org/bluez", "org.bluez.AgentManager1", methods{
		"RegisterAgent": func(dbus.ObjectPath, string) *dbus.Error { return nil },
		"RequestDefaultAgent": func(sender dbus.Sender, path dbus.ObjectPath) *dbus.Error {
			return f.locked(func() { f.defaultAgent = bus.Object(string(sender), path) })
		},
		"UnregisterAgent": func(dbus.ObjectPath) *dbus.Error { return f.locked(func() { f.defaultAgent = nil }) },
	})
	f.add(adapterPath, adapter1, variants("Address", "00:11:22:33:44:55", "Powered", true), methods{
		"SetDiscoveryFilter": func(dict) *dbus.Error { return nil },
		"StartDiscovery":     f.advertise,
		"StopDiscovery":      ok,
		"RemoveDevice":       f.removeDevice,
	})
	_, err = bus.RequestName("org.bluez", 0)
	require.NoError(t, err)

	var following sync.WaitGroup
	following.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			_ = f.locked(f.followLocked)
		}
	})
	t.Cleanup(func() {
		following.Wait()
		assert.NoError(t, bus.Close())
		_ = f.locked(f.dropLocked)
	})
	return f
}

func (f *fake) central() *bletest.Central {
	return &bletest.Central{T: f.t, Radio: newRadio(f.t, bluez.Options{BusAddress: f.address}), ID: bletest.ReferenceID}
}

func (f *fake) locked(do func()) *dbus.Error {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
	return nil
}

func (f *fake) export(path dbus.ObjectPath, iface string, table methods) {
	f.treeMu.Lock() // godbus does not lock all of this itself
	defer f.treeMu.Unlock()
	assert.NoError(f.t, f.bus.ExportMethodTable(table, path, iface))
}

func (f *fake) snapshot() (tree, *dbus.Error) {
	f.treeMu.Lock()
	defer f.treeMu.Unlock()
	return maps.Clone(f.tree), nil
}

func (f *fake) properties(path dbus.ObjectPath, iface string) dict {
	all, _ := f.snapshot()
	return all[path][iface]
}

func (f *fake) add(path dbus.ObjectPath, iface string, properties dict, table methods) {
	f.export(path, iface, table)
	f.export(path, "org.freedesktop.DBus.Properties", methods{
		"GetAll": func(iface string) (dict, *dbus.Error) { return f.properties(path, iface), nil },
		"Get": func(iface, name string) (dbus.Variant, *dbus.Error) {
			if value, ok := f.properties(path, iface)[name]; ok && !f.losesLink() {
				return value, nil
			}
			return dbus.Variant{}, dbus.NewError("org.freedesktop.DBus.Error.InvalidArgs", nil)
		},
	})
	f.treeMu.Lock()
	defer f.treeMu.Unlock()
	f.tree[path] = map[string]dict{iface: properties}
	_ = f.bus.Emit("/", "org.freedesktop.DBus.ObjectManager.InterfacesAdded", path, f.tree[path])
}

func (f *fake) removeBelow(prefix dbus.ObjectPath) {
	f.treeMu.Lock()
	defer f.treeMu.Unlock()
	for path, interfaces := range f.tree {
		for iface := range interfaces {
			if strings.HasPrefix(string(path), string(prefix)) {
				delete(f.tree, path)
				_ = f.bus.Emit("/", "org.freedesktop.DBus.ObjectManager.InterfacesRemoved", path, []string{iface})
			}
		}
	}
}

func (f *fake) set(path dbus.ObjectPath, iface string, changes dict) {
	f.treeMu.Lock()
	defer f.treeMu.Unlock()
	if merged := maps.Clone(f.tree[path][iface]); merged != nil {
		maps.Copy(merged, changes)
		f.tree[path] = map[string]dict{iface: merged}
		if !f.linksUnannounced.Load() || changes["Connected"].Value() != true {
			_ = f.bus.Emit(path, "org.freedesktop.DBus.Properties.PropertiesChanged", iface, changes, []string{})
		}
	}
}

// advertise reports the device in two parts, as an advertisement and its scan response.
func (f *fake) advertise() *dbus.Error {
	assert.NoError(f.t, f.device.Scan(context.Background(), func(adv ble.Advertisement) {
		if f.properties(devicePath, device1) == nil {
			f.add(
				devicePath,
				device1,
				variants("Address", adv.ID),
				methods{"Connect": f.connect, "Disconnect": f.disconnect, "Pair": f.pair},
			)
		}
		f.set(devicePath, device1, variants("RSSI", int16(-60), "UUIDs", []string{ble.ShortUUID(0x180f).String()},
			"ManufacturerData", map[uint16]dbus.Variant{0xffff: dbus.MakeVariant(adv.ManufacturerData[0xffff])}))
		f.set(devicePath, device1, variants("Name", adv.Name,
			"ServiceData", variants(ble.ShortUUID(0x180f).String(), adv.ServiceData[ble.ShortUUID(0x180f)])))
	}))
	return nil
}

func (f *fake) id() string { return f.properties(devicePath, device1)["Address"].Value().(string) }

func failed(text string) *dbus.Error { return dbus.NewError("org.bluez.Error.Failed", []any{text}) }

func (f *fake) connect() *dbus.Error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.aborts > 0 {
		f.aborts--
		f.set(devicePath, device1, variants("Connected", true))
		time.AfterFunc(150*time.Millisecond, func() { f.set(devicePath, device1, variants("Connected", false)) })
		return failed("le-connection-abort-by-local")
	}
	if hang := f.hang; hang != nil {
		f.pending++
		f.mu.Unlock()
		<-hang
		f.mu.Lock()
		f.pending--
		return failed("le-connection-abort-by-local")
	}
	var err error
	f.conn, err = f.device.Connect(context.Background(), f.id())
	assert.NoError(f.t, err)
	f.set(devicePath, device1, variants("Connected", true))
	return nil
}

func (f *fake) disconnect() *dbus.Error {
	return f.locked(func() {
		if f.hang != nil {
			close(f.hang)
			f.hang = nil
		}
		f.dropLocked()
	})
}

// losesLink returns isLosingLink. If that is set, it also drops the link a little later, once the caller has failed.
func (f *fake) losesLink() bool {
	if f.isLosingLink.Load() {
		time.AfterFunc(20*time.Millisecond, func() { _ = f.locked(f.dropLocked) })
	}
	return f.isLosingLink.Load()
}

func (f *fake) dropLocked() {
	if f.conn != nil {
		assert.NoError(f.t, f.conn.Close(context.Background()))
		f.conn, f.table = nil, nil
		f.set(devicePath, device1, variants("ServicesResolved", false, "Connected", false))
		f.removeBelow(devicePath + "/")
	}
}

// followLocked resolves services some time after connecting, and shows what the device has done.
func (f *fake) followLocked() {
	if f.conn == nil {
		return
	}
	switch table, err := f.conn.Discover(context.Background()); {
	case err != nil:
		f.dropLocked()
	case table != f.table:
		f.table = table
		f.removeBelow(devicePath + "/")
		f.publish(f.conn, table)
		f.set(devicePath, device1, variants("ServicesResolved", true))
	}
}

func (f *fake) pair() *dbus.Error {
	pairing, err := f.device.Pair(context.Background(), f.id(), ble.PairingPrompts{})
	assert.NoError(f.t, err)
	f.set(devicePath, device1, variants("Paired", true, "Address", pairing.ID))
	return nil
}

func (f *fake) removeDevice(dbus.ObjectPath) *dbus.Error {
	_, err := f.device.Unpair(context.Background(), f.id())
	assert.NoError(f.t, err)
	f.removeBelow(devicePath)
	return nil
}

func (f *fake) publish(conn ble.Conn, table *ble.Table) {
	for _, s := range table.Services {
		service := dbus.ObjectPath(fmt.Sprintf("%s/service%04x", devicePath, s.Handle))
		f.add(service, "org.bluez.GattService1", variants("UUID", s.UUID.String()), methods{})
		for _, c := range s.Characteristics {
			char := &fakeCharacteristic{f, conn, c, dbus.ObjectPath(fmt.Sprintf("%s/char%04x", service, c.Handle))}
			f.add(
				char.path,
				characteristic1,
				variants(
					"UUID",
					c.UUID.String(),
					"Service",
					service,
					"Flags",
					c.Properties,
					"MTU",
					uint16(conn.MTU(context.Background())),
				),
				methods{
					"ReadValue":   char.read,
					"WriteValue":  char.write,
					"StartNotify": char.start,
					"StopNotify":  char.stop,
				},
			)
			for _, d := range c.Descriptors {
				f.add(dbus.ObjectPath(fmt.Sprintf("%s/desc%04x", char.path, d.Handle)), "org.bluez.GattDescriptor1",
					variants("UUID", d.UUID.String(), "Characteristic", char.path),
					methods{"ReadValue": func(dict) ([]byte, *dbus.Error) {
						value, err := conn.ReadDescriptor(context.Background(), d)
						return value, asBlueZ(err)
					}, "WriteValue": func(value []byte, _ dict) *dbus.Error {
						return asBlueZ(conn.WriteDescriptor(context.Background(), d, value))
					}})
			}
		}
	}
}

func asBlueZ(err error) *dbus.Error {
	if err == nil {
		return nil
	}
	if code, ok := ble.AsError(err).Details["att_error"]; ok {
		return failed(fmt.Sprintf("Operation failed with ATT error: 0x%02x", code))
	}
	return failed("Operation failed")
}

type fakeCharacteristic struct {
	f    *fake
	conn ble.Conn
	char *ble.Characteristic
	path dbus.ObjectPath
}

// read pairs by itself if the default agent lets it, and signals the value before it replies.
func (c *fakeCharacteristic) read(options dict) ([]byte, *dbus.Error) {
	value, err := c.conn.Read(context.Background(), c.char)
	if err != nil && ble.AsError(err).Reason == ble.PermissionDenied {
		var agent dbus.BusObject
		_ = c.f.locked(func() { agent = c.f.defaultAgent })
		if agent != nil && agent.Call("org.bluez.Agent1.RequestAuthorization", 0, devicePath).Err != nil {
			<-c.conn.Done() // the channel stays suspended
			return nil, failed("Operation failed")
		}
		_ = c.f.pair()
		return c.read(options)
	}
	if err == nil {
		c.Notify(time.Now(), value)
	}
	return value, asBlueZ(err)
}

// write picks a request when it is given no type.
func (c *fakeCharacteristic) write(value []byte, options dict) *dbus.Error {
	if c.f.losesLink() {
		return failed("Failed to initiate write")
	}
	return asBlueZ(c.conn.Write(context.Background(), c.char, value, options["type"].Value() != "command"))
}

func (c *fakeCharacteristic) start() *dbus.Error {
	return asBlueZ(c.conn.Subscribe(context.Background(), c.char, c))
}

func (c *fakeCharacteristic) stop() *dbus.Error {
	_ = c.conn.Unsubscribe(context.Background(), c.char)
	return nil
}

func (c *fakeCharacteristic) Notify(_ time.Time, value []byte) {
	c.f.set(c.path, characteristic1, variants("Value", value))
}

func (c *fakeCharacteristic) Lost(error) {}
