package diff

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// sender gives notification i of a capture: which of its characteristics sent it, and its value.
type sender func(random *rand.Rand, i int) (characteristic int, value []byte)

func counter(_ *rand.Rand, i int) (int, []byte) {
	return 0, binary.LittleEndian.AppendUint32(nil, uint32(i))
}

func random20(random *rand.Rand, _ int) (int, []byte) { return 0, randomBytes(random, 20) }

func varied(random *rand.Rand, _ int) (int, []byte) {
	return random.IntN(8), randomBytes(random, 1+random.IntN(40))
}

func noisySensor(random *rand.Rand, i int) (int, []byte) {
	level := 2000 + int(300*math.Sin(float64(i)/500)) + random.IntN(8)
	return 0, binary.LittleEndian.AppendUint32(nil, uint32(level))
}

func randomBytes(random *rand.Rand, length int) []byte {
	value := make([]byte, length)
	for i := range value {
		value[i] = byte(random.Uint32())
	}
	return value
}

// BenchmarkLoadAndCompare does the work of `gattkeeper diff`. The command's peak memory is heap-MiB, plus what the
// program takes before it opens a file.
func BenchmarkLoadAndCompare(b *testing.B) {
	const seed, otherSeed, dropped = 1, 2, 10
	for _, each := range []struct {
		name      string
		send      sender
		laterSeed int
	}{
		{"counter", counter, seed},
		{"random20", random20, seed},
		{"varied", varied, seed},
		{"noisy sensor", noisySensor, otherSeed},
	} {
		for _, n := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", each.name, n), func(b *testing.B) {
				first, second := recorded(b, each.send, n, seed, -1), recorded(b, each.send, n, each.laterSeed, dropped)
				var peak uint64
				for b.Loop() {
					b.StopTimer()
					debug.FreeOSMemory()
					b.StartTimer()
					tally := loadAndCompare(b, first, second)
					peak = max(peak, residentHeap())
					if each.laterSeed == seed {
						require.Equal(b, Tally{Removed: 1}, tally)
					}
				}
				b.ReportMetric(float64(peak)/(1<<20), "heap-MiB")
			})
		}
	}
}

// residentHeap includes freed memory that has not gone back to the system, so it is close to a recent peak.
func residentHeap() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapSys - stats.HeapReleased
}

// loadAndCompare reads both files at once, as the command does.
func loadAndCompare(b *testing.B, first, second string) Tally {
	var before, after *evidence.Capture
	var beforeErr, afterErr error
	var loading sync.WaitGroup
	loading.Go(func() { before, beforeErr = evidence.Load(b.Context(), files.Anywhere(), first) })
	loading.Go(func() { after, afterErr = evidence.Load(b.Context(), files.Anywhere(), second) })
	loading.Wait()
	require.NoError(b, beforeErr)
	require.NoError(b, afterErr)
	return Compare(before, after, Options{}).Summary.Tally
}

// recorded writes a capture of n notifications, without the one at index dropped.
func recorded(b *testing.B, send sender, n, seed, dropped int) (path string) {
	path = filepath.Join(b.TempDir(), "stream"+evidence.Suffix)
	w, err := evidence.Create(files.Anywhere(), path)
	require.NoError(b, err)
	defer w.Discard()
	w.Manifest(time.Now(), "sim", struct{}{})
	w.Advertisement(ble.Advertisement{ID: "C0:00:00:00:00:01"})
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range n {
		characteristic, value := send(random, i)
		if i != dropped {
			w.Notification(evidence.Key{UUID: ble.ShortUUID(0xffe1 + uint32(characteristic))}, time.Now(), value)
		}
	}
	_, _, err = w.Finish(false, nil)
	require.NoError(b, err)
	return path
}
