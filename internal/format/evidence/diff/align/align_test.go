package align

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

type tally struct{ Added, Removed, Changed int }

func (t tally) Sum() int { return t.Added + t.Removed + t.Changed }

// aligned aligns two streams, and checks that their hunks turn one into the other.
func aligned(t *testing.T, before, after []int) (changes tally) {
	t.Helper()
	rebuilt, next := []int{}, 0
	for h := range new(Aligner).Align(sequenceOf(before), sequenceOf(after)).Hunks() {
		rebuilt = append(rebuilt, before[next:h.BeforeStart]...)
		if h.AfterStart != len(rebuilt) || h.Changes() == 0 {
			t.Fatalf("hunk %+v is empty, or is not at %d", h, len(rebuilt))
		}
		rebuilt = append(rebuilt, after[h.AfterStart:][:h.AfterLength]...)
		next = h.BeforeStart + h.BeforeLength

		replaced := min(h.BeforeLength, h.AfterLength)
		changes.Added += h.AfterLength - replaced
		changes.Removed += h.BeforeLength - replaced
		changes.Changed += replaced
	}
	require.True(t, slices.Equal(after, append(rebuilt, before[next:]...)), "the hunks do not give the later stream")
	return changes
}

func sequenceOf(values []int) Sequence {
	const size = 4
	var encoded []byte
	for _, value := range values {
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(value))
	}
	return Sequence{Len: len(values), Value: func(i int) []byte { return encoded[i*size:][:size] }}
}

func longestCommonSubsequence(a, b []int) int {
	row := make([]int, len(b)+1)
	for _, value := range a {
		diagonal := 0
		for j := range b {
			best := max(row[j], row[j+1])
			if value == b[j] {
				best = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], best
		}
	}
	return row[len(b)]
}

func stream(n int, value func(i int) int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func edited(random *rand.Rand, values []int, edits, longest, alphabet int) []int {
	values = slices.Clone(values)
	for range edits {
		start := random.IntN(len(values) + 1)
		end := min(start+random.IntN(longest+1), len(values))
		values = slices.Replace(
			values,
			start,
			end,
			stream(random.IntN(longest+1), func(int) int { return random.IntN(alphabet + 1) })...)
	}
	return values
}

func TestFewEditsKeepALongestCommonSubsequence(t *testing.T) {
	for seed := range 3000 {
		random := seeded(seed)
		alphabet := 1 + random.IntN(1<<random.IntN(8))
		before := stream(random.IntN(1<<random.IntN(9)), func(int) int { return random.IntN(alphabet) })
		after := edited(random, before, random.IntN(30), 1+random.IntN(5), alphabet)
		changes := aligned(t, before, after)
		require.Equal(
			t,
			longestCommonSubsequence(before, after),
			len(before)-changes.Removed-changes.Changed,
			"seed %d",
			seed,
		)
	}
}

func TestManyEditsKeepNearlyAsMuch(t *testing.T) {
	for seed := range 30 {
		random := seeded(seed)
		alphabet := 2 + random.IntN(1<<random.IntN(12))
		before := stream(4000, func(int) int { return random.IntN(alphabet) })
		after := edited(random, before, 600+random.IntN(2000), 4, alphabet)
		changes := aligned(t, before, after)
		require.InEpsilon(
			t,
			longestCommonSubsequence(before, after),
			len(before)-changes.Removed-changes.Changed,
			0.1,
			"seed %d",
			seed,
		)
	}
}

func TestAReplacementAmongRepeatsIsOneChange(t *testing.T) {
	require.Equal(t, tally{Removed: 1, Changed: 2}, aligned(t,
		[]int{5, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3},
		[]int{0, 0, 0, 1, 1, 1, 1, 1, 2, 9, 2, 2, 3}))
}

// without removes stretches, given as a start and a length in hundredths of the stream, last first.
func without(values []int, gaps ...[2]int) []int {
	unit, values := len(values)/100, slices.Clone(values)
	for _, gap := range gaps {
		values = slices.Delete(values, gap[0]*unit, (gap[0]+gap[1])*unit)
	}
	return values
}

func thinned(values []int, seed int, loss float64) []int {
	random := seeded(seed)
	return slices.DeleteFunc(slices.Clone(values), func(int) bool { return random.Float64() < loss })
}

type hardCase struct {
	name          string
	before, after []int
	// most is the changes of the edit that made the case, or a loose bound if the streams are unrelated.
	most int
}

// hardCases are streams that make a textbook alignment quadratic, or lose its place.
func hardCases(n int) []hardCase {
	random, level := seeded(1), 0
	counter := stream(n, func(i int) int { return i })
	reversed := stream(n, func(i int) int { return n - 1 - i })
	periodic := stream(n, func(i int) int { return i % 3 })
	wrapping := stream(n, func(i int) int { return i % (1 << 14) })
	sensor := stream(n, func(i int) int { return 2000 + int(300*math.Sin(float64(i)/500)) + random.IntN(8) })
	dwelling := stream(n, func(int) int {
		if random.IntN(20) == 0 {
			level = (level + 4 + 2*random.IntN(2)) % 5
		}
		return level
	})
	noise := func(alphabet int) []int { return stream(n, func(int) int { return random.IntN(alphabet) }) }
	lossy := func(name string, whole, before, after []int) hardCase {
		return hardCase{name, before, after, 2*len(whole) - len(before) - len(after)}
	}
	gaps := func(name string, whole []int) hardCase {
		return lossy(
			name,
			whole,
			without(whole, [2]int{80, 3}, [2]int{25, 4}),
			without(whole, [2]int{60, 7}, [2]int{40, 2}, [2]int{5, 5}),
		)
	}
	return []hardCase{
		{"one dropped", counter, slices.Delete(slices.Clone(counter), 10, 11), 1},
		{"all different", counter, stream(n, func(i int) int { return n + i }), n},
		{"reversed", counter, reversed, n + 2*lookahead},
		{"unrelated bits", noise(2), noise(2), n / 2},
		{"unrelated words", noise(1 << 16), noise(1 << 16), n + n/4},
		{"glitches in a constant", make([]int, n), stream(n, func(i int) int { return i % 20 / 19 }), n / 20},
		{"a later window", counter[:n*6/10], counter[n*4/10:], n * 8 / 10},
		lossy("periodic with losses", periodic, thinned(periodic, 1, 0.02), thinned(periodic, 2, 0.02)),
		lossy("half the rate", counter, counter, stream(n/2, func(i int) int { return 2 * i })),
		lossy(
			"sensor with a gap and losses",
			sensor,
			without(sensor, [2]int{70, 5}),
			thinned(without(sensor, [2]int{20, 10}), 3, 0.2),
		),
		gaps("sensor with gaps", sensor),
		gaps("dwelling sensor with gaps", dwelling),
		gaps("wrapping counter with gaps", wrapping),
	}
}

func TestHardStreamsComeBackIntoStep(t *testing.T) {
	for _, each := range hardCases(100_000) {
		t.Run(each.name, func(t *testing.T) {
			require.LessOrEqual(t, aligned(t, each.before, each.after).Sum(), each.most)
		})
	}
}

func BenchmarkAlign(b *testing.B) {
	for _, n := range []int{100_000, 1_000_000} {
		for _, each := range hardCases(n) {
			b.Run(fmt.Sprintf("%s/%d", each.name, n), func(b *testing.B) {
				before, after := sequenceOf(each.before), sequenceOf(each.after)
				for b.Loop() {
					new(Aligner).Align(before, after)
				}
			})
		}
	}
}
