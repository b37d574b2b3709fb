package hub_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/offer"
)

const slowQuery = 2 * time.Second

// rig is the processes of a walk, and the faults that it can give them.
type rig struct {
	// id is the device's at the hub that the walk calls.
	id         string
	viaGateway bool
	// shells has the owner's command line on each machine, and journals that machine's folder.
	shells   []*hubtest.Hub
	journals []string
	guardian *fakeGuardian
	// brokenJournal is one that has a file in its place, if any has.
	brokenJournal string
}

// fakeGuardian does what the real one's client does once a frozen guardian cannot be replaced.
type fakeGuardian struct{ frozen atomic.Bool }

func (g *fakeGuardian) Watch(string, output.Record) error {
	if g.frozen.Load() {
		time.Sleep(time.Second)
	}
	return g.Err()
}

func (g *fakeGuardian) Err() error {
	if g.frozen.Load() {
		return ble.Errorf(ble.DeviceUnavailable, "the guardian does not answer")
	}
	return nil
}

func (*fakeGuardian) Release(string) {}
func (*fakeGuardian) Close()         {}

// socket is one end of a WebSocket in memory.
type socket struct {
	in, out chan []byte
	life    context.Context
	end     context.CancelFunc
}

func (s socket) Read(ctx context.Context) (websocket.MessageType, []byte, error) {
	select {
	case text := <-s.in:
		return websocket.MessageText, text, nil
	case <-s.life.Done():
	case <-ctx.Done():
	}
	return 0, nil, io.EOF
}

func (s socket) Write(_ context.Context, _ websocket.MessageType, text []byte) error {
	select {
	case s.out <- text:
		return nil
	case <-s.life.Done():
		return io.EOF
	}
}

func (s socket) Close(websocket.StatusCode, string) error { return s.CloseNow() }

func (s socket) CloseNow() error {
	s.end()
	return nil
}

func journalIn(dataDir string) string { return filepath.Join(dataDir, "outputs", hub.DefaultTenant) }

// setUp replaces the bench's hub with one that has a guardian or, for a gateway, with a server that has no radio.
func (w *walk) setUp(viaGateway bool) {
	w.rig = rig{
		id: motorID, viaGateway: viaGateway, guardian: &fakeGuardian{}, journals: []string{journalIn(w.dataDir)},
	}
	start := func(radio ble.Radio, db *store.Store, settings hub.Settings) *hubtest.Hub {
		h := hubtest.New(radio, db, hub.DefaultTenant, settings)
		w.t.Cleanup(func() { assert.NoError(w.t, h.Close()) })
		return h
	}
	nothing := bletest.NewPeripheral(w.t, "devices: [{id: beacon, connectable: false}]")
	settings := hub.Settings{
		DefaultAccess: access.Read, IdleTimeout: time.Minute, Guardian: w.guardian, Serving: viaGateway,
	}
	if !viaGateway {
		w.Hub, w.shells = start(w.radio, slowStore(w.dataDir, w.queryTakes), settings), []*hubtest.Hub{w.shell}
		w.Stops().KeepRecovering()
		return
	}
	w.Hub = start(nothing, slowStore(w.dataDir, w.queryTakes), settings)
	w.Stops().KeepRecovering()
	itsDir, itsOwner := w.t.TempDir(), relay.Owner{Key: "token:1", Name: "pi"}
	gateway := start(w.radio, store.New(itsDir), hub.Settings{OffersRadio: true, Guardian: w.guardian})
	gateway.Stops().KeepRecovering()
	w.id, w.journals = motorID+ble.BridgeMark+itsOwner.Tag(), append(w.journals, journalIn(itsDir))
	w.shells = []*hubtest.Hub{w.shell, start(w.device, store.New(itsDir), hub.Settings{})}

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		dial := func(context.Context) (relay.Socket, error) {
			life, end := context.WithCancel(ctx)
			up, down := make(chan []byte, 64), make(chan []byte, 64)
			w.Bridges().Serve(life, socket{up, down, life, end}, itsOwner, func() {})
			return socket{down, up, life, end}, nil
		}
		request := offer.GatewayRequest{MaxAccess: access.Write, Dial: dial}
		assert.NoError(w.t, offer.AsGateway(ctx, gateway.Hub, request))
	})
	w.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	time.Sleep(time.Second)
}

// noticeTakes is how long frames may go on after a change. A local one is checked frame by frame, and one that has
// passed takes the device's latency to arrive. A gateway's go on until the server has looked, and told it.
func (w *walk) noticeTakes() time.Duration {
	if !w.viaGateway {
		return 0
	}
	return 50*time.Millisecond + 2*time.Duration(w.queryTakes.Load())
}

func (w *walk) breakDisk(next *terms) {
	if w.brokenJournal != "" || next.latched {
		return
	}
	w.brokenJournal, next.broken = pick(w, w.journals...), true
	require.NoError(w.t, os.MkdirAll(w.brokenJournal, 0o700))
	synctest.Wait() // so that nothing makes the folder again between these two
	require.NoError(w.t, os.Rename(w.brokenJournal, w.brokenJournal+".away"))
	require.NoError(w.t, os.WriteFile(w.brokenJournal, nil, 0o600))
	time.Sleep(30 * time.Millisecond)
}

func (w *walk) freezeGuardian(next *terms) {
	// A command needs no guardian, since the device ends it by itself.
	next.broken = next.broken || !slices.ContainsFunc(w.Device.Commands, func(c drive.Command) bool {
		return c.Class != drive.Benign
	})
	w.guardian.frozen.Store(next.broken)
}

func (w *walk) damageRecord() {
	records, err := filepath.Glob(filepath.Join(pick(w, w.journals...), "*.json"))
	require.NoError(w.t, err)
	for _, record := range records {
		require.NoError(w.t, os.WriteFile(record, []byte("{"), 0o600))
	}
}

func (w *walk) replaceDatabase(next *terms) {
	path := filepath.Join(w.dataDir, "gattkeeper.db")
	require.NoError(w.t, errors.Join(os.Rename(path, path+".old"), os.WriteFile(path, nil, 0o600)))
	next.allowed = false
	time.Sleep(250 * time.Millisecond)
}

func (w *walk) mendAll() {
	w.radio.refuseWrites.Store(0)
	if w.queryTakes.Swap(0) > 0 {
		time.Sleep(slowQuery) // for the queries that have begun
	}
	w.change(func(next *terms) {
		next.broken = false
		w.guardian.frozen.Store(false)
		if synctest.Wait(); w.brokenJournal != "" {
			require.NoError(w.t, errors.Join(
				os.Remove(w.brokenJournal),
				os.Rename(w.brokenJournal+".away", w.brokenJournal),
			))
			w.brokenJournal = ""
		}
	})
}
