package link_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

var endpoint = program.Endpoint{Service: ble.ShortUUID(0xffe0), Characteristic: ble.ShortUUID(0xffe1)}

func frames(values ...byte) (list []program.Frame) {
	for _, value := range values {
		list = append(list, program.Frame{Endpoint: endpoint, Value: []byte{value}})
	}
	return list
}

func steps(hold time.Duration, values ...byte) (list []program.Step) {
	for _, value := range values {
		list = append(list, program.Step{Frames: frames(value), Hold: hold})
	}
	return list
}

// timeline is what the device received, as MILLISECONDS:HEX from the first.
func (b bench) timeline() (lines []string) {
	var first time.Time
	for i, w := range b.device.Writes() {
		at, _ := time.Parse(time.RFC3339, w.Time)
		if i == 0 {
			first = at
		}
		lines = append(lines, fmt.Sprintf("%d:%s", at.Sub(first).Milliseconds(), w.Hex))
	}
	return lines
}

// The device takes 200 ms for each write.
func TestWhatAProgramSendsAndWhen(t *testing.T) {
	const second = time.Second
	for name, tc := range map[string]struct {
		program program.Program
		want    []string
		ends    time.Duration
	}{
		"steps do not drift":  {program.Program{Steps: steps(second, 1, 2, 3)}, []string{"0:01", "1000:02", "2000:03"}, 3 * second},
		"a loop":              {program.Program{Steps: steps(second, 1, 2), Loop: true}, []string{"0:01", "1000:02", "2000:01", "3000:02"}, 3500 * time.Millisecond},
		"a held level":        {program.Program{Steps: steps(0, 1)}, []string{"0:01"}, 3500 * time.Millisecond},
		"no backlog":          {program.Program{Steps: steps(100*time.Millisecond, 0, 1, 2, 3, 4, 5)}, []string{"0:00", "200:02", "400:04"}, 600 * time.Millisecond},
		"a prelude and a gap": {program.Program{Prelude: frames(9), Steps: steps(second, 1), Gap: 500 * time.Millisecond}, []string{"0:09", "500:01"}, 1500 * time.Millisecond},
		"a keepalive for every output": {
			program.Program{Steps: []program.Step{{Frames: frames(1, 2)}}, Keepalive: 1500 * time.Millisecond},
			[]string{"0:01", "200:02", "1500:01", "1700:02", "3000:01", "3200:02"}, 3500 * time.Millisecond,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, b bench) {
				start, began := time.Now(), 0
				if err := b.Play(within(t, 3500*time.Millisecond), tc.program, nil, func() { began++ }); err != nil {
					require.ErrorIs(t, err, context.DeadlineExceeded)
				}
				require.Equal(t, tc.want, b.timeline())
				require.Equal(t, tc.ends, time.Since(start))
				require.Equal(t, 1, began)
			})
		})
	}
}

func TestTheRunnerFillsInCountersAndChecksums(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		for _, kind := range []program.ChecksumKind{program.Sum, program.NegatedSum, program.XOR} {
			frame := program.Frame{Endpoint: endpoint, Value: []byte{0xf3, 0, 0x21, 0}, CounterAt: new(1), Checksum: &program.Checksum{Kind: kind, To: 3, At: 3}}
			require.NoError(t, b.Send(t.Context(), []program.Frame{frame}, 0, nil))
		}
		require.Equal(t, []string{"f3002114", "f30121eb", "f30221d0"}, b.device.WrittenHex())
	})
}

func TestAStopIgnoresTheGapAndIsRepeatedAfterIt(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		require.NoError(t, b.Send(t.Context(), frames(1), time.Second, nil))
		require.NoError(t, b.Stop(t.Context(), frames(0), time.Second))
		require.Equal(t, []string{"0:01", "200:00", "1200:00"}, b.timeline())
	})
}

func TestAStopGoesAheadPastAFailingFrameAndWithoutItsCaller(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		absent := program.Frame{Endpoint: program.Endpoint{Characteristic: ble.ShortUUID(0xdead)}, Value: []byte{9}}
		require.Error(t, b.Stop(t.Context(), append([]program.Frame{absent}, frames(1)...), 0))
		require.Error(t, b.Stop(within(t, 0), frames(2, 3), 0))
		time.Sleep(time.Second)
		require.Equal(t, []string{"01", "02", "03"}, b.device.WrittenHex())
	})
}

func TestAReservedLinkTakesOnlyFramesAndWhatIsAllowed(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		release := b.Reserve(func(c *ble.Characteristic) bool { return c == b.char })
		_, err := b.Read(t.Context(), b.stuck)
		require.Equal(t, link.Reserved().Message, bletest.RequireReason(t, err, ble.GuardDenied).Message)
		bletest.RequireReason(t, b.write(t.Context(), 1), ble.GuardDenied)
		_, err = b.Read(t.Context(), b.char)
		require.NoError(t, err)
		require.NoError(t, b.Send(t.Context(), frames(2), 0, nil))
		release()
		require.NoError(t, b.write(t.Context(), 3))
		require.Equal(t, []string{"02", "03"}, b.device.WrittenHex())
	})
}
