package program_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// playingAt returns the byte of the step that plays at a time, or -1 once the steps are over.
func playingAt(p program.Program, at time.Duration) int {
	for {
		for _, step := range p.Steps {
			if at -= step.Hold; at < 0 || step.Hold == 0 {
				return int(step.Frames[0].Value[0])
			}
		}
		if !p.Loop {
			return -1
		}
	}
}

func TestTheRestOfAProgramPlaysAsTheWholeWouldHave(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		whole := program.Program{Loop: random.IntN(2) == 0, Duration: 100}
		var round time.Duration
		for i := range 1 + random.IntN(5) {
			hold := time.Duration(1 + random.IntN(4))
			whole.Steps = append(
				whole.Steps,
				program.Step{Frames: []program.Frame{{Value: []byte{byte(i)}}}, Hold: hold},
			)
			round += hold
		}
		if !whole.Loop {
			whole.Duration = round
		}
		elapsed := time.Duration(random.IntN(int(whole.Duration)))
		rest := whole.From(elapsed)
		require.Equal(t, whole.Duration-elapsed, rest.Duration)
		for at := range rest.Duration + 1 {
			require.Equal(
				t,
				playingAt(whole, elapsed+at),
				playingAt(rest, at),
				"%+v from %d, at %d",
				whole,
				elapsed,
				at,
			)
		}
	}
}
