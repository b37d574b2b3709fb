package evidence

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestNotificationsComeBackAsTheyWereAdded(t *testing.T) {
	const count, sources = 2*blockLength + 1, 300
	keyOf := func(i int) Key { return Key{UUID: ble.ShortUUID(uint32(i % sources))} }
	valueOf := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, i%7) }
	// These jump back and forth over the years that a timestamp can have.
	timeOf := func(i int) time.Time { return time.Date(i*37%10_000, 1, 1, 0, 0, 0, i*1000, time.UTC) }
	var n Notifications
	for i := range count {
		n.Add(keyOf(i), timeOf(i), valueOf(i))
	}

	require.Equal(t, count, n.Len())
	indexes := map[Key][]int32{}
	for i := range count {
		require.Equal(t, keyOf(i), n.Sources[n.Source(i)])
		require.Equal(t, timeOf(i), n.Time(i).UTC())
		require.Equal(t, valueOf(i), n.Value(i))
		indexes[keyOf(i)] = append(indexes[keyOf(i)], int32(i))
	}
	require.Equal(t, indexes, n.IndexesByKey())
}
