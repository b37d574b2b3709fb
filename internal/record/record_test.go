package record

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logfile"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// bench is a recorder whose file is not written until start is called, as if its disk had hung.
type bench struct {
	*Recorder
	t        testing.TB
	warnings []string
}

func newBench(t testing.TB) *bench {
	b := &bench{t: t}
	path := filepath.Join(t.TempDir(), "session.pcapng")
	b.Recorder = newRecorder(path, func(message string) { b.warnings = append(b.warnings, message) })
	return b
}

func (b *bench) start(maxBytes int64) *bench {
	go b.run(maxBytes)
	require.NoError(b.t, b.Ready(b.t.Context()))
	return b
}

func (b *bench) content() string {
	content, err := os.ReadFile(b.path)
	require.NoError(b.t, err)
	return string(content)
}

// valuesIn lists a file's values and refusals, and the problems that its reader finds.
func valuesIn(t testing.TB, path string) (values, problems []string) {
	log, err := logfile.Open(t.Context(), files.Anywhere(), path, logfile.Options{})
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, log.Events(t.Context(), nil, func(e *trace.Event) error {
		if e.HasValue() || e.Kind == trace.Error {
			values = append(values, fmt.Sprintf("%s %s %x", e.Kind, e.Characteristic.UUID.Compact(), e.Value))
		}
		return nil
	}))
	for _, note := range log.Notes {
		problems = append(problems, note.Problem)
	}
	return values, problems
}

// fakeConn has one characteristic. Its writes end as onWrite says.
type fakeConn struct {
	ble.Conn
	listener ble.Listener
	onWrite  func() error
}

var (
	char = &ble.Characteristic{
		Ref: ble.NewRef(), UUID: ble.ShortUUID(0xffe1), Properties: ble.PropertiesOf(0x1e),
	}
	table = &ble.Table{
		Services: []*ble.Service{{UUID: ble.ShortUUID(0xffe0), Characteristics: []*ble.Characteristic{char}}},
	}
)

func (*fakeConn) ID() string                                   { return bletest.ReferenceID }
func (*fakeConn) Err() error                                   { return nil }
func (*fakeConn) Done() <-chan struct{}                        { return nil }
func (*fakeConn) Close(context.Context) error                  { return nil }
func (*fakeConn) Discover(context.Context) (*ble.Table, error) { return table, nil }

func (c *fakeConn) Subscribe(_ context.Context, _ *ble.Characteristic, l ble.Listener) error {
	c.listener = l
	return nil
}

func (c *fakeConn) Write(context.Context, *ble.Characteristic, []byte, ble.WriteKind) error {
	if c.onWrite == nil {
		return nil
	}
	return c.onWrite()
}

type deafListener struct{ ble.Listener }

func (deafListener) Notify(time.Time, []byte) {}

// subscribed returns a tap that has discovered the table and subscribed, and the conn behind it.
func (b *bench) subscribed() (ble.Conn, *fakeConn) {
	fake := &fakeConn{}
	conn := b.Tap(fake)
	_, err := conn.Discover(b.t.Context())
	require.NoError(b.t, err)
	require.NoError(b.t, conn.Subscribe(b.t.Context(), char, deafListener{}))
	return conn, fake
}

const subscription = "write ffe1 0100"

func TestATappedRadioKeepsTheContract(t *testing.T) {
	bletest.RunInFakeTime(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
		b := newBench(t).start(maxFileBytes)
		t.Cleanup(func() {
			b.Close(false)
			require.Empty(t, b.warnings)
		})
		return struct {
			ble.Radio
			ble.Pairer
		}{b.Tapping(p), p}, bletest.ReferenceID
	})
}

