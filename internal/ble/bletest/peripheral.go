// Package bletest is the contract suite that every radio must pass, and the simulated peripheral that it runs against.
// A radio's tests put that peripheral behind a real Bluetooth stack or a fake one. Every radio is then judged in the
// same way, by what the peripheral received.
package bletest

import (
	_ "embed"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Reference is the simulation file of the suite's peripheral.
//
//go:embed reference.yaml
var Reference string

// ReferenceID is that peripheral's id in the simulator.
const ReferenceID = "C0:00:00:00:00:01"

// The reference peripheral's characteristics.
var (
	Echo          = uuid(1)
	Notifying     = uuid(2)
	Indicating    = uuid(3)
	Control       = uuid(4)
	Twin          = uuid(5)
	Protected     = uuid(6)
	Failing       = uuid(7)
	Slow          = uuid(8)
	Answer        = uuid(9)
	InTwinService = uuid(10)
	Bootloader    = uuid(11)
)

func uuid(n int) ble.UUID {
	return ble.MustParseUUID(fmt.Sprintf("a0b1%04x-0000-4000-8000-00c0ffee0000", n))
}

// waitTimeout limits each wait for something that should happen. It is long because emulated machines are slow.
const waitTimeout = 30 * time.Second

// Peripheral is a simulation that remembers the writes it receives.
type Peripheral struct {
	*sim.Radio

	mu     sync.Mutex
	writes []sim.Write
}

// NewPeripheral simulates the devices in the text of a simulation file.
func NewPeripheral(t testing.TB, simulation string) *Peripheral {
	t.Helper()
	var spec sim.Spec
	require.NoError(t, yamlfile.Decode("simulation", []byte(simulation), &spec))
	p := &Peripheral{}
	p.Radio = sim.New(spec, func(w sim.Write) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.writes = append(p.writes, w)
		return nil
	})
	return p
}

// Writes returns what the devices have received so far.
func (p *Peripheral) Writes() []sim.Write {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

// WrittenHex returns just the values of Writes.
func (p *Peripheral) WrittenHex() []string {
	var values []string
	for _, w := range p.Writes() {
		values = append(values, w.Hex)
	}
	return values
}

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for end := time.Now().Add(waitTimeout); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// RequireReason fails the test unless err is an error with that reason and a hint.
func RequireReason(t testing.TB, err error, reason ble.Reason) ble.Error {
	t.Helper()
	require.Error(t, err)
	failure := ble.AsError(err)
	require.Equal(t, reason, failure.Reason, failure.Message)
	require.NotEmpty(t, failure.Hint)
	return *failure
}

// Recorder is a ble.Listener that keeps what it is given.
type Recorder struct {
	mu     sync.Mutex
	values []string
	lost   error
}

// Notify implements ble.Listener.
func (r *Recorder) Notify(_ time.Time, value []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, string(value))
}

// Lost implements ble.Listener.
func (r *Recorder) Lost(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lost = err
}

// Values returns the values so far.
func (r *Recorder) Values() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

// Await returns the values once there are at least count.
func (r *Recorder) Await(t testing.TB, count int) []string {
	t.Helper()
	Eventually(t, fmt.Sprintf("%d values arrive", count), func() bool { return len(r.Values()) >= count })
	return r.Values()
}

// AwaitLoss returns the error with which the subscription ended.
func (r *Recorder) AwaitLoss(t testing.TB) (lost error) {
	t.Helper()
	Eventually(t, "the subscription is lost", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		lost = r.lost
		return lost != nil
	})
	return lost
}
