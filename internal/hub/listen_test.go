package hub_test

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

func numberOf(n results.Notification) int {
	value, _ := hex.DecodeString(n.Data.Hex)
	return int(binary.LittleEndian.Uint32(value))
}

func TestListeningEndsOnTimeOnACountOrOnAMatch(t *testing.T) {
	for _, tc := range []struct {
		until  listen.Until
		values []string
		ending stream.Ending
		took   time.Duration
	}{
		{listen.Until{}, []string{"63", "62", "61", "60"}, stream.EndedByDuration, 10 * time.Second},
		{listen.Until{Count: 2}, []string{"63", "62"}, stream.EndedByCount, 2 * time.Second},
		{listen.Until{UntilHex: "0x61"}, []string{"63", "62", "61"}, stream.EndedByMatch, 3 * time.Second},
		{listen.Until{UntilText: "cb"}, []string{"63", "62"}, stream.EndedByMatch, 2 * time.Second},
	} {
		inLab(t, tag, func(t *testing.T, l lab) {
			result, err := l.trySubscribe(owner, "2a19", listen.Window{Duration: 10, Until: tc.until})
			require.NoError(t, err)
			require.Equal(t, tc.values, hexOf(result.Heard))
			require.Equal(t, tc.ending, result.EndedBy)
			require.Equal(t, tc.took.Milliseconds(), result.DurationMS)
			require.Equal(t, 1, result.Cleanup.StoppedCount)
			require.Zero(t, l.activity().Subscriptions)

			last := float64(100 - len(tc.values))
			require.Equal(t, listen.Range{Min: last, Max: 99, Last: last, Unit: "%"},
				result.Summary[0].Fields["battery_level"])
			require.Equal(t, new(1000.0), result.Summary[0].LongestGapMS)
			if len(tc.values) < 4 {
				require.Nil(t, result.Summary[0].RateHz, "so few values give no rate")
			} else {
				require.Equal(t, new(1.0), result.Summary[0].RateHz)
			}
		})
	}
}

func TestValuesSentBeforeTheirAcknowledgementAreDelivered(t *testing.T) {
	simulation := tagWith("latency: 200ms", `- {uuid: ffe3, properties: [indicate], notify: {hex: "aa"}}`)
	inLab(t, simulation, func(t *testing.T, l lab) {
		require.Equal(t, []string{"aa"}, hexOf(l.subscribe("ffe3", listen.Window{}).Heard))
		require.Equal(t, []string{"aa"}, hexOf(l.subscribe("ffe3", listen.Window{}).Heard),
			"a new call is a new subscription")

		l.grant(tagID, "write")
		reply, err := l.Exchange(t.Context(), agent, listen.ExchangeRequest{
			Target: on(tagID), WriteCharacteristic: "ffe1", NotifyCharacteristic: "ffe1",
			Duration: 5, Until: listen.Until{UntilText: "pong"},
			Payload: diagnose.Payload{TextValue: new("ping"), Response: true, Confirmation: confirmed},
		})
		require.NoError(t, err)
		require.Equal(t, []string{"706f", "6e670a"}, hexOf(reply.Heard))
		require.Equal(t, "later", l.subscribe("ffe1", listen.Window{Cursor: reply.Cursor}).Notifications[0].Data.UTF8)
	})
}

func TestAnExchangeWaitsForItsOwnReply(t *testing.T) {
	simulation := tagWith("", `- uuid: ffe3
            properties: [write, notify]
            notify: {text: hello}
            replies: [{when: {text: a}, text: re-a, after: 2s}, {when: {text: b}, text: re-b, after: 1s}]`)
	inLab(t, simulation, func(t *testing.T, l lab) {
		var calls sync.WaitGroup
		for _, command := range []string{"a", "b"} {
			calls.Go(func() {
				reply, err := l.Exchange(t.Context(), owner, listen.ExchangeRequest{
					Target: on(tagID), WriteCharacteristic: "ffe3", NotifyCharacteristic: "ffe3",
					Duration: 5, Until: listen.Until{Count: 1},
					Payload: diagnose.Payload{TextValue: &command, Response: true, Confirmation: confirmed},
				})
				if assert.NoError(t, err) {
					assert.Equal(t, []string{"68656c6c6f", hex.EncodeToString([]byte("re-" + command))},
						hexOf(reply.Heard))
				}
			})
		}
		calls.Wait()
	})
}

