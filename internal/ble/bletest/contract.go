package bletest

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Attach returns a radio that reaches the peripheral until the test ends, and the
// peripheral's id on that radio.
type Attach func(t *testing.T, p *Peripheral) (ble.Radio, string)

type contractCase struct {
	name string
	run  func(*testing.T, *Central, *Peripheral)
}

// everyRadio has the cases that a recording must pass too.
var everyRadio = []contractCase{
	{"scan merges the advertisement", scanMergesTheAdvertisement},
	{"unknown device", unknownDevice},
	{"table", table},
	{"reads", reads},
	{"values arrive in order from the first", valuesArriveInOrder},
	{"a closed connection is final", closedIsFinal},
}

// Run checks a radio against the contract of ble.Radio, ble.Conn and ble.Pairer.
// Each case has a fresh reference peripheral.
func Run(t *testing.T, attach Attach) { run(t, attach, liveRadio) }

// RunInFakeTime is Run for a radio that waits on nothing outside the process.
func RunInFakeTime(t *testing.T, attach Attach) {
	for _, c := range liveRadio {
		t.Run(c.name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { c.check(t, attach) }) })
	}
}

// liveRadio has all the cases for a radio that reaches a real or simulated device.
var liveRadio = append([]contractCase{
	{"requests that cannot be served", requestsThatCannotBeServed},
	{"writes", writes},
	{"descriptor writes", descriptorWrites},
	{"a reply is delivered and a read is not", replyIsDeliveredAndReadIsNot},
	{"remote disconnect", remoteDisconnect},
	{"service changed", serviceChanged},
	{"pairing is never implicit", pairingIsNeverImplicit},
}, everyRadio...)

// RunBrowser is Run without the cases that Web Bluetooth cannot pass. Web Bluetooth shows no advertisement, handle or
// ATT error code, does not report a changed table, and leaves pairing to the system.
func RunBrowser(t *testing.T, attach Attach) {
	run(t, attach, []contractCase{
		{"unknown device", unknownDevice},
		{"table", table},
		{"reads", reads},
		{"values arrive in order from the first", valuesArriveInOrder},
		{"a closed connection is final", closedIsFinal},
		{"requests that cannot be served", requestsThatCannotBeServed},
		{"writes", writes},
		{"descriptor writes", descriptorWrites},
		{"a reply is delivered and a read is not", replyIsDeliveredAndReadIsNot},
		{"remote disconnect", remoteDisconnect},
	})
}

// RunRecording is Run for a radio that plays back a recording of the peripheral. It leaves out the cases that need a
// live device, and adds one that checks that every write is refused.
func RunRecording(t *testing.T, attach Attach) {
	run(t, attach, append([]contractCase{{"nothing can be changed", nothingCanBeChanged}}, everyRadio...))
}

func run(t *testing.T, attach Attach, cases []contractCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, attach) })
	}
}

func (c contractCase) check(t *testing.T, attach Attach) {
	peripheral := NewPeripheral(t, Reference)
	radio, id := attach(t, peripheral)
	c.run(t, &Central{T: t, Radio: radio, ID: id}, peripheral)
}

func nothingCanBeChanged(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	for _, kind := range []ble.WriteKind{ble.WithResponse, ble.WithoutResponse} {
		RequireReason(t, c.Conn.Write(c.Context(), c.One(Echo), []byte{1}, kind), ble.GuardDenied)
	}
	RequireReason(t, c.Conn.WriteDescriptor(c.Context(), c.One(Echo).Descriptors[0], []byte{1}), ble.GuardDenied)
	require.Equal(t, "hello", c.Read(c.One(Echo)))
	require.Empty(t, p.Writes())
	require.NotImplements(t, (*ble.Pairer)(nil), c.Radio)
	_, err := c.Conn.Read(c.Context(), c.One(Protected))
	RequireReason(t, err, ble.PermissionDenied)
	_, err = c.Conn.Read(c.Context(), c.One(Control))
	RequireReason(t, err, ble.ReplayMiss)
}

func closedIsFinal(t *testing.T, c *Central, _ *Peripheral) {
	c.Connect()
	answers := c.Subscribe(Answer)
	require.NoError(t, c.Conn.Close(c.Context()))
	<-c.Conn.Done()
	require.ErrorIs(t, answers.AwaitLoss(t), ble.ErrLinkEnded)
	_, err := c.Conn.Read(c.Context(), c.One(Echo))
	require.ErrorIs(t, err, ble.ErrLinkEnded)
}

