package hub_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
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
