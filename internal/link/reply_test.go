package link_test

import (
	"cmp"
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

// answering simulates a device with one characteristic, which has these further keys.
func answering(keys string) string {
	return `devices: [{id: slow, services: [{uuid: ffe0, characteristics: [` +
		`{uuid: ffe1, properties: [write, notify], ` + keys + `}, ` +
		`{uuid: ffe2, properties: [read]}, {uuid: ffe3, properties: [read]}]}]}]`
}

// inASecond answers each write with 5a, a second later.
const inASecond = `replies: [{hex: ["5a"], after: 1s}]`

func questions(values ...byte) []program.Frame {
	list := frames(values...)
	for i := range list {
		list[i].Reply = &program.Reply{Endpoint: endpoint, WithinMS: 2000}
	}
	return list
}

// address points frames and their replies at the device's characteristic.
func address(frames []program.Frame) {
	for i := range frames {
		frames[i].Endpoint = endpoint
		if reply := frames[i].Reply; reply != nil {
			reply.Endpoint = endpoint
		}
	}
}

func outcomeOf(reply []byte, err error) string {
	if err != nil {
		return fmt.Sprintf("%s: %s", ble.AsError(err).Reason, ble.AsError(err).Message)
	}
	return strings.TrimSpace(fmt.Sprintf("ok %x", reply))
}

// The page's runner passes the same cases. The device takes each write at once, and notifies its answers 100 ms later.
// The stop is sent at stopAtMs, or else when the command or the program has ended.
func TestWhatComesOfEachReply(t *testing.T) {
	text, err := os.ReadFile("../format/program/testdata/replies.json")
	require.NoError(t, err)
	var cases []struct {
		Name, Received, Result, StopResult string
		Answers                            map[string]json.RawMessage
		Command, Stop                      []program.Frame
		Program                            program.Program
		StopAtMS                           float64
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		var replies []string
		for written, answers := range c.Answers {
			replies = append(replies, fmt.Sprintf("{when: {hex: %q}, hex: %s, after: 100ms}", written, answers))
		}
		address(c.Command)
		address(c.Stop)
		for _, step := range c.Program.Steps {
			address(step.Frames)
		}
		t.Run(c.Name, func(t *testing.T) {
			runOn(t, answering("replies: ["+strings.Join(replies, ", ")+"]"), func(t *testing.T, b bench) {
				var result string
				ended := make(chan struct{})
				go func() {
					defer close(ended)
					if c.Program.Steps != nil {
						result = outcomeOf(nil, b.Play(t.Context(), c.Program, nil, func() {}))
					} else {
						result = outcomeOf(b.SendCommand(t.Context(), c.Command, 0, program.Demand{}, nil))
					}
				}()
				if c.StopAtMS > 0 {
					time.Sleep(program.FromMilliseconds(c.StopAtMS))
				} else {
					<-ended
				}
				stopResult := outcomeOf(nil, errorOf(b.Stop(c.Stop, 0)()))
				<-ended
				require.Equal(t, c.Received, strings.Join(b.timeline(), " "))
				require.Regexp(t, cmp.Or(c.Result, "^ok$"), result)
				require.Regexp(t, cmp.Or(c.StopResult, "^ok$"), stopResult)
			})
		})
	}
}

func TestAFrameWaitsForTheReplyToOneWhoseCallerGaveUp(t *testing.T) {
	for when, keys := range map[string]string{
		"during the wait":  inASecond,
		"during the write": inASecond + ", latency: 200ms",
	} {
		t.Run(when, func(t *testing.T) {
			runOn(t, answering(keys), func(t *testing.T, b bench) {
				require.NoError(t, b.Send(t.Context(), questions(1), 0, nil))
				err := b.Send(within(t, 50*time.Millisecond), questions(2), 0, nil)
				require.ErrorIs(t, err, link.ErrOutcomeUnknown)
				err = b.Send(within(t, 50*time.Millisecond), questions(3), 0, nil)
				require.True(t, bletest.RequireReason(t, err, ble.Timeout).Retryable, "it was never sent")
				require.NoError(t, b.Send(t.Context(), questions(4), 0, nil))
				require.Equal(t, []string{"01", "02", "04"}, b.device.WrittenHex())
				second, _ := time.Parse(time.RFC3339, b.device.Writes()[1].Time)
				third, _ := time.Parse(time.RFC3339, b.device.Writes()[2].Time)
				require.GreaterOrEqual(t, third.Sub(second), time.Second)
			})
		})
	}
}

func TestCallersTakeTurnsAndAStopDiscardsThoseThatWait(t *testing.T) {
	runOn(t, answering(inASecond), func(t *testing.T, b bench) {
		results := make(chan error)
		for range 4 {
			go func() { results <- b.Send(t.Context(), questions(1), 0, nil) }()
		}
		require.NoError(t, <-results)
		time.Sleep(100 * time.Millisecond)
		require.NoError(t, b.Send(t.Context(), frames(2), 0, nil), "a wait does not hold up the queue")
		require.NoError(t, errorOf(b.Stop(frames(0), 0)()))
		for range 3 {
			bletest.RequireReason(t, <-results, ble.Cancelled)
		}
		time.Sleep(time.Minute)
		require.Equal(t, []string{"0:01", "1000:01", "1100:02", "1100:00"}, b.timeline())
	})
}

func TestALostLinkEndsTheWaitForAReply(t *testing.T) {
	const drops = `replies: [{disconnect: true, after: 100ms}]`
	for name, send := range map[string]func(*testing.T, bench) error{
		"a command": func(t *testing.T, b bench) error { return b.Send(t.Context(), questions(1), 0, nil) },
		"a stop":    func(_ *testing.T, b bench) error { return errorOf(b.Stop(questions(1), 0)()) },
	} {
		t.Run(name, func(t *testing.T) {
			runOn(t, answering(drops), func(t *testing.T, b bench) {
				start := time.Now()
				bletest.RequireReason(t, send(t, b), ble.DeviceUnavailable)
				require.Less(t, time.Since(start), 200*time.Millisecond)
				require.Equal(t, []string{"01"}, b.device.WrittenHex())
			})
		})
	}
}

func TestOnlyAStopIsSentIfItsReplyCannotBeHeard(t *testing.T) {
	runOn(t, answering("subscribe_error: 0x80"), func(t *testing.T, b bench) {
		require.ErrorContains(t, b.Send(t.Context(), questions(1), 0, nil), "cannot listen")
		p := program.Program{Steps: []program.Step{{Frames: frames(2)}}, Stop: questions(0), Duration: time.Second}
		require.ErrorContains(t, b.Play(t.Context(), p, nil, func() {}), "cannot listen")
		require.Empty(t, b.device.Writes())
		require.ErrorContains(t, errorOf(b.Stop(p.Stop, 0)()), "cannot listen")
		require.Equal(t, []string{"00", "00", "00"}, b.device.WrittenHex())
	})
}

func TestRepliesAreStillHeardWhenAnotherListenerLeaves(t *testing.T) {
	runOn(t, answering(inASecond), func(t *testing.T, b bench) {
		var other bletest.Recorder
		subscription, err := b.Listen(t.Context(), b.char, &other)
		require.NoError(t, err)
		require.NoError(t, b.Send(t.Context(), questions(1), 0, nil))
		synctest.Wait()
		require.NoError(t, subscription.Close(t.Context()))
		require.NoError(t, b.Send(t.Context(), questions(2), 0, nil))
		require.Equal(t, []string{"Z"}, other.Values())
	})
}
