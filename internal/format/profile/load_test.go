package profile

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/profiles"
)

func TestTheOwnersProfilesAddAndReplace(t *testing.T) {
	count := len(shippedSet(t).All())
	dir := folderOf(t, map[string]string{
		"motor.YML":    motor,
		"lamp.yaml":    strings.Replace(gadget, "id: gadget", "id: triones", 1),
		"notes.txt":    ":",
		"._motor.yaml": "\x00",
	})
	set, err := Load(dir)
	require.NoError(t, err)
	require.Len(t, set.All(), count+1)
	require.Equal(t, filepath.Join(dir, "lamp.yaml"), set.Named("triones").File)
	require.False(t, set.Named("triones").Drives())
	require.True(t, set.Named("motor").Drives())
	require.Nil(t, set.Named("absent"))
	require.True(t, shippedSet(t).Named("triones").Drives(), "other sets are untouched")

	set, err = Load(filepath.Join(dir, "absent"))
	require.NoError(t, err)
	require.Len(t, set.All(), count)
}

func TestOneBadFileFailsTheLoad(t *testing.T) {
	_, err := Load(
		folderOf(t, map[string]string{"a.yaml": gadget, "b.yaml": strings.Replace(motor, "A0 05", "A0 06", 1)}),
	)
	refusal(
		t,
		err,
		ble.ConfigError,
		"b.yaml, line 14: the test expects [A0 06] to ffe1, and the profile sends [A0 05] to ffe1",
	)

	dir := folderOf(t, map[string]string{"a.yaml": motor, "b.yaml": motor})
	_, err = Load(dir)
	refusal(t, err, ble.ConfigError, "b.yaml, line 1: the id motor is also used by")
	if runtime.GOOS != "windows" { // which says that there is no such folder
		_, err = Load(filepath.Join(dir, "a.yaml"))
		refusal(t, err, ble.ConfigError, "a.yaml")
	}
}