func scanMergesTheAdvertisement(t *testing.T, c *Central, _ *Peripheral) {
	battery := ble.ShortUUID(0x180f)
	adv := c.Scan(func(adv ble.Advertisement) bool { return adv.Name != "" && len(adv.ServiceData) > 0 })
	require.Equal(t, "ref", adv.Name)
	require.Contains(t, adv.ServiceUUIDs, battery)
	require.Equal(t, map[uint16][]byte{0xffff: {1, 2}}, adv.ManufacturerData)
	require.Equal(t, map[ble.UUID][]byte{battery: {0x63}}, adv.ServiceData)
	require.True(t, adv.RSSI == nil || *adv.RSSI < 0, "an RSSI is real or missing")
	require.False(t, adv.Connected)
}

func unknownDevice(t *testing.T, c *Central, _ *Peripheral) {
	_, err := c.Radio.Connect(c.Context(), "C0:FF:FF:FF:FF:FF")
	RequireReason(t, err, ble.DeviceUnavailable)
}

func table(t *testing.T, c *Central, _ *Peripheral) {
	c.Connect()
	require.Equal(t, c.ID, c.Conn.ID())
	echo := c.One(Echo)
	require.Equal(t, ble.Properties{ble.PropRead, ble.PropWrite, ble.PropWriteWithoutResponse}, echo.Properties)
	require.Equal(t, uuid(0x100), echo.Service)
	require.Equal(t, ble.Properties{ble.PropIndicate}, c.One(Indicating).Properties)

	require.Len(t, echo.Descriptors, 1)
	require.Equal(t, ble.ShortUUID(0x2901), echo.Descriptors[0].UUID)
	description, err := c.Conn.ReadDescriptor(c.Context(), echo.Descriptors[0])
	require.NoError(t, err)
	require.Equal(t, "Echo", string(description))

	var repeated []string
	for _, char := range append(c.All(Twin), c.All(InTwinService)...) {
		repeated = append(repeated, c.Read(char))
	}
	require.ElementsMatch(t, []string{"twin-a", "twin-b", "first", "second"}, repeated)

	hidesHandles := c.Table.Partial || c.Radio.Name() == "corebluetooth"
	previous := 0
	for char := range c.Table.Characteristics() {
		require.True(t, char.Handle > previous || hidesHandles && char.Handle == 0, "handles rise")
		previous = char.Handle
	}
	again, err := c.Conn.Discover(c.Context())
	require.NoError(t, err)
	require.Same(t, c.Table, again)
}

func reads(t *testing.T, c *Central, _ *Peripheral) {
	c.Connect()
	require.Equal(t, "hello", c.Read(c.One(Echo)))

	_, err := c.Conn.Read(c.Context(), c.One(Failing))
	if refusal := RequireReason(t, err, ble.ProtocolError); !c.Table.Partial {
		require.EqualValues(t, 0x80, refusal.Details["att_error"])
	}
}

