package link_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
)

const slowDevice = `
devices:
  - id: slow
    latency: 200ms
    services:
      - uuid: ffe0
        characteristics:
          - uuid: ffe1
            properties: [read, write, notify]
            notify: {every: 1s, counter: 1000}
            replies: [{when: {hex: dd}, disconnect: true, after: 100ms}]
          - {uuid: ffe2, properties: [read], latency: 1h}
          - {uuid: ffe3, properties: [read], latency: 10s}
`

type bench struct {
	*link.Link
	device            *bletest.Peripheral
	char, stuck, slow *ble.Characteristic
}

func (b bench) activity() sim.Activity { return b.device.Activity("slow") }

func (b bench) write(ctx context.Context, value byte) error {
	return b.Write(ctx, link.Write{To: b.char, Value: []byte{value}, Kind: ble.WithResponse})
}

func run(t *testing.T, test func(*testing.T, bench)) { runOn(t, slowDevice, test) }

func runOn(t *testing.T, simulation string, test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		device := bletest.NewPeripheral(t, simulation)
		conn, err := device.Connect(t.Context(), "slow")
		require.NoError(t, err)
		l := link.New(conn)
		defer func() { require.NoError(t, l.Close(t.Context())) }()
		table, err := l.Discover(t.Context())
		require.NoError(t, err)
		chars := table.Services[0].Characteristics
		test(t, bench{l, device, chars[0], chars[1], chars[2]})
	})
}

func within(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

func TestAnAbandonedRequestStillHoldsTheConnection(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		_, err := b.Read(within(t, 50*time.Millisecond), b.char)
		bletest.RequireReason(t, err, ble.Timeout)
		require.NoError(t, b.write(t.Context(), 1))
		require.Zero(t, b.activity().Overlaps)
	})
}

func TestAWriteThatExpiresWaitingIsNeverSent(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		require.ErrorIs(t, b.write(within(t, 50*time.Millisecond), 1), link.ErrOutcomeUnknown)
		err := b.write(within(t, 50*time.Millisecond), 2)
		require.True(t, bletest.RequireReason(t, err, ble.Timeout).Retryable)
		time.Sleep(time.Minute)
		require.Equal(t, []string{"01"}, b.device.WrittenHex())
	})
}

func TestAWriteWhoseReplyIsLostHasAnUnknownOutcome(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		failure := bletest.RequireReason(t, b.write(t.Context(), 0xdd), ble.DeviceUnavailable)
		require.ErrorIs(t, &failure, link.ErrOutcomeUnknown)
		require.False(t, failure.Retryable)
		<-b.Done()
		require.ErrorIs(t, b.write(t.Context(), 2), ble.ErrLinkEnded)
		require.Equal(t, []string{"dd"}, b.device.WrittenHex())
	})
}

func TestPermitHasTheLastWord(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		write := link.Write{To: b.char, Value: []byte{1}, Kind: ble.WithResponse}
		write.Permit = func(context.Context) error { return ble.Errorf(ble.GuardDenied, "no") }
		bletest.RequireReason(t, b.Write(t.Context(), write), ble.GuardDenied)
		write.Permit = func(context.Context) error { panic("a fault") }
		bletest.RequireReason(t, b.Write(t.Context(), write), ble.UnexpectedError)
		require.NoError(t, b.write(t.Context(), 2))
		require.Equal(t, []string{"02"}, b.device.WrittenHex())
	})
}

func TestAStopOvertakesAFullQueue(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		var waiting sync.WaitGroup
		waiting.Go(func() { assert.NoError(t, b.write(t.Context(), 1)) })
		synctest.Wait()
		for range 256 {
			waiting.Go(func() { assert.ErrorContains(t, b.write(t.Context(), 2), "discarded") })
		}
		synctest.Wait()
		require.ErrorContains(t, b.write(t.Context(), 3), "already waiting")

		require.NoError(t, errorOf(b.Stop(frames(0), 0)()))
		waiting.Wait()
		require.Equal(t, []string{"01", "00"}, b.device.WrittenHex())
	})
}

func TestListenersShareOneSubscriptionAndBlockNothing(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		var early, late bletest.Recorder
		first, err := b.Listen(t.Context(), b.char, &early)
		require.NoError(t, err)
		time.Sleep(time.Second)
		second, err := b.Listen(t.Context(), b.char, &late)
		require.NoError(t, err)
		require.NoError(t, b.write(within(t, 201*time.Millisecond), 1))
		time.Sleep(time.Second)
		require.NoError(t, first.Close(t.Context()))
		time.Sleep(time.Second)

		require.Equal(t, []string{"\x00\x00\x00\x00", "\x01\x00\x00\x00"}, early.Values())
		require.Equal(t, []string{"\x01\x00\x00\x00", "\x02\x00\x00\x00"}, late.Values())
		require.NoError(t, second.Close(t.Context()))
		require.Zero(t, b.activity().Subscriptions)
	})
}

func TestAnAbandonedSubscriptionIsUndone(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		_, err := b.Listen(within(t, 50*time.Millisecond), b.char, &bletest.Recorder{})
		bletest.RequireReason(t, err, ble.Timeout)
		require.Equal(t, 1, b.activity().Subscriptions)
		time.Sleep(time.Second)
		require.Zero(t, b.activity().Subscriptions)
	})
}

func TestADeviceThatNeverAnswersEndsTheLink(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		_, err := b.Read(within(t, time.Second), b.stuck)
		bletest.RequireReason(t, err, ble.Timeout)
		require.ErrorContains(t, b.write(t.Context(), 1), "stopped answering")
		require.Empty(t, b.device.Writes())
	})
}

func errorOf[T any](_ T, err error) error { return err }
