package link_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

var endpoint = program.Endpoint{Service: ble.ShortUUID(0xffe0), Characteristic: ble.ShortUUID(0xffe1)}

func frames(values ...byte) (list []program.Frame) {
	for _, value := range values {
		list = append(list, program.Frame{Endpoint: endpoint, Value: []byte{value}})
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

// The page's runner passes the same cases. The device takes 200 ms for each write.
func TestWhatAProgramSendsAndWhen(t *testing.T) {
	text, err := os.ReadFile("../format/program/testdata/cases.json")
	require.NoError(t, err)
	var cases []struct {
		Name, Received  string
		CutAtMS, EndsMS float64
		Program         program.Program
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			run(t, func(t *testing.T, b bench) {
				start, began := time.Now(), 0
				ctx := within(t, program.FromMilliseconds(c.CutAtMS))
				if err := b.Play(ctx, c.Program, nil, func() { began++ }); err != nil {
					require.ErrorIs(t, err, context.DeadlineExceeded)
				}
				require.NoError(t, errorOf(b.Stop(c.Program.Stop, c.Program.Gap)()))
				require.Equal(t, c.Received, strings.Join(b.timeline(), " "))
				require.Equal(t, program.FromMilliseconds(c.EndsMS), time.Since(start))
				require.Equal(t, 1, began)
			})
		})
	}
}

func TestAStopGoesAheadPastAFailingFrameAndWithoutItsCaller(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		absent := program.Frame{Endpoint: program.Endpoint{Characteristic: ble.ShortUUID(0xdead)}, Value: []byte{9}}
		require.Error(t, errorOf(b.Stop(append([]program.Frame{absent}, frames(1)...), 0)()))
		go func() { _, _ = b.Read(t.Context(), b.slow) }()
		synctest.Wait()
		bletest.RequireReason(t, errorOf(b.Stop(frames(2, 3), 0)()), ble.Timeout)
		time.Sleep(time.Minute)
		require.Equal(t, []string{"01", "02", "03"}, b.device.WrittenHex())
	})
}

func TestAStopIsWaitedForAsLongAsItsFramesKeepLeaving(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		require.NoError(t, errorOf(b.Stop(frames(make([]byte, 60)...), 0)()))
		require.Len(t, b.device.WrittenHex(), 60)
	})
}

func TestAStopDoesNotWaitForAPermit(t *testing.T) {
	run(t, func(t *testing.T, b bench) {
		refused := make(chan error)
		go func() {
			refused <- b.Send(t.Context(), frames(1), 0, func(ctx context.Context) error {
				select {
				case <-time.After(time.Hour): // a database, say
				case <-ctx.Done():
				}
				return nil
			})
		}()
		synctest.Wait()
		require.NoError(t, errorOf(b.Stop(frames(0), 0)()))
		bletest.RequireReason(t, <-refused, ble.Cancelled)
		require.Equal(t, []string{"0:00"}, b.timeline())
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
