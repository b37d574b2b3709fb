package output_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// rows is a shared database's owed stops.
type rows struct {
	mu       sync.Mutex
	byDevice map[string]string
}

// database is one machine's way to the rows. Its latch is never on.
type database struct {
	*rows
	down atomic.Bool
	// afterSet, unless it is nil, comes between the writing of a row and the answer.
	afterSet func()
}

func (d *database) use(work func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.down.Load() {
		return errors.New("the database is down")
	}
	work()
	return nil
}

func (d *database) Latch(context.Context) (bool, int64, error) { return false, 0, d.use(func() {}) }
func (*database) PressLatch(context.Context) error             { return nil }
func (*database) ArmLatch(context.Context, int64) error        { return nil }

func (d *database) OwedStops(context.Context) (owed map[string]string, err error) {
	err = d.use(func() { owed = maps.Clone(d.byDevice) })
	return owed, err
}

func (d *database) SetOwedStop(_ context.Context, device, row string) error {
	if d.afterSet != nil {
		defer d.afterSet()
	}
	return d.use(func() { d.byDevice[device] = row })
}

func (d *database) ClearOwedStop(_ context.Context, device, row string) error {
	return d.use(func() { maps.DeleteFunc(d.byDevice, func(k, v string) bool { return k == device && v == row }) })
}

// machine has a Set, and at times a link to the one motor.
type machine struct {
	*output.Set
	t     *testing.T
	motor *bletest.Peripheral
	link  *link.Link
}

func newMotor(t *testing.T) *bletest.Peripheral {
	return bletest.NewPeripheral(
		t,
		"devices: [{id: motor, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}]",
	)
}

func outOfReach(context.Context, output.Record) (*link.Link, func(), error) {
	return nil, nil, ble.Disconnected("its bridge is not connected")
}

func newMachine(t *testing.T, motor *bletest.Peripheral, config output.Config) *machine {
	config.Dir = cmp.Or(config.Dir, t.TempDir())
	m := &machine{Set: output.Open(config), t: t, motor: motor}
	t.Cleanup(func() {
		m.Shutdown()
		m.Wait()
	})
	return m
}

func (m *machine) connect() {
	var err error
	m.link, _, err = link.Open(m.t.Context(), m.motor, "motor")
	require.NoError(m.t, err)
	m.For("motor").Attach(m.t.Context(), m.link)
	synctest.Wait()
}

func (m *machine) loseLink() {
	require.NoError(m.t, m.link.Close(m.t.Context()))
	m.For("motor").Detach(m.link)
	synctest.Wait()
}

func frame(value byte) []program.Frame {
	return []program.Frame{
		{
			Endpoint: program.Endpoint{Service: ble.ShortUUID(0xffe0), Characteristic: ble.ShortUUID(0xffe1)},
			Value:    []byte{value},
		},
	}
}

func (m *machine) start() {
	run, err := m.For("motor").Start(m.t.Context(), output.Terms{
		Request: output.Request{
			Ticket: m.Ticket(output.NextTick()), Link: m.link, Demand: program.Demand{Guarded: true},
			Record: &output.Record{Device: "motor", Radio: output.ViaRelay, Stop: frame(0)},
		},
		Program: program.Program{
			Steps:    []program.Step{{Frames: frame(1)}},
			Stop:     frame(0),
			Duration: time.Minute,
		},
		Ending: output.TimeUp,
	})
	require.NoError(m.t, err)
	require.NoError(m.t, run.Begun(m.t.Context()))
}

// catchUp is what a server does when a bridge arrives, or it is asked for its status.
func (m *machine) catchUp() {
	require.NoError(m.t, m.Journal().Adopt(m.t.Context()))
	m.Refresh(m.t.Context())
	require.NoError(m.t, m.Journal().Share(m.t.Context()))
}

func onTwoMachines(t *testing.T, test func(t *testing.T, a, b *machine, ofA *database)) {
	synctest.Test(t, func(t *testing.T) {
		shared, motor := &rows{byDevice: map[string]string{}}, newMotor(t)
		ofA := &database{rows: shared}
		a := newMachine(t, motor, output.Config{Database: ofA, Reach: outOfReach})
		test(t, a, newMachine(t, motor, output.Config{Database: &database{rows: shared}, Reach: outOfReach}), ofA)
	})
}

