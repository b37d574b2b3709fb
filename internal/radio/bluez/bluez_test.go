package bluez_test

import (
	"context"
	"encoding/binary"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
)

func TestContract(t *testing.T) {
	bletest.Run(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
		return startFake(t, startBus(t, ""), p).central().Radio, bletest.ReferenceID
	})
}

// reference starts a fake in front of the reference device, with some of its text replaced.
func reference(t *testing.T, replacements ...string) (*fake, *bletest.Central) {
	f := startFake(
		t,
		startBus(t, ""),
		bletest.NewPeripheral(t, strings.NewReplacer(replacements...).Replace(bletest.Reference)),
	)
	return f, f.central()
}

func TestTwoAbortedAttemptsThenOneGoodConnection(t *testing.T) {
	f, c := reference(t)
	_ = f.locked(func() { f.aborts = 2 })
	c.Connect()
	require.Equal(t, "hello", c.Read(c.One(bletest.Echo)))
	require.Equal(t, 1, f.device.Activity(c.ID).Connects)
	timing := c.Conn.(ble.Timed).Timing()
	require.GreaterOrEqual(t, *timing.Connect, 300*time.Millisecond, "the failed attempts count as connecting")
	require.NotNil(t, timing.Discovery)
	require.NoError(t, c.Conn.Close(t.Context()))
	require.Zero(t, f.device.Activity(c.ID).Connections, "the link was ours to close")
}

func TestDiscoveryIsTimedThoughTheLinkIsNeverAnnounced(t *testing.T) {
	f, c := reference(t)
	f.linksUnannounced.Store(true)
	c.Connect()
	require.NotNil(t, c.Conn.(ble.Timed).Timing().Discovery)
}

func TestALinkThatAnotherProgramMadeBetweenAttemptsIsLeftUp(t *testing.T) {
	f, c := reference(t)
	c.Find()
	var attempts atomic.Int32
	f.export(devicePath, device1, methods{"Disconnect": f.disconnect, "Connect": func() *dbus.Error {
		if attempts.Add(1) > 1 {
			return failed("Operation already in progress")
		}
		f.set(devicePath, device1, variants("Connected", true))
		time.AfterFunc(50*time.Millisecond, func() {
			f.set(devicePath, device1, variants("Connected", false))
			_ = f.connect()
		})
		return failed("le-connection-abort-by-local")
	}})
	c.Connect()
	require.Zero(t, c.Conn.(ble.Timed).Timing())
	require.NoError(t, c.Conn.Close(t.Context()))
	require.Equal(t, 1, f.device.Activity(c.ID).Connections)
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct {
	context.Context
}

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestEndlessAbortsEndAtTheDeadlineWithNothingPending(t *testing.T) {
	f, c := reference(t)
	_ = f.locked(func() { f.aborts, f.hang = 3, make(chan struct{}) })
	c.Find()
	pending := func() (n int) {
		_ = f.locked(func() { n = f.pending })
		return n
	}
	ctx, expire := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := c.Radio.Connect(expiring{ctx}, c.ID)
		result <- err
	}()
	bletest.Eventually(t, "the fourth attempt is under way", func() bool { return pending() == 1 })
	expire()

	require.Contains(t, bletest.RequireReason(t, <-result, ble.Timeout).Message, "le-connection-abort-by-local")
	bletest.Eventually(t, "no attempt is pending", func() bool { return pending() == 0 })
}

// dawdler is a listener that lets the socket fill, as a busy process does.
type dawdler struct {
	bletest.Recorder
	seen int
}

func (d *dawdler) Notify(at time.Time, value []byte) {
	if d.seen++; d.seen%500 == 1 {
		time.Sleep(10 * time.Millisecond)
	}
	d.Recorder.Notify(at, value)
}

func TestTenThousandValuesSentBeforeTheConfirmationArriveInOrder(t *testing.T) {
	_, c := reference(t, "counter: 200", "counter: 10000")
	c.Connect()
	var slow dawdler
	require.NoError(t, c.Conn.Subscribe(c.Context(), c.One(bletest.Notifying), &slow))
	values := slow.Values()
	require.Len(t, values, 10_000)
	for i, value := range values {
		require.EqualValues(t, i, binary.LittleEndian.Uint32([]byte(value)))
	}
}

