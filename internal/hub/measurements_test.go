package hub_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

func textPayload(text, lineEnding string) diagnose.Payload {
	return diagnose.Payload{TextValue: &text, LineEnding: lineEnding, Response: true, Confirmation: confirmed}
}

func exchangeOn(characteristic, text string, until listen.Until) listen.ExchangeRequest {
	return listen.ExchangeRequest{
		Target: on(tagID), WriteCharacteristic: characteristic, NotifyCharacteristic: characteristic,
		Duration: 2, Until: until, Payload: textPayload(text, ""),
	}
}

func TestOnlyTheCallThatConnectsReportsHowLongItTook(t *testing.T) {
	inLab(t, tagWith("latency: 40ms", ""), func(t *testing.T, l lab) {
		first, err := asAgent(l, diagnose.Connect, on(tagID))
		require.NoError(t, err)
		require.Equal(t, new(40.0), first.ConnectMS)
		require.Nil(t, first.DiscoveryMS, "the simulator has no discovery to time")
		require.Nil(t, l.read(tagID, "2a19").ConnectMS)
	})
}

func TestLatencyIsCountedFromTheWriteItself(t *testing.T) {
	const slow = `- {uuid: ffe3, properties: [write, notify], notify: {every: 10ms, text: [hi]},
             replies: [{when: {text: ping}, after: 70ms, text: [pong]}]}`
	inLab(t, tagWith("latency: 40ms", slow), func(t *testing.T, l lab) {
		l.grant(tagID, "write")
		l.queryTakes.Store(int64(300 * time.Millisecond))
		result, err := asAgent(l, listen.Exchange, exchangeOn("ffe3", "ping", listen.Until{UntilText: "pong"}))
		require.NoError(t, err)
		require.Equal(t, new(70.0), result.LatencyMS)
		require.Equal(t, new(70.0), result.MatchMS)

		silent, err := asAgent(l, listen.Exchange, exchangeOn("ffe1", "what", listen.Until{UntilText: "pong"}))
		require.NoError(t, err)
		require.Nil(t, silent.LatencyMS)
		require.Nil(t, silent.MatchMS)
		l.queryTakes.Store(0)
	})
}

func TestASummaryHasRatesAndGaps(t *testing.T) {
	const steady = `- {uuid: ffe3, properties: [notify], notify: {every: 250ms, text: [abc, def, ghi, jkl, mno]}}`
	inLab(t, tagWith("", steady), func(t *testing.T, l lab) {
		summary := l.subscribe("ffe3", listen.Window{Duration: 1.3}).Summary[0]
		require.Equal(t, new(4.0), summary.RateHz)
		require.Equal(t, new(12.0), summary.BytesPerSecond)
		require.Equal(t, new(250.0), summary.LongestGapMS)
	})
}

func TestALineEndingIsAddedOnlyToText(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		write := func(payload diagnose.Payload) error {
			req := diagnose.WriteRequest{Target: on(tagID), Characteristic: "ffe1", Payload: payload}
			_, err := l.Write(t.Context(), owner, req)
			return err
		}
		for ending, received := range map[string]string{"": "61", "none": "61", "lf": "610a", "CRLF": "610d0a", "cr": "610d"} {
			require.NoError(t, write(textPayload("a", ending)))
			require.Equal(t, received, l.read(tagID, "ffe1").Data.Hex)
		}
		require.NoError(t, write(textPayload("", "lf")))
		require.Equal(t, "0a", l.read(tagID, "ffe1").Data.Hex)

		asHex := hexPayload("01")
		asHex.LineEnding = "lf"
		require.Contains(t, bletest.RequireReason(t, write(asHex), ble.ConfigError).Message, "only added to text")
		require.Contains(t, bletest.RequireReason(t, write(textPayload("a", `\n`)), ble.ConfigError).Hint, "crlf")
	})
}

func TestASummarySaysWhenAStreamFellSilent(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		summary := l.subscribe("2a19", listen.Window{Duration: 10}).Summary[0]
		require.Equal(t, new(1.0), summary.RateHz)
		require.Equal(t, new(6000.0), summary.SilentForMS)
		require.Nil(t, l.subscribe("2a19", listen.Window{Duration: 5.5}).Summary[0].SilentForMS)
	})
}

func TestAnUnmetConditionIsSaidPlainly(t *testing.T) {
	const sent = " The write was sent: do not write it again just because of this."
	for _, tc := range []struct {
		command string
		until   listen.Until
		unmet   string
	}{
		{"ping", listen.Until{UntilText: "pong"}, ""},
		{"ping", listen.Until{UntilText: "pong", Count: 9}, ""},
		{"ping", listen.Until{Count: 3}, ""},
		{"what", listen.Until{}, ""},
		{"\xdd", listen.Until{}, ""},
		{"what", listen.Until{UntilText: "pong"}, `the text "pong" did not come within 2 s.`},
		{"ping", listen.Until{UntilHex: "01"}, `a value that begins with "01" did not come within 2 s.`},
		{"ping", listen.Until{Count: 4}, "3 of 4 notifications came within 2 s."},
		{"ping", listen.Until{UntilText: "pong", Count: 1}, `the text "pong" did not come before the count of 1 was reached.`},
		{"\xdd", listen.Until{Count: 1}, "0 of 1 notifications came before the link was lost."},
	} {
		inLab(t, tag, func(t *testing.T, l lab) {
			l.grant(tagID, "write")
			result, err := asAgent(l, listen.Exchange, exchangeOn("ffe1", tc.command, tc.until))
			require.NoError(t, err)
			require.True(t, result.OK)
			if tc.unmet == "" {
				require.Empty(t, result.Unmet)
				require.Zero(t, result.ExitCode)
			} else {
				require.Equal(t, "The condition was not met: "+tc.unmet+sent, result.Unmet)
				require.Equal(t, 3, result.ExitCode)
			}
		})
	}
}

func TestTextComesWholeAcrossPagesAndCostsLessThanTheList(t *testing.T) {
	// Each fragment but the last ends inside a character.
	fragments := `"e282", ` + strings.Repeat(`"ac206f6b2c206f6b2c206f6b2c206f6b0d0ae282", `, 1500) + `"ac"`
	shell := `- {uuid: ffe3, properties: [notify], notify: {every: 1ms, hex: [` + fragments + `]}}`
	inLab(t, tagWith("", shell), func(t *testing.T, l lab) {
		req := listen.SubscribeRequest{Target: on(tagID), Characteristic: "ffe3", Window: listen.Window{Duration: 2}}
		listed, err := asAgent(l, listen.Subscribe, req)
		require.NoError(t, err)

		req.AsText = true
		var text string
		for hasMore := true; hasMore; {
			page, err := asAgent(l, listen.Subscribe, req)
			require.NoError(t, err)
			require.Empty(t, page.Notifications)
			require.LessOrEqual(t, results.JSONSize(page), agent.ResultBytes)
			if req.Cursor == "" {
				t.Logf(
					"a page has %d fragments as text, and %d as a list",
					page.Page.ReturnedCount,
					listed.Page.ReturnedCount,
				)
				require.Greater(t, page.Page.ReturnedCount, 8*listed.Page.ReturnedCount)
			}
			var seen struct{ Text string }
			require.NoError(t, json.Unmarshal(cleanjson.Marshal(page), &seen))
			text += seen.Text
			req.Cursor, hasMore = page.Cursor, page.Page.HasMore
		}
		require.Equal(t, strings.Repeat("€ ok, ok, ok, ok\n", 1500)+"€", text)
	})
}