func TestOnlyAWriteThatWasAcknowledgedLooksIt(t *testing.T) {
	b := newBench(t).start(maxFileBytes)
	conn, fake := b.subscribed()
	for i, outcome := range []error{
		nil,
		ble.ATTError(0x80),
		ble.Disconnected("it went out of range"),
		context.DeadlineExceeded,
		ble.TooLong(600),
		ble.ReadOnly(),
		ble.Lacks(char, "be written"),
		ble.TableChanged(),
	} {
		fake.onWrite = func() error {
			if outcome == nil {
				fake.listener.Notify(time.Now(), []byte{0xaa})
			}
			return outcome
		}
		require.Equal(t, outcome, conn.Write(t.Context(), char, []byte{byte(i)}, ble.WithResponse))
	}
	b.Close(false)

	values, _ := valuesIn(t, b.path)
	require.Equal(t, []string{
		subscription,
		"write ffe1 00",
		"notification ffe1 aa",
		"write ffe1 01",
		"error ffe1 ",
		"write ffe1 02",
		"write ffe1 03",
	}, values)
	require.Equal(t, 2, strings.Count(b.content(), "may or may not have arrived"))
	require.Equal(t, 4, strings.Count(b.content(), "A write was not sent"))
	var opcodes string
	for _, row := range testenv.Tshark(t, b.path, "btatt.opcode") {
		opcodes += row[0]
	}
	const subscribed, acknowledged, refused, unanswered = "0x120x13", "0x120x1b0x13", "0x120x01", "0x12"
	require.True(t, strings.HasSuffix(opcodes, subscribed+acknowledged+refused+unanswered+unanswered), opcodes)
}

func TestAHungDiskHoldsNothingUpAndTheLossIsSaid(t *testing.T) {
	b := newBench(t)
	conn, fake := b.subscribed()
	for range 2 * limitOfRest {
		fake.listener.Notify(time.Now(), []byte{1})
	}
	require.NoError(t, conn.Write(t.Context(), char, []byte{0xff}, ble.WithResponse))
	b.start(maxFileBytes).Close(false)

	values, problems := valuesIn(t, b.path)
	require.Equal(t, "write ffe1 ff", values[len(values)-1], "a flood must leave room for a stop")
	lost := 2*limitOfRest - (len(values) - 2)
	require.Equal(
		t,
		[]string{fmt.Sprintf("the recording lacks %d events, which came faster than the disk took them", lost)},
		b.warnings,
	)
	require.Equal(t, []string{"recording_has_gaps"}, problems)
}

func TestCloseGivesUpOnAHungDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.Close(false)
		require.Equal(t, []string{"the recording is incomplete, since its disk has not answered for 5s"}, b.warnings)
	})
}

func TestAFileCanBeReadAsItGrowsAndAFullOneIsMovedAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const maxBytes = 4096
		b := newBench(t).start(maxBytes)
		_, fake := b.subscribed()
		for i := range 200 {
			fake.listener.Notify(time.Now(), []byte{byte(i)})
			synctest.Wait()
			if i == 0 {
				values, problems := valuesIn(t, b.path)
				require.Equal(t, []string{subscription, "notification ffe1 00"}, values)
				require.Empty(t, problems)
			}
		}
		b.Close(false)

		earlier, _ := valuesIn(t, filepath.Join(filepath.Dir(b.path), "session.previous.pcapng"))
		later, _ := valuesIn(t, b.path)
		kept := slices.Concat(earlier, later)
		for i, value := range kept {
			require.Equal(t, fmt.Sprintf("notification ffe1 %02x", 200-len(kept)+i), value)
		}
		entries, err := os.ReadDir(filepath.Dir(b.path))
		require.NoError(t, err)
		require.Len(t, entries, 2)
		for _, entry := range entries {
			info, err := entry.Info()
			require.NoError(t, err)
			require.Less(t, info.Size(), int64(maxBytes+100))
			require.True(t, info.Mode().Perm() == 0o600 || runtime.GOOS == "windows")
		}
	})
}

