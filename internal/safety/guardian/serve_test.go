package guardian

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
)

const devices = `
devices:
  - {id: near, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: stuck, latency: 1h, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: shy, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write], write_error: 0x80}]}]}
`

// parent stands in for the process that a guardian watches.
type parent struct {
	t       *testing.T
	devices *bletest.Peripheral
	journal *journal.Journal
	pipe    *io.PipeWriter
	// noRadio makes opening the radio fail.
	noRadio   atomic.Bool
	terminate context.CancelFunc
	ended     chan struct{}
}

func withGuardian(t *testing.T, test func(*testing.T, *parent)) {
	synctest.Test(t, func(t *testing.T) {
		theirs, ours := io.Pipe()
		ctx, terminate := context.WithCancel(t.Context())
		defer terminate()
		p := &parent{
			t: t, devices: bletest.NewPeripheral(t, devices), journal: journal.New(t.TempDir(), nil),
			pipe: ours, terminate: terminate, ended: make(chan struct{}),
		}
		go func() {
			defer close(p.ended)
			Serve(ctx, theirs, io.Discard, func(context.Context, string) (ble.Radio, error) {
				if p.noRadio.Load() {
					return nil, errors.New("no radio")
				}
				return p.devices, nil
			}, nil)
		}()
		defer func() { p.die(); <-p.ended }()
		test(t, p)
	})
}

func (p *parent) send(m message) error {
	defer synctest.Wait()
	return json.NewEncoder(p.pipe).Encode(m)
}

func (p *parent) run(device, token string, length time.Duration) journal.Record {
	e := journal.Record{Token: token, Device: device, Deadline: time.Now().Add(length), Stop: []program.Frame{
		{
			Endpoint: program.Endpoint{
				Service:        ble.MustParseUUID("ffe0"),
				Characteristic: ble.MustParseUUID("ffe1"),
			},
			Value: []byte{0},
		},
	}}
	require.NoError(p.t, p.journal.Slot(device).Save(e))
	require.NoError(p.t, p.send(message{Watch: &e, Dir: p.journal.Dir}))
	return e
}

func (p *parent) live(length time.Duration) {
	for range length / heartbeatEvery {
		time.Sleep(heartbeatEvery)
		require.NoError(p.t, p.send(message{}))
	}
}

func (p *parent) die() {
	_ = p.pipe.Close()
	synctest.Wait()
}

func (p *parent) stopsAtNear() (count int) {
	const device = "near"
	for _, w := range p.devices.Writes() {
		if w.Device == device {
			count++
		}
	}
	return count
}

func TestAParentThatLivesButMissesItsDeadlineIsOverruled(t *testing.T) {
	withGuardian(t, func(t *testing.T, p *parent) {
		lock := p.journal.Slot("near")
		require.NoError(t, lock.Claim())
		defer lock.Release()
		p.run("near", "1", 10*time.Second)
		p.live(5 * time.Second)
		p.run("near", "1", 10*time.Second)
		p.live(11 * time.Second)
		require.Zero(t, p.stopsAtNear())

		p.live(250 * time.Millisecond)
		require.Equal(t, 1, p.stopsAtNear())
		told, err := p.journal.StoppedSince(0, "near")
		require.NoError(t, err)
		require.True(t, told)
		require.Nil(t, p.journal.Slot("near").Find())
	})
}

func TestASilentParentIsOverruledWithinTwoSeconds(t *testing.T) {
	withGuardian(t, func(t *testing.T, p *parent) {
		p.run("near", "1", time.Hour)
		time.Sleep(time.Second)
		require.Zero(t, p.stopsAtNear())
		time.Sleep(time.Second)
		require.Equal(t, 1, p.stopsAtNear())
	})
}

func TestAStuckDeviceDelaysNoOtherAndStaysInTheJournal(t *testing.T) {
	withGuardian(t, func(t *testing.T, p *parent) {
		stuck, shy := p.run("stuck", "1", time.Hour), p.run("shy", "2", time.Hour)
		p.run("near", "3", time.Hour)
		died := time.Now()
		p.die()
		require.Equal(t, 1, p.stopsAtNear())

		<-p.ended
		require.InDelta(t, rescueFor, time.Since(died), float64(10*time.Second))
		require.Equal(t, stuck.Token, p.journal.Slot("stuck").Find().Token)
		require.Equal(t, shy.Token, p.journal.Slot("shy").Find().Token)
	})
}

func TestARadioThatWillNotOpenIsTriedAgain(t *testing.T) {
	withGuardian(t, func(t *testing.T, p *parent) {
		p.noRadio.Store(true)
		p.run("near", "1", time.Hour)
		p.die()
		time.Sleep(time.Minute)
		p.noRadio.Store(false)
		<-p.ended
		require.Equal(t, 1, p.stopsAtNear())
	})
}

func TestTheNextProgramOnADeviceIsLeftAlone(t *testing.T) {
	for name, betweenTries := range map[string]bool{"before the first try": false, "between tries": true} {
		t.Run(name, func(t *testing.T) {
			withGuardian(t, func(t *testing.T, p *parent) {
				p.noRadio.Store(true)
				p.run("near", "1", time.Hour)
				if betweenTries {
					p.die()
				}
				lock := p.journal.Slot("near")
				require.NoError(t, lock.Claim())
				defer lock.Release()
				require.NoError(t, lock.Save(journal.Record{Token: "2", Device: "near"}))
				p.noRadio.Store(false)
				p.die()
				<-p.ended
				require.Zero(t, p.stopsAtNear())
			})
		})
	}
}

func TestAGuardianThatIsEndingTakesNoMoreEntries(t *testing.T) {
	withGuardian(t, func(t *testing.T, p *parent) {
		p.run("stuck", "1", time.Hour)
		p.terminate()
		synctest.Wait()
		require.ErrorIs(t, p.send(message{}), io.ErrClosedPipe, "this is how its parent knows to start another")
	})
}

func TestWatchFailsWithoutAGuardian(t *testing.T) {
	client := NewClient(t.TempDir() + "/absent")
	defer client.Close()
	bletest.RequireReason(t, client.Watch("", journal.Record{Token: "1"}), ble.UnexpectedError)
	require.Error(t, client.Err())
	client.Release("1")
	require.NoError(t, client.Err())
}
