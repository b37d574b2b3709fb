package hub_test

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
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

func TestTwentyCallsAtOnceShareOneConnectionAndNeverOverlap(t *testing.T) {
	inLab(t, tagWith("latency: 200ms", ""), func(t *testing.T, l lab) {
		var calls sync.WaitGroup
		for i := range 20 {
			calls.Go(func() {
				if i%2 == 0 {
					assert.NoError(t, l.write(owner, "ffe1", "01"))
				} else {
					assert.NoError(t, errorOf(l.tryRead("tag", "2a19")))
				}
			})
		}
		calls.Wait()
		activity := l.activity()
		require.Equal(t, []int{1, 10, 10, 0},
			[]int{activity.Connects, activity.Reads, len(l.device.Writes()), activity.Overlaps})
	})
}

func TestASearchEndsAsSoonAsItCan(t *testing.T) {
	// The straggler keeps the scan going, as on a real radio.
	simulation := tagWith("appears_after: 300ms", "") + "  - {id: straggler, appears_after: 1h}"
	for device, want := range map[string]time.Duration{
		tagID: 300 * time.Millisecond, "ID:c0:00:00:00:00:01": 300 * time.Millisecond,
		"TAG": 1300 * time.Millisecond, "name:Tag": 1300 * time.Millisecond, "id:Tag": 10 * time.Second,
	} {
		inLab(t, simulation, func(t *testing.T, l lab) {
			start := time.Now()
			require.Equal(t, tagID, l.read(device, "2a19").Device.Identifier)
			require.Equal(t, want, time.Since(start), device)
			l.read(device, "2a19")
			require.Equal(t, want, time.Since(start), "the second call needs no scan")
		})
	}
}

func TestUnknownAndAmbiguousDevices(t *testing.T) {
	const absent = "C0:00:00:00:00:09"
	simulation := tag + "  - {id: twin, name: tag, appears_after: 900ms}\n  - {id: impostor, name: \"" + absent + "\"}"
	inLab(t, simulation, func(t *testing.T, l lab) {
		l.read(tagID, "2a19")
		failure := bletest.RequireReason(t, errorOf(l.tryRead("Tag", "2a19")), ble.DeviceUnavailable)
		require.Equal(t, []string{tagID, "twin"}, failure.Details["candidates"])

		failure = bletest.RequireReason(t, errorOf(l.tryRead(absent, "2a19")), ble.DeviceUnavailable)
		require.Len(t, failure.Details["observed"], 3)
		require.True(t, failure.Retryable)

		for _, blank := range []string{"", " ", "id:", "name: "} {
			bletest.RequireReason(t, errorOf(l.tryRead(blank, "2a19")), ble.ConfigError)
		}
	})
}

func TestAConnectionIsKeptUntilIdleAndMadeAgainAfterALoss(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		l.subscribe("2a19", listen.Window{Duration: 300})
		time.Sleep(119 * time.Second)
		list, err := l.SessionList(t.Context(), agent, diagnose.SessionListRequest{})
		require.NoError(t, err)
		require.Equal(t, 119.0, list.Sessions[0].IdleSeconds)
		time.Sleep(2 * time.Second)
		require.Zero(t, l.activity().Connections)

		require.NoError(t, l.write(owner, "ffe1", "dd"))
		session := l.read(tagID, "2a19").SessionID
		require.Equal(t, 3, l.activity().Connects)

		require.NoError(t, errorOf(l.SessionClose(t.Context(), agent, diagnose.SessionCloseRequest{
			SessionID: session,
		})))
		require.Zero(t, l.activity().Connections)
		bletest.RequireReason(t, errorOf(l.SessionClose(t.Context(), agent, diagnose.SessionCloseRequest{
			SessionID: "other",
		})), ble.ConfigError)
	})
}

func TestALinkDoesNotIdleOutDuringPairing(t *testing.T) {
	inLab(t, tagWith("pairing: {passkey: 123456}", ""), func(t *testing.T, l lab) {
		l.read(tagID, "2a19")
		slow := owner
		slow.Prompts.Enter = func(context.Context) (ble.Passkey, error) {
			time.Sleep(200 * time.Second)
			return 123456, nil
		}
		require.NoError(t, errorOf(l.Pair(t.Context(), slow, diagnose.PairRequest{
			Target: on(tagID), PairTimeout: 300, Confirmation: confirmed,
		})))
		require.Equal(t, 1, l.activity().Connections)
	})
}

func TestClosingTheHubCancelsCallsAndFreesTheDevice(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		done := make(chan error, 1)
		go func() { done <- errorOf(l.trySubscribe(agent, "2a19", listen.Window{Duration: 600})) }()
		time.Sleep(time.Second)
		require.NoError(t, l.Close())
		require.Error(t, <-done)
		require.Zero(t, l.activity().Connections)
		bletest.RequireReason(t, errorOf(l.tryRead(tagID, "2a19")), ble.Cancelled)
	})
}

func TestATimeoutNamesItsStep(t *testing.T) {
	inLab(t, tagWith("", "- {uuid: ffe3, properties: [read, write], latency: 11s}"), func(t *testing.T, l lab) {
		failure := bletest.RequireReason(t, errorOf(l.tryRead(tagID, "ffe3")), ble.Timeout)
		require.Equal(t, "read timed out after 10s", failure.Message)
		time.Sleep(time.Second)

		failure = bletest.RequireReason(t, l.write(owner, "ffe3", "01"), ble.Timeout)
		require.Contains(t, failure.Message, "outcome unknown")
		require.False(t, failure.Retryable)
		time.Sleep(time.Minute)
		require.Equal(t, []string{"01"}, l.device.WrittenHex())
	})
}

type faultyRadio struct {
	*bletest.Peripheral
	faults *int
}

func (r faultyRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	if *r.faults--; *r.faults >= 0 {
		panic("a fault in the radio")
	}
	return r.Peripheral.Connect(ctx, id)
}

func TestAPanicFailsOneCallOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab(t, tag, func(p *bletest.Peripheral) ble.Radio { return faultyRadio{p, new(1)} })
		bletest.RequireReason(t, errorOf(l.tryRead(tagID, "2a19")), ble.UnexpectedError)
		require.Equal(t, "64", l.read(tagID, "2a19").Data.Hex)
	})
}
