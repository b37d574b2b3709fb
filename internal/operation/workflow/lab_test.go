package workflow_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const tagID = "C0:00:00:00:00:01"

var tag = `
devices:
  - id: C0:00:00:00:00:01
    name: Tag
    mtu: 517
    services:
      - uuid: 180f
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "64", notify: {every: 1s, hex: ["63", "62", "61"]}}
          - {uuid: 2a37, properties: [notify], notify: {every: 1s, hex: ["00 48", "16 50 5503 0004", "00 3c"]}}
          - {uuid: 2a6f, properties: [notify], notify: {every: 1s, hex: ["1027", "ffff", "1027"]}}
          - {uuid: 2a6d, properties: [read, notify], hex: "01", notify: {every: 1s, hex: ["01000000", "01"]}}
          - {uuid: 2a6e, properties: [read, write], hex: "0080"}
          - {uuid: 2a26, properties: [read], text: "1.10"}
      - uuid: ffe0
        characteristics:
          - uuid: ffe1
            properties: [read, write, write-without-response, notify]
            hex: "0100"
            replies:
              - {when: {text: burst}, text: [ok, n=1, n=2 end]}
              - {when: {text: reboot}, text: bye, disconnect: true, after: 1s}
              - {when: {text: split}, text: ["ER", "ROR 7\r", "\n> "], after: 30ms}
              - {when: {text: late}, text: "OK\n", after: 30ms, also: {text: "ERROR\n", after: 80ms}}
              - {when: {text: refuse}, error: 0x81}
              - {when: {text: update}, change_services: true, after: 1s}
              - {when: {text: start}, characteristic: ffe2, text: done, after: 2200ms}
          - {uuid: ffe2, properties: [read], text: busy}
          - {uuid: ffe3, properties: [notify], notify: {every: 1ms, counter: 3000}}
          # More at once than the hub's buffer holds.
          - {uuid: ffe4, properties: [notify], notify: {counter: 20000}}
          - {uuid: ffe5, properties: [read, notify], notify: {every: 1s, repeat: true, hex: &quotes "` + strings.Repeat("22", 512) + `"}, hex: *quotes}
          - {uuid: ffe6, properties: [read], text: "]]><a b=\"&\">\0\e[2J\uffff\u202e"}
          - {uuid: ffe7, properties: [write], latency: 1h}
          - {uuid: ffe8, properties: [read, write, notify], requires_pairing: true, text: secret}
          - {uuid: ffea, properties: [notify], notify: {every: 100ms, repeat: true, hex: "0102"}}
          - {uuid: ffeb, properties: [notify], notify: {every: 1ms, repeat: true, hex: *quotes}}
          - uuid: ffec
            properties: [write, notify]
            descriptors: {uuid: 2901, text: old}
            notify: {text: stale OK}
            replies: {text: new, after: 10ms}
      - {uuid: fe59, characteristics: [{uuid: ffe9, properties: [write]}]}
    changed_services: [{uuid: 180f}]
`

const (
	head   = "name: checks\ndevice: Tag\n"
	policy = "policy: {allow_write: true, confirm_device: " + tagID + "}\n"

	look = "{id: look, action: inspect}"
	// guards is the rest of a step that writes.
	guards = "dangerous: true, requires: look"
)

// file has a line for each step, from line 5.
func file(steps ...string) string {
	return head + policy + "steps:\n  - " + strings.Join(steps, "\n  - ")
}

func parse(text string) (*spec.Workflow, error) {
	w := &spec.Workflow{}
	return w, yamlfile.Decode("w.yaml", []byte(text), w)
}

var (
	agent = hub.Caller{Credential: "agent", ResultBytes: 14_000, KeepListening: true}
	owner = hub.Caller{Credential: "cli", Owner: true, ResultBytes: 32 << 20}
)

type lab struct {
	t      *testing.T
	ctx    context.Context
	hub    *hubtest.Hub
	device *bletest.Peripheral
	radio  *faultyRadio

	caller  hub.Caller
	options workflow.Options
}

// faultyRadio lets a test refuse connections.
type faultyRadio struct {
	ble.Radio
	ble.Pairer
	refusal func() error
}

func (r *faultyRadio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	if r.refusal != nil {
		if err := r.refusal(); err != nil {
			return nil, err
		}
	}
	return r.Radio.Connect(ctx, id)
}

func newHub(t *testing.T, radio ble.Radio) *hubtest.Hub {
	h := hubtest.New(radio, store.New(t.TempDir()), hub.DefaultTenant, hub.Settings{DefaultAccess: access.Read})
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

// inLab runs a test in fake time.
func inLab(t *testing.T, test func(*testing.T, *lab)) { inLabWith(t, tag, test) }

// tagWith is the tag, with more keys of a simulated device.
func tagWith(keys ...string) string { return tag + "    " + strings.Join(keys, "\n    ") }

func inLabWith(t *testing.T, simulation string, test func(*testing.T, *lab)) {
	synctest.Test(t, func(t *testing.T) {
		l := &lab{
			t:       t,
			ctx:     t.Context(),
			device:  bletest.NewPeripheral(t, simulation),
			caller:  owner,
			options: workflow.Options{AllowWrite: true},
		}
		l.radio = &faultyRadio{Radio: l.device, Pairer: l.device}
		l.hub = newHub(t, l.radio)
		test(t, l)
	})
}

func (l *lab) load(text string) *spec.Workflow {
	l.t.Helper()
	w, err := parse(text)
	require.NoError(l.t, err)
	return w
}

func (l *lab) runFile(text string) *report.Result {
	l.t.Helper()
	result, err := workflow.Run.Run(
		l.ctx,
		l.hub.Hub,
		l.caller,
		workflow.Request{Loaded: l.load(text), Options: l.options},
	)
	require.NoError(l.t, err)
	return result
}

func (l *lab) run(steps ...string) *report.Result {
	l.t.Helper()
	return l.runFile(file(steps...))
}

// last runs the steps, and returns the result of the last, which must have been reached.
func (l *lab) last(steps ...string) *report.StepResult {
	l.t.Helper()
	result := l.run(steps...)
	require.Len(l.t, result.Steps, len(steps), result.Steps[len(result.Steps)-1].Message)
	return result.Steps[len(steps)-1]
}

func (l *lab) grant(level string) {
	_, err := l.hub.Grant(l.ctx, owner, admin.GrantRequest{Device: tagID, Level: level})
	require.NoError(l.t, err)
}

func asJSON(t *testing.T, v any) (object map[string]any) {
	encoded, err := json.Marshal(v)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &object))
	return object
}