func TestTheWriteLimitFollowsTheMTU(t *testing.T) {
	f, c := reference(t)
	c.Connect()
	setMTU := func(value any) {
		all, _ := f.snapshot()
		for path := range all {
			f.set(path, characteristic1, variants("MTU", value))
		}
	}
	write := func() error {
		return c.Conn.Write(c.Context(), c.One(bletest.Echo), make([]byte, 21), ble.WithoutResponse)
	}

	setMTU("absent, as before BlueZ 5.62")
	require.Zero(t, c.Conn.MTU(t.Context()))
	require.ErrorContains(t, write(), "MTU is unknown")
	setMTU(uint16(23))
	require.ErrorContains(t, write(), "at most 20")
	require.Empty(t, f.device.Writes())

	setMTU(uint16(247))
	require.Equal(t, 247, c.Conn.MTU(t.Context()))
	require.NoError(t, write())
	require.Equal(t, []string{strings.Repeat("00", 21)}, f.device.WrittenHex())
}

func TestPairingRevealsTheIdentityAddress(t *testing.T) {
	const identity = "D0:00:00:00:00:99"
	_, c := reference(t, "rssi: -60", "pairing: {identity: "+identity+"}")
	c.Connect()
	pairing, err := c.Radio.(ble.Pairer).Pair(c.Context(), c.ID, ble.PairingPrompts{})
	require.NoError(t, err)
	require.Equal(t, identity, pairing.ID)
	require.Equal(t, identity, c.Conn.ID())
	require.NoError(t, c.Conn.Close(t.Context()))

	// bluetoothd still has the device under the path of its private address.
	c.ID = identity
	c.Connect()
	require.Equal(t, "secret", c.Read(c.One(bletest.Protected)))
}

func TestTheDesktopGetsItsAgentBack(t *testing.T) {
	f, c := reference(t)
	c.Connect()
	bletest.Eventually(t, "the guard stands down", func() (down bool) {
		_ = f.locked(func() { down = f.defaultAgent == nil })
		return down
	})
}

func TestSignalsFromOtherProgramsAreIgnored(t *testing.T) {
	f, c := reference(t)
	c.Connect()
	answers := c.Subscribe(bletest.Answer)
	other, err := dbus.Connect(f.address)
	require.NoError(t, err)
	defer other.Close()
	var names []string
	require.NoError(t, other.BusObject().Call("org.freedesktop.DBus.ListNames", 0).Store(&names))
	for _, name := range names {
		if strings.HasPrefix(name, ":") {
			body := []any{device1, variants("Connected", false), []string{}}
			other.Send(&dbus.Message{Type: dbus.TypeSignal, Body: body, Headers: map[dbus.HeaderField]dbus.Variant{
				dbus.FieldDestination: dbus.MakeVariant(name),
				dbus.FieldPath:        dbus.MakeVariant(devicePath),
				dbus.FieldInterface: dbus.MakeVariant(
					"org.freedesktop.DBus.Properties",
				),
				dbus.FieldMember:    dbus.MakeVariant("PropertiesChanged"),
				dbus.FieldSignature: dbus.MakeVariant(dbus.SignatureOf(body...)),
			}}, nil)
		}
	}
	require.NoError(t, other.BusObject().Call("org.freedesktop.DBus.GetId", 0).Err)

	c.Command("ping")
	require.Equal(t, []string{"pong"}, answers.Await(t, 1))
}

func TestTheRadioOutlivesBluetoothd(t *testing.T) {
	f, c := reference(t)
	c.Connect()
	answers := c.Subscribe(bletest.Answer)
	require.NoError(t, f.bus.Close())
	require.ErrorContains(t, answers.AwaitLoss(t), "bluetoothd stopped")

	startFake(t, f.address, f.device)
	c.Connect()
	require.Equal(t, "hello", c.Read(c.One(bletest.Echo)))
}