// Each is motor with one change.
var badProfiles = []struct {
	old, replacement string
	line             int
	message          string
}{
	{"stop: A0 00\n", "", 7, "no stop frames"},
	{"stop: A0 00", "stop: []", 7, "no stop frames"},
	{"stop: A0 00", "stop:", 11, "has no value"},
	{"stop: A0 00", "stop: B0 00", 7, "do not turn spin off"},
	{"stop: A0 00", "stop: [A0 00, A0 01]", 7, "runs spin"},
	{"stop: A0 00", "stop: A0 {spin}", 11, "unknown variable"},
	{"stop:", "startup: [A0 09, A0 00]\nstop:", 7, "runs spin"},
	{"stop:", "commands: {name: go, class: benign, send: A0 0A}\nstop:", 7, "runs spin"},
	{"stop:", "  - {name: led, class: benign, steps: 9, send: 'A0 {led}'}\nstop:", 7, "runs spin"},
	{"stop:", "commands: {name: go, class: body, send: B0}\nstop:", 11, "no cap and no timer"},
	{"stop:", "commands: {name: go, class: hazard, send: B0}\nstop:", 11, "no cap and no timer"},
	{
		"stop:",
		"commands: {name: go, class: benign, arguments: {name: a, type: bytes}, send: '{a}'}\nstop:",
		11,
		"free text or bytes",
	},
	{
		"stop:",
		"commands: {name: go, class: benign, arguments: {name: a, type: text, displayed: true}, send: '{a}'}\nstop:",
		11,
		"free text or bytes",
	},
	{
		"stop:",
		"commands: {name: go, class: benign, arguments: {name: a, type: boolean}, send: 'B0 {a}'}\nstop:",
		11,
		"reaches the endpoint",
	},
	{
		"stop:",
		"commands: {name: go, class: body, momentary: true, arguments: {name: a, type: boolean}, send: 'A0 {a}'}\nstop:",
		11,
		"reaches the endpoint",
	},
	{
		"outputs:",
		"  alias: {service: ffe0, characteristic: ffe1}\ncommands: {name: go, class: benign, arguments: {name: a, type: boolean}, send: {to: alias, hex: '{a}'}}\noutputs:",
		7,
		"reaches the endpoint alias",
	},
	{
		"stop:",
		"commands: {name: go, class: benign, arguments: {name: a, type: integer}, send: B0}\nstop:",
		11,
		"needs `min:`",
	},
	{"stop:", "forbidden: {service: ffe0}\nstop:", 11, "which is forbidden"},
	{"stop:", "forbidden: {characteristic: ffe1}\nstop:", 11, "which is forbidden"},
	{"stop:", "keepalive: 1ms\nstop:", 7, "leaves no time"},
	{"stop:", "keepalive: 1s\ngap: 2s\nstop:", 7, "leaves no time"},
	{"stop:", "  - {name: spin, class: body, steps: 1, shares: spin}\nstop:", 6, "used twice"},
	{
		"stop:",
		"  - {name: other, class: body, steps: 9, shares: spin}\nstop:",
		11,
		"no frame carries the level of other",
	},
	{"stop:", "  - {name: other, class: body, steps: 9, shares: spun}\nstop:", 11, "not an output"},
	{"stop:", "  - {name: other, class: body, steps: 9, send: 'B0 {other} {spin}'}\nstop:", 11, "unknown variable"},
	{"stop:", "variants: [{models: Big, name: Big}, {models: Small}]\nstop:", 11, "no test checks the bytes for Big"},
	{"stop:", "variants: {models: Big, when: product_id == 1}\nstop:", 11, "unknown variable"},
	{"match: {name: Motor}", "match: {service: ffe0}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {service: 180f, endpoint: control}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {data: {company: 0x004c}}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {name: '*'}", 3, "unrelated devices"},
	{"match: {name: Motor}", "match: {name: 'Motor['}", 3, "not a name pattern"},
	{"match: {name: Motor}", "match: {data: {company: 0499, length: 4}}", 3, "hex or decimal"},
	{"match: {name: Motor}", "match: []", 3, "no way to match"},
	{"match: {name: Motor}", "match: {name: Rotor}", 13, "does not match"},
	{"id: motor", "id: My Motor", 1, "cannot be an id"},
	{"  control:", "  contrl:", 11, "unknown endpoint"},
	{"    class: body\n", "", 7, `"class" is missing`},
	{"class: body", "class: bdy", 8, "unknown class"},
	{"class: body", "class: body\n    lock: heat", 7, "only a hazard"},
	{"class: body", "class: hazard\n    lock: raw", 7, "is taken"},
	{"steps: 10", "modes: 10", 7, "no cap can bound"},
	{"steps: 10", "steps: 10\n    modes: 2", 7, "no frame carries the mode"},
	{"steps: 10", "steps: 0", 7, "neither steps nor modes"},
	{"steps: 10", "steps: 300", 7, "256, which does not fit"},
	{"steps: 10", "steps: 3\n    value: '[0, 10, 200, 30][level]'", 7, "both rises and falls"},
	{"{spin}", "0A", 7, "no frame carries the level"},
	{"{spin}", "{spun}", 7, "unknown variable"},
	{"{spin}", "spin", 10, "not hex"},
	{"{spin}", "{spin", 10, "cannot read the frame"},
	{"{spin}", "{spin +}", 10, "cannot work out"},
	{"{spin}", "{spin as u12}", 10, "unknown number type"},
	{"{spin}", "{spin} 0000*300", 10, "1 to 512 bytes"},
	{"{spin}", "{len(1..999999999)}", 10, "not allowed"},
	{"{spin}", "{repeat('x', 99)}", 10, "not allowed"},
	{"{spin}", "{spin.x}", 10, "not allowed"},
	{"{percent: 50, sends: A0 05}", "{percent: 50}", 14, "needs `sends:`"},
	{"{percent: 50, sends: A0 05}", "{percent: 500, sends: A0 05}", 14, "is refused"},
	{"    expect: {percent: 50, sends: A0 05}\n", "", 6, "no test checks the bytes"},
}

func TestUnsafeAndMistakenProfilesDoNotLoad(t *testing.T) {
	for _, c := range badProfiles {
		t.Run(c.message, func(t *testing.T) {
			require.Contains(t, motor, c.old)
			_, err := parse(strings.Replace(motor, c.old, c.replacement, 1))
			refusal(t, err, ble.ConfigError, c.message)
			require.ErrorContains(t, err, fmt.Sprintf("p.yaml, line %d: ", c.line))
		})
	}
}

func FuzzProfile(f *testing.F) {
	names, err := fs.Glob(profiles.Files, "*.yaml")
	require.NoError(f, err)
	for _, name := range names {
		data, err := profiles.Files.ReadFile(name)
		require.NoError(f, err)
		f.Add(string(data))
	}
	for _, c := range badProfiles {
		f.Add(strings.Replace(motor, c.old, c.replacement, 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parse(text)
		if err != nil {
			require.Equal(t, ble.ConfigError, ble.AsError(err).Reason, err)
			return
		}
		require.NotEmpty(t, p.Variants())
		require.NotEmpty(t, p.Matches())
		for _, e := range p.Examples() {
			d, err := p.identifyExample(t.Context(), e)
			require.NoError(t, err)
			for i := 0; d != nil && i < len(d.Outputs); i++ {
				if o := d.Outputs[i]; o.Class != drive.Benign {
					require.NotEmpty(t, d.Stop())
					require.True(t, compiled(t, d, steady(o.Name, 0), drive.Limits{}).Off)
					_, err := d.Compile(steady(o.Name, 21), defaultCap)
					require.Error(t, err)
				}
			}
		}
	})
}