func TestAnEarlierFileIsReplacedOnlyByTraffic(t *testing.T) {
	adv := ble.Advertisement{ID: bletest.ReferenceID}
	for name, c := range map[string]struct {
		happen           func(*bench)
		failed, replaced bool
	}{
		"nothing":                   {func(*bench) {}, false, false},
		"found, and then a failure": {func(b *bench) { b.Found(adv) }, true, false},
		"found":                     {func(b *bench) { b.Found(adv) }, false, true},
		"a link, then a failure":    {func(b *bench) { b.subscribed() }, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			require.NoError(t, os.WriteFile(b.path, []byte("earlier"), 0o600))
			c.happen(b.start(maxFileBytes))
			b.Close(c.failed)
			require.Equal(t, c.replaced, b.content() != "earlier")
			require.Equal(t, c.replaced, len(b.warnings) == 0, b.warnings)
			entries, err := os.ReadDir(filepath.Dir(b.path))
			require.NoError(t, err)
			require.Len(t, entries, 1)
		})
	}
}

// bridgeConn has the optional interfaces of a connection through a bridge, and of a shared one.
type bridgeConn struct {
	fakeConn
	program.Runner
	calls []string
}

func (*bridgeConn) Remote()    {}
func (c *bridgeConn) LeaveUp() { c.calls = append(c.calls, "leave up") }

func (c *bridgeConn) Stop(context.Context, []program.Frame, time.Duration) (bool, error) {
	c.calls = append(c.calls, "stop")
	return false, nil
}

func TestATapNeitherHidesNorFakesWhatAConnectionCanDo(t *testing.T) {
	b := newBench(t).start(maxFileBytes)
	plain := link.New(b.Tap(&fakeConn{}))
	require.False(t, plain.Remote())
	require.Nil(t, plain.Player())
	require.NoError(t, plain.Close(t.Context()))

	bridge := &bridgeConn{}
	remote := link.New(b.Tap(bridge))
	require.True(t, remote.Remote())
	require.True(t, remote.StopsByItself())
	for range 2 {
		_, err := remote.Stop([]program.Frame{{Value: []byte{0}}}, 0)()
		require.NoError(t, err)
	}
	remote.LeaveUp()
	require.NoError(t, remote.Close(t.Context()))
	require.Equal(t, []string{"stop", "stop", "leave up"}, bridge.calls)

	b.Close(false)
	require.Len(t, b.warnings, 1)
	require.Contains(t, b.warnings[0], "lacks the frames that a bridge sends")
	require.Equal(t, 2, strings.Count(b.content(), "The recording lacks the writes of a stop"))
}

// BenchmarkWrite gives what a write costs its caller, and the processor, when it is recorded.
func BenchmarkWrite(b *testing.B) {
	recording := newBench(b).start(maxFileBytes)
	conn, _ := recording.subscribed()
	value := make([]byte, 20)
	b.ReportAllocs()
	for b.Loop() {
		recording.awaitRoom(b.Context())
		_ = conn.Write(b.Context(), char, value, ble.WithResponse) // the fake never fails
	}
	recording.Close(false)
	require.Empty(b, recording.warnings)
}

func TestAHeldRecordingKeepsOnlyThePartsThatAreAskedFor(t *testing.T) {
	const maxBytes = 4096
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.isHeld, b.part = true, &part{}
		b.start(maxBytes)
		dir, saved := filepath.Dir(b.path), 0
		// The second part is kept. So is the fourth, which fills several files.
		for number, values := range []int{1, 1, 200, 200, 1} {
			_, fake := b.subscribed()
			for range values {
				fake.listener.Notify(time.Now(), []byte{byte(number)})
				synctest.Wait()
			}
			if number%2 == 1 {
				b.KeepPart(filepath.Join(dir, fmt.Sprint(number, ".pcapng")), func() { saved++ })
			}
			b.NextPart(t.Context())
		}
		b.Close(false)

		kept, err := fs.Glob(os.DirFS(dir), "*")
		require.NoError(t, err)
		require.Equal(t, []string{"1.pcapng", "3.pcapng", "3.previous.pcapng"}, kept)
		values, problems := valuesIn(t, filepath.Join(dir, "1.pcapng"))
		require.Equal(t, []string{subscription, "notification ffe1 01"}, values)
		require.Empty(t, slices.Concat(problems, b.warnings))
		values, _ = valuesIn(t, filepath.Join(dir, "3.pcapng"))
		require.Contains(t, values, "notification ffe1 03")
		require.Equal(t, 2, saved)
	})
}
