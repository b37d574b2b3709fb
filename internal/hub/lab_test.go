package hub_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const tagID = "C0:00:00:00:00:01"

// tag is the usual device of these tests.
const tag = `
devices:
  - id: C0:00:00:00:00:01
    name: Tag
    rssi: -60
    service_data: {fcd2: "400164"}
    #device
    services:
      - uuid: 180f
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "64", notify: {every: 1s, hex: ["63", "62", "61", "60"]}}
      - uuid: ffe0
        characteristics:
          - uuid: ffe1
            properties: [read, write, write-without-response, notify]
            replies:
              - {when: {text: ping}, text: [po, "ng\n", later]}
              - {when: {hex: dd}, disconnect: true}
          - {uuid: ffe2, properties: [notify], notify: {every: 1ms, counter: 1000000}}
          #characteristic
`

func tagWith(device, characteristic string) string {
	return strings.NewReplacer("#device", device, "#characteristic", characteristic).Replace(tag)
}

var (
	agent = hub.Caller{Credential: "agent", ResultBytes: 14_000, KeepListening: true}
	owner = hub.Caller{Credential: "cli", Owner: true, Files: files.Anywhere(), ResultBytes: 32 << 20}

	confirmed = access.Confirmation{AllowWrite: true, ConfirmDevice: tagID}
)

func on(device string) hub.Target { return hub.Target{Device: device, Timeout: 10} }

type lab struct {
	*hubtest.Hub
	t      testing.TB
	device *bletest.Peripheral
	// shell is the owner's other process, on the same data directory.
	shell   *hubtest.Hub
	dataDir string
	// queryTakes is how slow the database is for the hub.
	queryTakes *atomic.Int64
}

// slowStore is a database whose every query first waits that long.
func slowStore(dataDir string, takes *atomic.Int64) *store.Store {
	db := store.New(dataDir)
	// Like SQLite's wait for a lock, it cannot be cancelled.
	db.BeforeQuery = func(context.Context) { time.Sleep(time.Duration(takes.Load())) }
	return db
}

func newLab(t testing.TB, simulation string, wrap func(*bletest.Peripheral) ble.Radio) lab {
	l := lab{t: t, device: bletest.NewPeripheral(t, simulation), dataDir: t.TempDir(), queryTakes: new(atomic.Int64)}
	var radio ble.Radio = l.device
	if wrap != nil {
		radio = wrap(l.device)
	}
	l.Hub = hubtest.New(radio, slowStore(l.dataDir, l.queryTakes), hub.DefaultTenant, hub.Settings{
		DefaultAccess: access.Read, IdleTimeout: 120 * time.Second,
	})
	l.shell = hubtest.New(l.device, store.New(l.dataDir), hub.DefaultTenant, hub.Settings{DefaultAccess: access.Read})
	t.Cleanup(func() {
		require.NoError(t, l.Close())
		require.NoError(t, l.shell.Close())
	})
	return l
}

// inLab runs a test in fake time.
func inLab(t *testing.T, simulation string, test func(*testing.T, lab)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, newLab(t, simulation, nil))
		synctest.Wait() // for a grant that a timer began, which the test's end would cancel
	})
}

// asAgent runs an operation on the lab's hub.
func asAgent[Request any, Result results.Result](
	l lab,
	op *hub.Operation[Request, Result],
	req Request,
) (Result, error) {
	return op.Run(l.t.Context(), l.Hub.Hub, agent, req)
}

func (l lab) activity() sim.Activity { return l.device.Activity(tagID) }

func (l lab) grant(id, level string, unlock ...string) {
	_, err := l.shell.Grant(l.t.Context(), owner, admin.GrantRequest{Device: id, Level: level, Unlock: unlock})
	require.NoError(l.t, err)
}

func (l lab) tryRead(device, characteristic string) (*diagnose.ReadResult, error) {
	return l.Read(l.t.Context(), agent, diagnose.ReadRequest{Target: on(device), Characteristic: characteristic})
}

func (l lab) read(device, characteristic string) *diagnose.ReadResult {
	l.t.Helper()
	result, err := l.tryRead(device, characteristic)
	require.NoError(l.t, err)
	return result
}

func hexPayload(digits string) diagnose.Payload {
	return diagnose.Payload{HexValue: &digits, Response: true, Confirmation: confirmed}
}

func (l lab) write(caller hub.Caller, characteristic, digits string) error {
	_, err := l.Write(l.t.Context(), caller, diagnose.WriteRequest{
		Target: on(tagID), Characteristic: characteristic, Payload: hexPayload(digits),
	})
	return err
}

func (l lab) trySubscribe(
	caller hub.Caller, characteristic string, window listen.Window,
) (*listen.SubscribeResult, error) {
	return l.Subscribe(l.t.Context(), caller, listen.SubscribeRequest{
		Target: on(tagID), Characteristic: characteristic, Window: window,
	})
}

func (l lab) subscribe(characteristic string, window listen.Window) *listen.SubscribeResult {
	l.t.Helper()
	result, err := l.trySubscribe(agent, characteristic, window)
	require.NoError(l.t, err)
	return result
}

func (l lab) inspect(offset int) *diagnose.InspectResult {
	l.t.Helper()
	result, err := l.Inspect(l.t.Context(), agent, diagnose.InspectRequest{Target: on(tagID), Offset: offset})
	require.NoError(l.t, err)
	return result
}

func hexOf(heard listen.Heard) []string {
	values := []string{}
	for _, n := range heard.Notifications {
		values = append(values, n.Data.Hex)
	}
	return values
}
