package replay_test

import (
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/radio/replay"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	bletest.RunRecording(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
		path := filepath.Join(t.TempDir(), "reference.blea.jsonl")
		synctest.Test(t, func(t *testing.T) {
			h := hubtest.New(p, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{})
			_, err := h.Capture(t.Context(), hub.Caller{Owner: true, Files: files.Anywhere()}, capture.Request{
				Target: hub.Target{
					Device:  bletest.ReferenceID,
					Timeout: 10,
				},
				Output:          path,
				MaxReads:        100,
				ObserveDuration: 1,
			})
			require.NoError(t, err)
			require.NoError(t, h.Close())
		})
		capture, err := evidence.Load(t.Context(), files.Anywhere(), path)
		require.NoError(t, err)
		return replay.New(capture, "", 0), bletest.ReferenceID
	})
}
