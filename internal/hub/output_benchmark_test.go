package hub_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func reportSpread(b *testing.B, delays []time.Duration) {
	slices.Sort(delays)
	for name, share := range map[string]int{"p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
		b.ReportMetric(delays[(len(delays)-1)*share/100].Seconds()*1000, name)
	}
	b.ReportMetric(0, "ns/op")
}

// The delay runs from the request, or from the end of the write then in flight if that is later.
func BenchmarkStopWith100Waiting(b *testing.B) {
	b.Run("a quick database", func(b *testing.B) { benchmarkStop(b, 0) })
	b.Run("2 s a query", func(b *testing.B) { benchmarkStop(b, 2*time.Second) })
}

func benchmarkStop(b *testing.B, queryTakes time.Duration) {
	const writeTakes = 20 * time.Millisecond
	l := newBench(b, motorWith("latency: "+writeTakes.String()))
	l.grant(motorID, "control")
	var idleFrom, firstStop atomic.Pointer[time.Time]
	l.radio.onWrite = func(_ string, value []byte) {
		if fmt.Sprintf("%x", value) == suckStop[0] {
			firstStop.CompareAndSwap(nil, new(time.Now()))
		} else if firstStop.Load() == nil {
			idleFrom.Store(new(time.Now().Add(writeTakes)))
		}
	}
	var delays []time.Duration
	for b.Loop() {
		firstStop.Store(nil)
		l.set("suck", 1, 0)
		var waiting sync.WaitGroup
		for i := range 100 {
			waiting.Go(func() { _, _ = l.trySet("suck", 1+float64(i)/10, 0) })
		}
		// The database turns slow with the calls at every stage, and a changed grant has each frame wait for it.
		time.Sleep(time.Duration(len(delays)%20) * time.Millisecond)
		if queryTakes > 0 {
			l.queryTakes.Store(int64(queryTakes))
			l.grant(motorID, "control")
			time.Sleep(30 * time.Millisecond)
		}
		var requested time.Time
		waiting.Go(func() {
			requested = time.Now()
			l.stop(motorID)
		})
		bletest.Eventually(b, "the stop begins", func() bool { return firstStop.Load() != nil })
		l.queryTakes.Store(0)
		waiting.Wait()
		delays = append(delays, min(firstStop.Load().Sub(requested), firstStop.Load().Sub(*idleFrom.Load())))
		l.stop(motorID) // a call that began after the first stop is a new request
	}
	reportSpread(b, delays)
}

// Jitter is how far each frame is from its place on a 100 ms grid that begins at its device's first frame.
func BenchmarkStepJitterOn100Devices(b *testing.B) {
	const devices, step = 100, 100 * time.Millisecond
	id := func(i int) string { return fmt.Sprintf("C0:00:00:00:01:%02X", i) }
	var simulation strings.Builder
	simulation.WriteString("devices:\n")
	for i := range devices {
		fmt.Fprintf(&simulation,
			"  - {id: %q, name: ST462A, "+
				"services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}\n",
			id(i))
	}
	l := newBench(b, simulation.String())
	var mu sync.Mutex
	var delays []time.Duration
	first := map[string]time.Time{}
	l.radio.onWrite = func(id string, _ []byte) {
		now := time.Now()
		mu.Lock()
		defer mu.Unlock()
		if first[id].IsZero() {
			first[id] = now
		}
		since := now.Sub(first[id])
		delays = append(delays, (since - since.Round(step)).Abs())
	}
	for i := range devices {
		l.grant(id(i), "control")
		_, err := l.PlaySequence(b.Context(), agent, control.SequenceRequest{
			PrimaryValuesPercent: []float64{20, 0}, StepDurationSeconds: step.Seconds(),
			Repeat: true, Driving: drivingFor(id(i), 900),
		})
		require.NoError(b, err)
	}
	for b.Loop() {
		time.Sleep(step)
	}
	mu.Lock()
	defer mu.Unlock()
	require.GreaterOrEqual(b, len(delays), devices*b.N, "no step was skipped")
	reportSpread(b, delays)
}