func TestTextIsMatchedAcrossCalls(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		cursor := l.subscribe("2a19", listen.Window{Duration: 1.5}).Cursor
		require.Equal(t, stream.EndedByMatch, l.subscribe("2a19", listen.Window{
			Cursor: cursor, Duration: 9, Until: listen.Until{UntilText: "cb"},
		}).EndedBy)
	})
}

func TestAnExchangeThatCannotListenWritesNothing(t *testing.T) {
	inLab(t, tagWith("", "- {uuid: ffe3, properties: [notify], subscribe_error: 0xfd}"), func(t *testing.T, l lab) {
		for _, notify := range []string{"ffe3", "ffe9"} {
			_, err := l.Exchange(t.Context(), owner, listen.ExchangeRequest{
				Target: on(tagID), WriteCharacteristic: "ffe1", NotifyCharacteristic: notify, Payload: hexPayload("01"),
			})
			bletest.RequireReason(t, err, ble.ProtocolError)
		}
		require.Empty(t, l.device.Writes())
	})
}

func TestACursorFetchesWhatCameBetweenCallsEvenAfterADisconnect(t *testing.T) {
	inLab(t, tagWith("disconnect_after: 3500ms", ""), func(t *testing.T, l lab) {
		first := l.subscribe("2a19", listen.Window{Duration: 1.5})
		require.Equal(t, []string{"63"}, hexOf(first.Heard))
		require.True(t, first.Listening)
		time.Sleep(5 * time.Minute)

		for range 2 { // a repeated call gets the same answer
			second := l.subscribe("battery_level", listen.Window{Cursor: first.Cursor, Duration: 10})
			require.Equal(t, []string{"62", "61"}, hexOf(second.Heard))
			require.Equal(t, stream.EndedByDisconnect, second.EndedBy)
			require.False(t, second.Listening || second.Device.Connected)
		}
		require.Equal(t, 1, l.activity().Connects)

		stranger := agent
		stranger.Credential = "another"
		for _, err := range []error{
			errorOf(l.trySubscribe(stranger, "2a19", listen.Window{Cursor: first.Cursor})),
			errorOf(l.trySubscribe(agent, "ffe1", listen.Window{Cursor: first.Cursor})),
			errorOf(l.trySubscribe(agent, "2a19", listen.Window{Cursor: first.Cursor + "99"})),
			errorOf(l.Observe(t.Context(), agent, listen.ObserveRequest{
				Target: on("other"), Window: listen.Window{Cursor: first.Cursor},
			})),
		} {
			bletest.RequireReason(t, err, ble.ConfigError)
		}
		time.Sleep(11 * time.Minute)
		require.ErrorContains(t, errorOf(l.trySubscribe(agent, "2a19", listen.Window{Cursor: first.Cursor})), "expired")
	})
}

func TestASlowReaderGetsValuesInOrderAndIsToldOfEveryLoss(t *testing.T) {
	for total, loses := range map[int]bool{10_000: false, 60_000: true} {
		inLab(t, strings.Replace(tag, "1000000", fmt.Sprint(total), 1), func(t *testing.T, l lab) {
			slow, previous, seen := owner, -1, 0
			slow.ResultBytes = 0
			slow.OnNotification = func(n results.Notification) {
				require.Greater(t, numberOf(n), previous)
				previous, seen = numberOf(n), seen+1
				time.Sleep(5 * time.Millisecond)
			}
			result, err := l.trySubscribe(slow, "ffe2", listen.Window{Duration: 70})
			require.NoError(t, err)
			require.Equal(t, seen, result.NotificationCount)
			require.Equal(t, total, seen+result.DroppedCount)
			require.Equal(t, loses, result.DroppedCount > 0)
			require.Equal(t, total-1, previous)
		})
	}
}