func TestEachProblemHasItsOwnRemedy(t *testing.T) {
	withDaemon := func(t *testing.T, rules string, change func(*fake)) bluez.Options {
		f := startFake(t, startBus(t, rules), bletest.NewPeripheral(t, bletest.Reference))
		change(f)
		return bluez.Options{BusAddress: f.address}
	}
	unpowered := func(rfkill string) func(*testing.T) bluez.Options {
		return func(t *testing.T) bluez.Options {
			options := withDaemon(t, "", func(f *fake) { f.set(adapterPath, adapter1, variants("Powered", false)) })
			options.Sysfs = fstest.MapFS{"class/bluetooth/hci0/rfkill3/" + rfkill: {Data: []byte("1\n")}}
			return options
		}
	}
	for name, tc := range map[string]struct {
		machine          func(*testing.T) bluez.Options
		reason           ble.Reason
		problem, command string
	}{
		"no D-Bus": {func(t *testing.T) bluez.Options {
			return bluez.Options{BusAddress: "unix:path=" + filepath.Join(t.TempDir(), "none")}
		}, ble.ProtocolError, "no_dbus", "systemctl start dbus"},
		"no bluetoothd": {func(t *testing.T) bluez.Options {
			return bluez.Options{BusAddress: startBus(t, "")}
		}, ble.DeviceUnavailable, "no_bluetoothd", "systemctl enable --now bluetooth"},
		"no adapter": {func(t *testing.T) bluez.Options {
			return withDaemon(t, "", func(f *fake) { f.removeBelow(adapterPath) })
		}, ble.DeviceUnavailable, "no_adapter", "modprobe btusb"},
		"no permission": {func(t *testing.T) bluez.Options {
			return withDaemon(t, `<deny send_destination="org.bluez"/>`, func(*fake) {})
		}, ble.PermissionDenied, "no_permission", "usermod -aG bluetooth"},
		"flight mode":     {unpowered("soft"), ble.DeviceUnavailable, "blocked", "rfkill unblock bluetooth"},
		"hardware switch": {unpowered("hard"), ble.DeviceUnavailable, "blocked", "wireless switch"},
		"powered off":     {unpowered("persistent"), ble.DeviceUnavailable, "powered_off", "bluetoothctl power on"},
	} {
		t.Run(name, func(t *testing.T) {
			radio := newRadio(t, tc.machine(t))
			_, fromDoctor := radio.Adapter(t.Context())
			for _, err := range []error{fromDoctor, radio.Scan(t.Context(), nil)} {
				failure := bletest.RequireReason(t, err, tc.reason)
				require.Equal(t, tc.problem, failure.Details["problem"])
				require.Contains(t, failure.Hint, tc.command)
			}
		})
	}
}

func TestAdapterChoice(t *testing.T) {
	f, _ := reference(t)
	f.set(adapterPath, adapter1, variants("Powered", false))
	for _, name := range []string{"1", "2"} {
		f.add(
			"/org/bluez/hci"+dbus.ObjectPath(name),
			adapter1,
			variants("Address", "AA:00:00:00:00:0"+name, "Powered", true),
			methods{},
		)
	}
	for setting, want := range map[string]string{"": "hci1", "HCI2": "hci2", "aa:00:00:00:00:02": "hci2"} {
		adapter, err := newRadio(t, bluez.Options{BusAddress: f.address, Adapter: setting}).Adapter(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, adapter.Name)
	}
}

func TestALongWriteOnALinkThatIsGoingDownReportsTheLoss(t *testing.T) {
	for _, wasAskedBefore := range []bool{false, true} {
		f, c := reference(t)
		c.Connect()
		echo := c.One(bletest.Echo)
		if wasAskedBefore {
			require.Greater(t, c.Conn.MTU(c.Context()), ble.MinMTU)
		}
		f.isLosingLink.Store(true)
		err := c.Conn.Write(c.Context(), echo, make([]byte, ble.MinMTU), ble.WithoutResponse)
		require.ErrorIs(t, err, ble.ErrLinkEnded)
		require.Empty(t, f.device.Writes())
	}
}
