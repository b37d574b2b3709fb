package evidence

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/asciijson"
)

func TestTheShortcutTakesWrittenLinesAndNothingThatTheRulesRefuse(t *testing.T) {
	const id = "7b0e5a52-3c1d-4f7e-9a10-5d2c8e6f4b31"
	afterManifest := func() *rules {
		return &rules{report: Report{CaptureID: id, EventCount: 1, EventCounts: map[string]int{}}}
	}
	short, random := shortcut{lossy: unicode.UTF8.NewDecoder()}, rand.New(rand.NewPCG(1, 0))
	taken := func(line []byte) bool {
		quick, ok := short.take(line, afterManifest())
		if ok {
			full, err := parseLine(new(fastjson.Parser), line, afterManifest())
			require.NoError(t, err, "%s", line)
			l := &loader{uuids: map[string]ble.UUID{}}
			require.Equal(t, []any{l.key(full.data), full.at, string(l.bytes(full.data.Get("value")))}, []any{Key{UUID: quick.source}, quick.at, string(quick.value)})
		}
		return ok
	}
	for i := range 1000 {
		value := []byte([]string{"", "\U0001F600\u2028é<"}[i%2])
		for range random.IntN(20) {
			value = append(value, byte(random.Uint32()))
		}
		var data any = object{"characteristic": ble.ShortUUID(0x2a19), "value": ble.NewBytes(value)}
		if i%3 == 0 { // with every key sorted
			encoded, err := json.Marshal(data)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(encoded, &data))
		}
		line, err := asciijson.Line(envelope{
			CaptureID: id, Data: data, Kind: kindNotification, SchemaVersion: SchemaVersion, Sequence: 2, Timestamp: ble.Timestamp(time.Unix(int64(i), 0)),
		})
		require.NoError(t, err)
		line = line[:len(line)-1]
		require.True(t, taken(line), "%s", line)
		for range 100 {
			at := random.IntN(len(line))
			taken(line[:at])
			taken(slices.Delete(slices.Clone(line), at, at+1))
			taken(slices.Replace(slices.Clone(line), at, at+random.IntN(2), byte(random.IntN(130))))
		}
	}
}
