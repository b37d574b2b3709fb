//go:build linux

package fleet

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// Each of these does a fixed amount of work, so run them with -benchtime 1x.

// BenchmarkACallThroughTheRelay measures the server's CPU time for a tool call that is relayed to a bridge. The metric
// ×bare-SDK divides it by that of a tool that does nothing on the bare MCP SDK, which gets the same requests in the same
// run. The target is at most 1.4 on SQLite, and is not met: docs/performance.md has the figures.
func BenchmarkACallThroughTheRelay(b *testing.B) {
	binary := testenv.Gattkeeper(b)
	bare := startBareSDK(b)
	// others are the further processes whose CPU time counts.
	measure := func(b *testing.B, name string, calls load, others ...*process) {
		b.Run(name, func(b *testing.B) {
			calls.t = b
			baseline := load{b, bare, calls.users, calls.speak}
			cpu, bareCPU := inTurn(func() float64 { return calls.cpuPerCall(others...) }, baseline)
			p50, p99 := calls.latency(3000, 0)
			report(b, map[string]float64{
				"µs-CPU/call":          cpu,
				"µs-CPU/bare-SDK-call": bareCPU,
				"×bare-SDK":            cpu / bareCPU,
				"ms-p50":               p50,
				"ms-p99":               p99,
			})
		})
	}

	b.Run("SQLite", func(b *testing.B) {
		f := alone(b, binary)
		at := f.serve(1)[0]
		users := f.enrol(at, 100)
		measure(b, "2025-11-25", load{b, at, users, withSessions})
		measure(b, "2026-07-28", load{b, at, users, stateless})
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		f := together(b, binary, false)
		both := f.serve(2)
		owning, other := both[0], both[1]
		users := f.enrol(owning, 100)
		measure(b, "at the owning instance", load{b, owning, users, withSessions})
		measure(b, "across instances", load{b, other, users, withSessions}, owning.process)
	})
}

// inTurn measures something and its baseline by turns, since the machine's speed drifts. It returns the two means.
func inTurn(measure func() float64, baseline load) (measured, reference float64) {
	const rounds = 3
	for range rounds {
		measured += measure() / rounds
		reference += baseline.cpuPerCall() / rounds
	}
	return measured, reference
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

func BenchmarkTenThousandBridges(b *testing.B) {
	const few, many, idle = 100, 10_000, 40 * time.Second
	binary := testenv.Gattkeeper(b)
	f, small := alone(b, binary), alone(b, binary)
	at, quiet := f.serve(1)[0], small.serve(1)[0]
	users := f.enrol(at, many)
	amongMany := load{b, at, users[:few], withSessions}
	amongFew := load{b, quiet, small.enrol(quiet, few), withSessions}
	costWithMany, costWithFew := inTurn(func() float64 { return amongMany.cpuPerCall() }, amongFew)

	// The memory is that of a new process, which the calls above have not grown.
	at.end(syscall.SIGTERM)
	at.start()
	at.awaitReady()
	empty, began := at.residentKB(), time.Now()
	inParallel(many, func(n int) {
		<-users[n].bridge.gone
		users[n].attach(b, at.address)
	})
	eventually(b, "all are back", func() bool { return at.metric("gattkeeper_bridges") == many })
	comingBack := time.Since(began)
	time.Sleep(idle / 4)
	before := at.cpu()
	time.Sleep(idle)
	idleCPU, perBridge := (at.cpu()-before).Seconds()/idle.Seconds(), (at.residentKB()-empty)/many
	costWithAllInUse := load{b, at, users, withSessions}.cpuPerCall()
	report(b, map[string]float64{
		"KB/idle-bridge":     perBridge,
		"%-of-a-core-idle":   100 * idleCPU,
		"s-to-come-back":     comingBack.Seconds(),
		"KB/bridge-in-use":   (at.residentKB() - empty) / many,
		"µs/call-with-100":   costWithFew,
		"µs/call-with-10000": costWithMany,
		"µs/call-all-in-use": costWithAllInUse,
	})
}

// The flood is 64 connections, each of which calls again as soon as it is answered.
func BenchmarkAFloodingTenant(b *testing.B) {
	f := alone(b, testenv.Gattkeeper(b))
	at := f.serve(1, "--calls-per-second", "20")[0]
	users := f.enrol(at, 41)
	others := load{b, at, users[1:], withSessions}
	others.latency(200, 0)
	_, calm := others.latency(4000, 2*time.Millisecond)

	var flood sync.WaitGroup
	var over atomic.Bool
	var sent atomic.Int64
	began := time.Now()
	for range 64 {
		flood.Go(func() {
			for !over.Load() {
				do(withSessions(at.address, users[0]))
				sent.Add(1)
			}
		})
	}
	_, flooded := others.latency(4000, 2*time.Millisecond)
	over.Store(true)
	flood.Wait()
	report(
		b,
		map[string]float64{
			"ms-p99-calm":    calm,
			"ms-p99-flooded": flooded,
			"flood/s":        float64(sent.Load()) / time.Since(began).Seconds(),
		},
	)
}

// Twenty bridges a second leave and come back, each at either instance, among a hundred calls a second.
func BenchmarkSoak(b *testing.B) {
	const minutes, tenants = 10, 500
	f := together(b, testenv.Gattkeeper(b), false)
	both := f.serve(2)
	users := slices.Concat(f.enrol(both[0], tenants/2), f.enrol(both[1], tenants/2))
	random := rand.New(rand.NewPCG(1, 2))
	var memory, goroutines []float64
	for pace := time.Tick(50 * time.Millisecond); len(memory) < minutes; {
		for end := time.Now().Add(time.Minute); time.Now().Before(end); <-pace {
			u := users[random.IntN(tenants)]
			_ = u.bridge.CloseNow()
			u.attach(b, both[random.IntN(2)].address)
			eventually(
				b,
				"it serves again",
				func() bool { return both[random.IntN(2)].tool(u.token, "read_bluetooth_device", readTag(tagID)).ok() },
			)
			for range 4 {
				load{b, both[random.IntN(2)], users, withSessions}.read(random.IntN(tenants))
			}
		}
		memory = append(memory, (both[0].residentKB()+both[1].residentKB())/1000)
		goroutines = append(goroutines, both[0].metric("go_goroutines")+both[1].metric("go_goroutines"))
	}
	require.InDelta(b, tenants, both[0].metric("gattkeeper_bridges")+both[1].metric("gattkeeper_bridges"), 0)
	b.Logf("each minute, MB: %.0f; goroutines: %.0f", memory, goroutines)
	report(
		b,
		map[string]float64{
			"MB-minute-3":          memory[2],
			"MB-minute-10":         memory[9],
			"goroutines-minute-3":  goroutines[2],
			"goroutines-minute-10": goroutines[9],
		},
	)
}