func requestsThatCannotBeServed(t *testing.T, c *Central, _ *Peripheral) {
	c.Connect()
	require.True(t, c.Find().Connected, "a connected device is still reported")
	_, err := c.Conn.Read(c.Context(), c.One(Control))
	RequireReason(t, err, ble.ProtocolError)

	hurried, cancel := context.WithTimeout(c.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = c.Conn.Read(hurried, c.One(Slow))
	RequireReason(t, err, ble.Timeout)
}

func writes(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	echo := c.One(Echo)
	fullest := ble.WriteLimit(ble.WithoutResponse, c.Conn.MTU(c.Context()))
	RequireReason(t, c.Conn.Write(c.Context(), echo, make([]byte, fullest+1), ble.WithoutResponse), ble.ConfigError)
	tooLong := make([]byte, ble.MaxValueLength+1)
	RequireReason(t, c.Conn.Write(c.Context(), echo, tooLong, ble.WithResponse), ble.ConfigError)
	RequireReason(t, c.Conn.Write(c.Context(), c.One(Control), []byte{1}, ble.WithoutResponse), ble.ProtocolError)

	for i, write := range []struct {
		value []byte
		kind  ble.WriteKind
	}{
		{[]byte("request"), ble.WithResponse},
		{[]byte("command"), ble.WithoutResponse},
		{bytes.Repeat([]byte{7}, fullest), ble.WithoutResponse},
		{bytes.Repeat([]byte("0123456789"), 50), ble.WithResponse},
	} {
		require.NoError(t, c.Conn.Write(c.Context(), echo, write.value, write.kind))
		Eventually(t, "the write arrives", func() bool { return len(p.Writes()) > i })
		received := p.Writes()
		require.Len(t, received, i+1)
		require.Equal(t, hex.EncodeToString(write.value), received[i].Hex)
		require.Equal(t, bool(write.kind), received[i].Response)
		require.Equal(t, string(write.value), c.Read(echo))
	}
}

func descriptorWrites(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	description := c.One(Echo).Descriptors[0]
	tooLong := make([]byte, ble.MaxValueLength+1)
	RequireReason(t, c.Conn.WriteDescriptor(c.Context(), description, tooLong), ble.ConfigError)
	configuration := c.One(Notifying).Descriptor(ble.ClientConfiguration)
	refusal := RequireReason(t, c.Conn.WriteDescriptor(c.Context(), configuration, []byte{1, 0}), ble.ConfigError)
	require.Contains(t, refusal.Hint, "Subscribe")

	require.NoError(t, c.Conn.WriteDescriptor(c.Context(), description, []byte("Left")))
	received := p.Writes()
	require.Len(t, received, 1)
	require.Equal(t, Echo, received[0].Characteristic)
	require.Equal(t, description.UUID, received[0].Descriptor)
	require.Equal(t, "4c656674", received[0].Hex)
	value, err := c.Conn.ReadDescriptor(c.Context(), description)
	require.NoError(t, err)
	require.Equal(t, "Left", string(value))
	require.Equal(t, "hello", c.Read(c.One(Echo)))
}

func valuesArriveInOrder(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	for uuid, count := range map[ble.UUID]int{Notifying: 200, Indicating: 20} {
		values := c.Subscribe(uuid).Await(t, count)
		require.Len(t, values, count)
		for i, value := range values {
			require.EqualValues(t, i, binary.LittleEndian.Uint32([]byte(value)))
		}
		require.NoError(t, c.Conn.Unsubscribe(c.Context(), c.One(uuid)))
	}
	Eventually(t, "the device has no subscriber", func() bool { return p.Activity(ReferenceID).Subscriptions == 0 })
	RequireReason(t, c.Conn.Subscribe(c.Context(), c.One(Echo), &Recorder{}), ble.ProtocolError)
}

func replyIsDeliveredAndReadIsNot(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	answers := c.Subscribe(Answer)
	Eventually(t, "the device has a subscriber", func() bool { return p.Activity(ReferenceID).Subscriptions == 1 })
	require.Equal(t, "idle", c.Read(c.One(Answer)))
	c.Command("ping")
	require.Equal(t, []string{"pong"}, answers.Await(t, 1))
}

func remoteDisconnect(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	old := c.Conn
	oldEcho := c.One(Echo)
	answers := c.Subscribe(Answer)
	require.NoError(t, old.Err())
	c.Command("drop")

	require.ErrorIs(t, answers.AwaitLoss(t), ble.ErrLinkEnded)
	<-old.Done()
	require.ErrorIs(t, old.Err(), ble.ErrLinkEnded)
	_, err := old.Read(c.Context(), oldEcho)
	require.ErrorIs(t, err, ble.ErrLinkEnded)
	require.NoError(t, old.Close(c.Context()))

	c.Connect()
	require.ErrorIs(t, c.Conn.Write(c.Context(), oldEcho, []byte{1}, ble.WithResponse), ble.ErrTableChanged)
	require.Equal(t, "hello", c.Read(c.One(Echo)))
	require.Len(t, p.Writes(), 1)
	Eventually(t, "the old subscription is gone", func() bool { return p.Activity(ReferenceID).Subscriptions == 0 })
}

func serviceChanged(t *testing.T, c *Central, p *Peripheral) {
	c.Connect()
	oldEcho := c.One(Echo)
	answers := c.Subscribe(Answer)
	c.Command("update")

	require.ErrorIs(t, answers.AwaitLoss(t), ble.ErrTableChanged)
	Eventually(t, "the new table is discovered", func() bool {
		var err error
		c.Table, err = c.Conn.Discover(c.Context())
		require.NoError(t, err)
		return len(c.All(Bootloader)) == 1
	})
	require.Empty(t, c.All(Echo))
	require.ErrorIs(t, c.Conn.Write(c.Context(), oldEcho, []byte{1}, ble.WithResponse), ble.ErrTableChanged)
	require.Equal(t, "bootloader", c.Read(c.One(Bootloader)))
	require.Len(t, p.Writes(), 1)
}

func pairingIsNeverImplicit(t *testing.T, c *Central, _ *Peripheral) {
	c.Connect()
	_, err := c.Conn.Read(c.Context(), c.One(Protected))
	RequireReason(t, err, ble.PermissionDenied)
	require.NoError(t, c.Conn.Close(c.Context()))
	require.False(t, c.Find().Paired)

	pairer, ok := c.Radio.(ble.Pairer)
	if !ok {
		return
	}
	for _, method := range []ble.PairingMethod{ble.JustWorks, ""} {
		pairing, err := pairer.Pair(c.Context(), c.ID, ble.PairingPrompts{})
		require.NoError(t, err)
		require.Equal(t, ble.Pairing{ID: c.ID, Method: method}, pairing)
	}
	c.Connect()
	require.Equal(t, "secret", c.Read(c.One(Protected)))
	for _, want := range []bool{true, false} {
		wasPaired, err := pairer.Unpair(c.Context(), c.ID)
		require.NoError(t, err)
		require.Equal(t, want, wasPaired)
	}
}
