package firmware_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const boardID = "C0:00:00:00:00:01"

var (
	owner = hub.Caller{Credential: "cli", Owner: true, ResultBytes: 1 << 20}
	agent = hub.Caller{Credential: "agent", ResultBytes: 14_000, KeepListening: true}

	target  = hub.Target{Device: boardID, Timeout: 10}
	request = firmware.Request{
		Target: target, RestartTimeout: 20, Confirmation: access.Confirmation{AllowWrite: true, ConfirmDevice: boardID},
	}
	whatRuns = firmware.ConfirmRequest{Request: request}
)

// board is a simulated board that runs 1.0.0. Both arguments are more keys, each with a comma before it.
func board(firmwareKeys, deviceKeys string) string {
	return `devices: {id: "` + boardID + `", name: Board` + deviceKeys + `,
  firmware: {version: 1.0.0, round_trip: 30ms, restart: 3s` + firmwareKeys + `},
  services: {uuid: 180a, characteristics: [{uuid: 2a26, properties: read}, {uuid: ffe1, properties: write}]}}`
}

func image(minor uint8, size int) []byte {
	return mcuboot.Sample(mcuboot.Version{Major: 1, Minor: minor}, size)
}

func source(data []byte) firmware.Source {
	return firmware.Source{File: "app.bin", Base64: base64.StdEncoding.EncodeToString(data)}
}

func zipOf(t testing.TB, manifest string, files map[string][]byte) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	files["manifest.json"] = []byte(manifest)
	for name, content := range files {
		file, err := writer.Create(name)
		require.NoError(t, err)
		_, err = file.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

// lab is a hub with one board, whose firmware lock is open.
type lab struct {
	*hubtest.Hub
	t      testing.TB
	device *tampered
	// shell is the owner's other process, on the same data directory.
	shell *hubtest.Hub
}

func newLab(t testing.TB, simulation string) lab {
	dataDir := t.TempDir()
	l := lab{t: t, device: &tampered{Peripheral: bletest.NewPeripheral(t, simulation)}}
	l.Hub = hubtest.New(l.device, store.New(dataDir), hub.DefaultTenant, hub.Settings{DefaultAccess: access.Read})
	l.shell = hubtest.New(l.device, store.New(dataDir), hub.DefaultTenant, hub.Settings{DefaultAccess: access.Read})
	t.Cleanup(func() {
		require.NoError(t, l.Close())
		require.NoError(t, l.shell.Close())
	})
	l.grant("write", "firmware")
	return l
}

func inLab(t *testing.T, simulation string, test func(*testing.T, lab)) {
	synctest.Test(t, func(t *testing.T) { test(t, newLab(t, simulation)) })
}

func (l lab) grant(level string, unlock ...string) {
	_, err := l.shell.Grant(l.t.Context(), owner, admin.GrantRequest{Device: boardID, Level: level, Unlock: unlock})
	require.NoError(l.t, err)
}

func run[Request any](
	l lab,
	by hub.Caller,
	op *hub.Operation[Request, *firmware.Result],
	req Request,
) (*firmware.Result, error) {
	return op.Run(l.t.Context(), l.Hub.Hub, by, req)
}

func must[Request any](l lab, op *hub.Operation[Request, *firmware.Result], req Request) *firmware.Result {
	l.t.Helper()
	result, err := run(l, owner, op, req)
	require.NoError(l.t, err)
	return result
}

func updateTo(data []byte) firmware.UpdateRequest {
	return firmware.UpdateRequest{Request: request, Source: source(data)}
}

// inBackground begins an update, lets it run for a while, and returns a function that waits for its error.
func (l lab) inBackground(by hub.Caller, data []byte, runFor time.Duration) (wait func() error) {
	ended := make(chan error, 1)
	by.KeepListening = false
	go func() {
		_, err := run(l, by, firmware.Update, updateTo(data))
		ended <- err
	}()
	time.Sleep(runFor)
	return func() error { return <-ended }
}

// slots puts what the board lists into words, such as "1.1.0 active confirmed".
func (l lab) slots() (words []string) {
	l.t.Helper()
	for _, i := range must(l, firmware.List, target).Images {
		text := i.Version
		for _, flag := range []struct {
			name  string
			isSet bool
		}{{"active", i.Active}, {"pending", i.Pending}, {"confirmed", i.Confirmed}} {
			if flag.isSet {
				text += " " + flag.name
			}
		}
		words = append(words, text)
	}
	return words
}

// received lists the requests of one kind that the board has received, on links that were never cut.
func (l lab) received(command smp.Command) (requests []smp.Packet) {
	var writes program.Assembler
	for _, digits := range l.device.WrittenHex() {
		write, _ := hex.DecodeString(digits)
		writes.Add(write)
		if packet, isWhole := smp.Parse(writes.Next(smp.Framing)); isWhole && packet.Command == command {
			requests = append(requests, packet)
		}
	}
	return requests
}

// uploaded joins the data of every chunk that the board has received.
func (l lab) uploaded() (data []byte) {
	for _, packet := range l.received(smp.Upload) {
		var chunk smp.Chunk
		require.NoError(l.t, packet.Decode(&chunk))
		data = append(data, chunk.Data...)
	}
	return data
}

// tampered is a board whose answers a test may change, to stand for devices that differ from the simulator. Each
// answer must fit in one notification.
type tampered struct {
	*bletest.Peripheral
	// change returns the body to send in place of an answer's, or nil to drop the answer. It may itself be nil.
	change func(smp.Packet) any
	// neverRestarts has the board agree to a reset, and carry on as it was.
	neverRestarts bool
}

func (r *tampered) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Peripheral.Connect(ctx, id)
	return &tamperedConn{Conn: conn, radio: r}, err
}

type tamperedConn struct {
	ble.Conn
	radio    *tampered
	listener ble.Listener
}

func (c *tamperedConn) Subscribe(ctx context.Context, char *ble.Characteristic, l ble.Listener) error {
	c.listener = tamperedListener{l, c.radio}
	return c.Conn.Subscribe(ctx, char, c.listener)
}

func (c *tamperedConn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	if packet, isWhole := smp.Parse(value); isWhole && packet.Command == smp.Reset && c.radio.neverRestarts {
		packet.IsAnswer = true
		c.listener.Notify(time.Now(), smp.Encode(packet.Header, smp.Nothing{}))
		return nil
	}
	return c.Conn.Write(ctx, char, value, kind)
}

type tamperedListener struct {
	ble.Listener
	radio *tampered
}

func (l tamperedListener) Notify(at time.Time, value []byte) {
	if l.radio.change != nil {
		answer, _ := smp.Parse(value)
		body := l.radio.change(answer)
		if body == nil {
			return
		}
		value = smp.Encode(answer.Header, body)
	}
	l.Listener.Notify(at, value)
}

func unchanged(answer smp.Packet) any { return cbor.RawMessage(answer.Body) }

// answering replaces every answer to one command.
func answering(command smp.Command, body any) func(smp.Packet) any {
	return func(answer smp.Packet) any {
		if answer.Command == command {
			return body
		}
		return unchanged(answer)
	}
}
