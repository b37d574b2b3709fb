//go:build linux

package fleet

import (
	"math/rand/v2"
	"os"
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

func BenchmarkACallThroughTheRelay(b *testing.B) {
	binary := testenv.Gattkeeper(b)
	port := testenv.FreePort(b)
	bare := &instance{process: alone(b, os.Args[0]).process([]string{bareRelayVariable + "=127.0.0.1:" + port}), address: "127.0.0.1:" + port}
	bare.start()
	testenv.AwaitPort(b, port)
	anyone := &user{}
	anyone.attach(b, bare.address)

	one := alone(b, binary)
	single := one.serve(1)[0]
	users := one.enrol(single, 100)
	two := together(b, binary, false)
	both := two.serve(2)
	sharedUsers := two.enrol(both[0], 100)

	yardstick := load{b, bare, []*user{anyone}, withSessions}
	for _, c := range []struct {
		name   string
		load   load
		others []*process
	}{
		{"bare", yardstick, nil},
		{"SQLite", load{b, single, users, withSessions}, nil},
		{"SQLite, 2026-07-28", load{b, single, users, stateless}, nil},
		{"PostgreSQL, at the home", load{b, both[0], sharedUsers, withSessions}, nil},
		{"PostgreSQL, across instances", load{b, both[1], sharedUsers, withSessions}, []*process{both[0].process}},
	} {
		b.Run(c.name, func(b *testing.B) {
			cpu, bareCPU := inTurn(func() float64 { return c.load.cpuPerCall(c.others...) }, yardstick)
			p50, p99 := c.load.latency(3000, 0)
			report(b, map[string]float64{"µs-CPU/call": cpu, "×bare": cpu / bareCPU, "ms-p50": p50, "ms-p99": p99})
		})
	}
}

// inTurn measures two things by turns, since the machine's speed drifts.
func inTurn(measure func() float64, yardstick load) (measured, reference float64) {
	const rounds = 3
	for range rounds {
		measured, reference = measured+measure()/rounds, reference+yardstick.cpuPerCall()/rounds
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
	costWithMany, costWithFew := inTurn(func() float64 { return load{b, at, users[:few], withSessions}.cpuPerCall() }, load{b, quiet, small.enrol(quiet, few), withSessions})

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
		"KB/idle-bridge": perBridge, "%-of-a-core-idle": 100 * idleCPU, "s-to-come-back": comingBack.Seconds(), "KB/bridge-in-use": (at.residentKB() - empty) / many,
		"µs/call-with-100": costWithFew, "µs/call-with-10000": costWithMany, "µs/call-all-in-use": costWithAllInUse,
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
	report(b, map[string]float64{"ms-p99-calm": calm, "ms-p99-flooded": flooded, "flood/s": float64(sent.Load()) / time.Since(began).Seconds()})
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
			eventually(b, "it serves again", func() bool { return both[random.IntN(2)].tool(u.token, "read_bluetooth_device", readTag(tagID)).ok() })
			for range 4 {
				load{b, both[random.IntN(2)], users, withSessions}.read(random.IntN(tenants))
			}
		}
		memory = append(memory, (both[0].residentKB()+both[1].residentKB())/1000)
		goroutines = append(goroutines, both[0].metric("go_goroutines")+both[1].metric("go_goroutines"))
	}
	require.InDelta(b, tenants, both[0].metric("gattkeeper_bridges")+both[1].metric("gattkeeper_bridges"), 0)
	b.Logf("each minute, MB: %.0f; goroutines: %.0f", memory, goroutines)
	report(b, map[string]float64{"MB-minute-3": memory[2], "MB-minute-10": memory[9], "goroutines-minute-3": goroutines[2], "goroutines-minute-10": goroutines[9]})
}
