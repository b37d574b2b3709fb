package profile

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// motor is the smallest guarded profile. Tests change one thing in it.
const motor = `id: motor
name: Motor
match: {name: Motor}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
outputs:
  - name: spin
    class: body
    steps: 10
    send: A0 {spin}
stop: A0 00
tests:
  - device: {name: Motor}
    expect: {percent: 50, sends: A0 05}
`

// gadget begins a profile, to which tests add outputs, commands or readings.
const gadget = `id: gadget
name: Gadget
match: {name: Gadget}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
tests: {device: {name: Gadget}}
`

var (
	defaultCap = drive.Limits{MaxPercent: 20}
	noCap      = drive.Limits{MaxPercent: 100}
)

func parse(text string) (*Profile, error) {
	spec := &fileSpec{withTests: true}
	if err := yamlfile.Decode("p.yaml", []byte(text), spec); err != nil {
		return nil, err
	}
	return spec.profile("p.yaml"), nil
}

func deviceFrom(t *testing.T, text string) *Device {
	p, err := parse(text)
	require.NoError(t, err)
	return identified(t, setOf(p), p.Examples()[0])
}

func folderOf(t *testing.T, contents map[string]string) string {
	dir := t.TempDir()
	for name, content := range contents {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func identified(t testing.TB, set *Set, e example.Device) *Device {
	d, err := set.IdentifyExample(t.Context(), e)
	require.NoError(t, err)
	require.NotNil(t, d, e.Name)
	return d
}

func shippedDevice(t testing.TB, id string) *Device {
	set := shippedSet(t)
	return identified(t, set, set.Named(id).Examples()[0])
}

func at(service, characteristic string) program.Endpoint {
	return program.Endpoint{Service: ble.MustParseUUID(service), Characteristic: ble.MustParseUUID(characteristic)}
}

func having(name string, endpoints ...program.Endpoint) example.Device {
	return example.Device{Name: name, Endpoints: endpoints}
}

func xhtkjExample(productID int) example.Device {
	e := having("", at("ff10", "ff12"), at("180a", "2a50"))
	e.ServiceUUIDs = []ble.UUID{ble.ShortUUID(0xd34e)}
	e.Values = map[program.Endpoint][]byte{e.Endpoints[1]: {1, 0, 0, byte(productID), byte(productID >> 8), 0, 1}}
	return e
}

func xhtkj(t testing.TB, productID int) *Device {
	return identified(t, shippedSet(t), xhtkjExample(productID))
}

func steady(output string, percent float64) drive.Request {
	return drive.Request{Output: output, Points: []drive.Point{{Primary: percent}}}
}

func both(primary, secondary float64) drive.Request {
	return drive.Request{Points: []drive.Point{{Primary: primary, Secondary: &secondary}}}
}

func compiled(t testing.TB, d *Device, req drive.Request, limits drive.Limits) drive.Plan {
	plan, err := d.Compile(req, limits)
	require.NoError(t, err)
	return plan
}

func hexOf(frames []program.Frame) string {
	return strings.Join(lists.Map(frames, func(f program.Frame) string { return hex.EncodeToString(f.Bytes(0)) }), " ")
}

func sent(plan drive.Plan) string { return hexOf(plan.Program.Steps[0].Frames) }

func ids(profiles []*Profile) []string {
	return lists.Map(profiles, func(p *Profile) string { return p.ID })
}

func refusal(t *testing.T, err error, reason ble.Reason, message string) ble.Error {
	t.Helper()
	require.ErrorContains(t, err, message)
	failure := ble.AsError(err)
	require.Equal(t, reason, failure.Reason, failure.Message)
	require.NotEmpty(t, failure.Hint)
	return *failure
}