func TestPagingByCursorNeverRepeatsOrSilentlySkipsAValue(t *testing.T) {
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [3]int {
		pause := rapid.SampledFrom([]int{0, 0, 3, 40, 500, 17_000}).Draw(t, "pause")
		return [3]int{pause, rapid.IntRange(0, 80).Draw(t, "duration"), rapid.IntRange(0, 100).Draw(t, "count")}
	}), 4, 8)
	for seed := range 10 {
		inLab(t, tag, func(t *testing.T, l lab) {
			next, cursor := 0, ""
			for _, step := range steps.Example(seed) {
				time.Sleep(time.Duration(step[0])*time.Millisecond + time.Microsecond)
				page := l.subscribe("ffe2", listen.Window{
					Cursor: cursor, Duration: float64(step[1]) / 1000, Until: listen.Until{Count: step[2]},
				})
				require.Equal(t, page.NotificationCount, len(page.Notifications)+page.Page.RemainingCount)
				skipped := 0
				for _, n := range page.Notifications {
					require.GreaterOrEqual(t, numberOf(n), next, "seed %d", seed)
					skipped, next = skipped+numberOf(n)-next, numberOf(n)+1
				}
				require.Equal(t, page.DroppedCount, skipped, "seed %d", seed)
				cursor = page.Cursor
			}
		})
	}
}

func TestPagingThroughABacklogDoesNotWait(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		first := l.subscribe("ffe2", listen.Window{Duration: 1.0005})
		require.Equal(t, 1000, first.NotificationCount)
		require.True(t, first.Page.HasMore)
		second := l.subscribe("ffe2", listen.Window{Cursor: first.Cursor, Duration: 10})
		require.Equal(t, len(first.Notifications), numberOf(second.Notifications[0]))
		require.Equal(t, stream.EndedByFullPage, second.EndedBy)
		require.Zero(t, second.DurationMS)
	})
}

func TestOnlySoManyBuffersWait(t *testing.T) {
	var characteristics []string
	for i := range 20 {
		characteristics = append(characteristics, fmt.Sprintf("- {uuid: c0%02d, properties: [notify]}", i))
	}
	inLab(t, tagWith("", strings.Join(characteristics, "\n          ")), func(t *testing.T, l lab) {
		for i := range 20 {
			l.subscribe(fmt.Sprintf("c0%02d", i), listen.Window{})
		}
		require.Equal(t, 16, l.activity().Subscriptions)
	})
}

func TestACancelledCallUnsubscribes(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		_, err := l.Subscribe(ctx, agent, listen.SubscribeRequest{
			Target: on(tagID), Characteristic: "2a19", Window: listen.Window{Duration: 60},
		})
		bletest.RequireReason(t, err, ble.Cancelled)
		time.Sleep(time.Millisecond)
		require.Zero(t, l.activity().Subscriptions)
	})
}

func TestAnObservationListsEachFailureAndHearsTheRest(t *testing.T) {
	simulation := tagWith("", "- {uuid: ffe3, properties: [notify], subscribe_error: 0x80}\n"+
		"          - {uuid: ffe4, properties: [read]}")
	inLab(t, simulation, func(t *testing.T, l lab) {
		result, err := l.Observe(t.Context(), owner, listen.ObserveRequest{
			Target: on(tagID), Characteristics: []string{"ffe3", "2a19", "battery_level", "ffe4", "ffe9"},
			Window: listen.Window{Duration: 2.5},
		})
		require.NoError(t, err)
		require.Equal(t, "complete_with_failures", result.Status)
		require.Equal(t, listen.Selection{Mode: "explicit", CandidateCount: 4, RequestedCount: 4, SelectedCount: 2},
			result.Selection)
		require.Equal(t, map[string]int{"protocol_error": 1, "config_error": 2},
			result.SubscriptionSummary.FailureReasons)
		require.Equal(t, map[string]int{ble.ShortUUID(0x2a19).String(): 2}, result.NotificationCounts)
	})
}