func TestAMachineThatLaggedDoesNotSettleAnothersStop(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, a, b *machine, ofA *database) {
		a.connect()
		a.start()
		ofA.down.Store(true)
		time.Sleep(time.Second)
		a.loseLink()
		require.Equal(t, []string{"01", "00"}, a.motor.WrittenHex())

		b.catchUp()
		b.connect()
		b.start()
		b.loseLink()
		b.catchUp()
		ofA.down.Store(false)
		a.catchUp()
		b.catchUp()
		b.connect()
		b.loseLink()
		require.Equal(t, []string{"01", "00", "00", "01", "00"}, a.motor.WrittenHex())
	})
}

func TestARestartedMachinesRawWriteDoesNotReplaceAnOwedStop(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, a, b *machine, ofA *database) {
		diskAtDeath := t.TempDir()
		ofA.afterSet = func() { require.NoError(t, os.CopyFS(diskAtDeath, os.DirFS(a.Dir))) }
		a.connect()
		_, err := a.For("motor").Admit(t.Context(), output.Request{
			Ticket: a.Ticket(
				output.NextTick(),
			),
			Link:   a.link,
			Record: &output.Record{Device: "motor", Radio: output.ViaRelay, Stop: frame(0)},
		})
		require.NoError(t, err)
		a.loseLink()

		b.catchUp()
		b.connect()
		b.start()
		b.loseLink()
		b.catchUp()

		restarted := newMachine(
			t,
			a.motor,
			output.Config{Dir: diskAtDeath, Database: &database{rows: ofA.rows}, Reach: outOfReach},
		)
		restarted.catchUp()
		restarted.connect()
		restarted.loseLink()
		require.Equal(t, []string{"01", "00"}, a.motor.WrittenHex())
	})
}

func TestAStopThatAnotherMachineDeliveredIsNotOwedAgain(t *testing.T) {
	onTwoMachines(t, func(t *testing.T, a, b *machine, ofA *database) {
		a.connect()
		a.start()
		a.loseLink()
		a.catchUp()
		b.catchUp()
		b.connect()
		b.catchUp()
		b.loseLink()

		finish, _, err := a.Press(t.Context())
		require.NoError(t, err)
		finish()
		a.catchUp()
		require.Empty(t, a.Status())
		require.Empty(t, ofA.byDevice)
	})
}

func TestAnotherProcesssStopSettlesARawWriteWithNoKnownStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writer := newMachine(t, newMotor(t), output.Config{Reach: outOfReach})
		writer.connect()
		_, err := writer.For("motor").Admit(t.Context(), output.Request{
			Ticket: writer.Ticket(output.NextTick()), Link: writer.link, Record: &output.Record{Device: "motor"},
		})
		require.NoError(t, err)
		writer.loseLink()
		require.Len(t, writer.Status(), 1)

		other := newMachine(t, writer.motor, output.Config{Dir: writer.Dir, Reach: outOfReach})
		other.connect()
		order := output.Order{
			Reason: output.Requested,
			Tick:   output.NextTick(),
			Record: &output.Record{Device: "motor", Guarded: true, Stop: frame(0)},
		}
		require.NoError(t, other.For("motor").Stop(order)(t.Context()).Problem)
		other.loseLink()

		writer.Refresh(t.Context())
		require.Empty(t, writer.Status())
		require.Equal(t, []string{"00"}, writer.motor.WrittenHex())
	})
}

func TestAnOwedStopIsRetriedWhileTheDiskHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		motor, mended := newMotor(t), make(chan struct{})
		defer close(mended)
		var hangs atomic.Bool
		m := newMachine(t, motor, output.Config{
			Reach: func(ctx context.Context, r output.Record) (*link.Link, func(), error) {
				return link.Open(ctx, motor, r.Device)
			},
			// This is called while the journal is being written.
			Changed: func() {
				if hangs.Load() {
					<-mended
				}
			},
		})
		m.connect()
		m.start()
		hangs.Store(true)
		m.loseLink()
		time.Sleep(5 * time.Second)
		require.Equal(t, []string{"01", "00"}, motor.WrittenHex())
	})
}
