package replay_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/radio/replay"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

var (
	owner = hub.Caller{Owner: true, Files: files.Anywhere(), ResultBytes: 32 << 20, KeepListening: true}
	onTag = hub.Target{Device: "Tag", Timeout: 10}
)

// tag is a device with extra keys, whose battery level is notified at the given pace.
func tag(extra, every string) string {
	return fmt.Sprintf(`
devices:
  - id: C0:00:00:00:00:01
    name: Tag
    %s
    services:
      - uuid: 180f
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "64", notify: {every: %s, repeat: true, hex: ["63", "62"]}}
          - {uuid: ffe1, properties: [notify]}
          - {uuid: ffe2, properties: [read], hex: "01"}
`, extra, every)
}

// lab is a hub on one radio.
type lab struct {
	*hubtest.Hub
	t *testing.T
}

func on(t *testing.T, radio ble.Radio, db *store.Store) lab {
	h := hubtest.New(radio, db, hub.DefaultTenant, hub.Settings{})
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return lab{h, t}
}

func live(t *testing.T, simulation string) lab {
	return on(t, bletest.NewPeripheral(t, simulation), store.New(t.TempDir()))
}

func replayed(t *testing.T, c *evidence.Capture, speed float64) lab {
	return on(t, replay.New(c, "", speed), store.New(t.TempDir()))
}

func load(t *testing.T, path string) *evidence.Capture {
	c, err := evidence.Load(t.Context(), files.Anywhere(), path)
	require.NoError(t, err)
	return c
}

func (l lab) record(ctx context.Context, seconds float64) *evidence.Capture {
	path := filepath.Join(l.t.TempDir(), "tag.blea.jsonl")
	_, err := l.Capture(
		ctx,
		owner,
		capture.Request{Target: onTag, Output: path, MaxReads: 100, ObserveDuration: seconds},
	)
	require.NoError(l.t, err)
	return load(l.t, path)
}

func (l lab) subscribe(characteristic string, window listen.Window) listen.Heard {
	result, err := l.Subscribe(l.t.Context(), owner, listen.SubscribeRequest{
		Target: onTag, Characteristic: characteristic, Window: window,
	})
	require.NoError(l.t, err)
	return result.Heard
}

// verdicts runs every step, and returns "ok" for each that passed, and otherwise the reason.
func (l lab) verdicts(steps ...string) (verdicts []string) {
	text := "name: test\ndevice: Tag\nsteps:\n"
	for i, step := range steps {
		text += fmt.Sprintf("  - {id: s%d, continue_on_failure: true, action: %s}\n", i, strings.TrimSpace(step))
	}
	loaded := &spec.Workflow{}
	require.NoError(l.t, yamlfile.Decode("test.yaml", []byte(text), loaded))
	result, err := workflow.Run.Run(l.t.Context(), l.Hub.Hub, owner, workflow.Request{Loaded: loaded})
	require.NoError(l.t, err)
	for _, step := range result.Steps {
		if step.OK {
			verdicts = append(verdicts, "ok")
		} else {
			verdicts = append(verdicts, string(step.Reason))
		}
	}
	return verdicts
}