// BenchmarkNotifications sends b.N numbered values, decoded as pressures, through the hub at a
// steady rate, to a reader that checks their order.
func BenchmarkNotifications(b *testing.B) {
	for _, rate := range []int{50_000, 200_000} {
		b.Run(fmt.Sprintf("%d_per_second", rate), func(b *testing.B) {
			sensor := fmt.Sprintf("- {uuid: 2a6d, properties: [notify], notify: {every: %v, counter: %d}}",
				time.Second/time.Duration(rate), b.N)
			l := newLab(b, tagWith("", sensor), nil)
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc) / (1 << 20)
			}
			var early, late float64
			reader, previous := owner, -1
			reader.ResultBytes = 0
			reader.OnNotification = func(n results.Notification) {
				number := numberOf(n)
				if number <= previous {
					b.Fatalf("%d came after %d", number, previous)
				}
				switch previous = number; number {
				case b.N / 10:
					early = heap()
				case b.N - 1:
					late = heap()
				}
			}
			last := hex.EncodeToString(binary.LittleEndian.AppendUint32(nil, uint32(b.N-1)))
			b.ResetTimer()
			result, err := l.trySubscribe(reader, "2a6d", listen.Window{
				Duration: 3600, Until: listen.Until{UntilHex: last},
			})
			require.NoError(b, err)
			b.ReportMetric(float64(result.NotificationCount)/b.Elapsed().Seconds(), "values/s")
			b.ReportMetric(float64(result.DroppedCount), "dropped")
			b.ReportMetric(early, "MiB-early")
			b.ReportMetric(late, "MiB-late")
		})
	}
}

func TestListeningEndsOnADecodedValueAndCanGiveTheSummaryAlone(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		window := listen.Window{Duration: 10, SummaryOnly: true, Condition: measure.Condition{Below: new(98.0)}}
		result := l.subscribe("battery", window)
		require.Equal(t, stream.EndedByMatch, result.EndedBy)
		require.Equal(t, "61", result.Matched.Data.Hex)
		require.Equal(t, 3, result.Summary[0].Count)
		require.Equal(t, []results.Notification{}, result.Notifications)
		require.False(t, result.Page.HasMore)
		rest := l.subscribe("battery", listen.Window{Duration: 5, Cursor: result.Cursor})
		require.Equal(t, []string{"60"}, hexOf(rest.Heard))

		window.Reading = "battery_level"
		observed, err := l.Observe(t.Context(), agent, listen.ObserveRequest{Target: on(tagID), Window: window})
		require.NoError(t, err)
		require.Equal(t, stream.EndedByMatch, observed.EndedBy)
		require.Empty(t, observed.Notifications)

		_, err = l.trySubscribe(agent, "ffe2", window)
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, `no reading "battery_level"`)
		_, err = l.trySubscribe(agent, "2a19", listen.Window{Condition: measure.Condition{Reading: "battery"}})
		bletest.RequireReason(t, err, ble.ConfigError)
	})
}

func TestASubscriptionThatIdledOutSaysSo(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		first := l.subscribe("2a19", listen.Window{Duration: 1.5})
		time.Sleep(3 * time.Minute)
		later := l.subscribe("2a19", listen.Window{Duration: 10, Cursor: first.Cursor})
		require.Equal(t, []string{"62", "61", "60"}, hexOf(later.Heard))
		require.Equal(t, stream.EndedByDisconnect, later.EndedBy)
		require.Contains(t, later.EndReason, "it was idle, since no call had used it for 120 seconds")
	})
}
