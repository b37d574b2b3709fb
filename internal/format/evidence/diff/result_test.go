package diff_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/diff"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/radio"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func TestAnAgentsResultKeepsToItsRoomAndItsFolder(t *testing.T) {
	const room, characteristics, valuesEach = 14_000, 300, 5
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	defer root.Close()
	agent := hub.Caller{
		ResultBytes: room,
		Files:       files.Confined(root, files.Names{Suffixes: []string{evidence.Suffix}}),
	}
	record := func(path string, events func(*evidence.Writer)) {
		w, err := evidence.Create(agent.Files, path)
		require.NoError(t, err)
		defer w.Discard()
		w.Manifest(time.Now(), "sim", struct{}{})
		w.Advertisement(ble.Advertisement{ID: "tag"})
		events(w)
		_, _, err = w.Finish(false, nil)
		require.NoError(t, err)
	}
	record("bare.blea.jsonl", func(*evidence.Writer) {})
	record("huge.blea.jsonl", func(w *evidence.Writer) {
		service := &ble.Service{UUID: ble.ShortUUID(0xffe0)}
		for i := range uint32(characteristics) {
			service.Characteristics = append(service.Characteristics, &ble.Characteristic{UUID: ble.ShortUUID(i)})
			for range valuesEach {
				w.Notification(evidence.Key{UUID: ble.ShortUUID(i)}, time.Now(), bytes.Repeat([]byte(`"`), 100))
			}
		}
		w.Profile(evidence.Profile{Table: &ble.Table{Services: []*ble.Service{service}}})
		w.Reads([]evidence.Read{{Key: evidence.Key{UUID: ble.ShortUUID(0x2a19)}, Value: []byte{90}}})
	})
	none, err := radio.Open(t.Context(), "none", radio.Options{})
	require.NoError(t, err)
	h := hubtest.New(none, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{})
	defer h.Close()

	result, err := h.Diff(
		t.Context(),
		agent,
		capture.DiffRequest{Before: "bare.blea.jsonl", After: "huge.blea.jsonl", MaxChanges: 10_000},
	)
	require.NoError(t, err)
	encoded, err := json.Marshal(result)
	require.NoError(t, err)
	require.LessOrEqual(t, len(encoded)+bytes.Count(encoded, []byte(`\`)), room)
	require.Equal(t, diff.Tally{Added: 2 + characteristics*valuesEach}, result.Summary.Tally)
	require.Equal(t, result.Summary.Added, len(result.Changes.Added)+result.Page.RemainingCount)
	require.Equal(t, characteristics, len(result.Streams)+result.OmittedStreamCount)
	// Paths sort with notifications first, then the table, then reads.
	service, read := result.Changes.Added[len(result.Changes.Added)-2], result.Changes.Added[len(result.Changes.Added)-1]
	require.Equal(
		t,
		capture.DiffEntry{
			Path:          "/profile/services/" + ble.ShortUUID(0xffe0).String(),
			Subject:       "Services",
			ValuesOmitted: true,
		},
		service,
	)
	require.Equal(t, "90 %", read.DecodedAfter.String())

	_, err = h.Diff(t.Context(), agent, capture.DiffRequest{Before: "bare.blea.jsonl", After: "../huge.blea.jsonl"})
	require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason)
}
