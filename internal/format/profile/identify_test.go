package profile

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

var (
	serialModule = at("ffe0", "ffe1")
	uart         = at("6e400001-b5a3-f393-e0a9-e50e24dcca9e", "6e400002-b5a3-f393-e0a9-e50e24dcca9e")
	weVibe       = at("f000bb03-0451-4000-b000-000000000000", "f000c000-0451-4000-b000-000000000000")
	nordicLED    = at("00001523-1212-efde-1523-785feabcd123", "00001525-1212-efde-1523-785feabcd123")
)

func TestEveryExampleIsIdentifiedAmongAllProfiles(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		for _, e := range p.Examples() {
			if len(e.Endpoints) > 0 { // a sensor that only advertises has nothing to identify on a link
				require.Same(t, p, identified(t, set, e).Profile)
			}
			if p.spec.Match.FitAdvertisement(match.Prepare(e.Advertisement())) {
				require.Contains(t, set.Candidates(e.Advertisement()), p)
				require.Contains(t, set.Suspects(e.Advertisement(), nil), p)
			} else { // only its characteristics give it away
				require.Contains(t, set.Suspects(e.Advertisement(), e.Table()), p)
			}
		}
	}
}

func TestWhatIsDrivenAndWhatIsOnlySuspected(t *testing.T) {
	sprayer := having("HISMITH", at("ffe5", "ffe9"), at("ff90", "ff96"))
	sprayer.Values = map[program.Endpoint][]byte{at("ff90", "ff96"): {0x40, 0x02}}
	for name, c := range map[string]struct {
		device                     example.Device
		driven, candidate, suspect string
	}{
		"a shared UUID":          {having("HMSoft", serialModule), "", "", ""},
		"a padded name":          {having("st462a \x00", serialModule), st462a, st462a, st462a},
		"a hidden table":         {having("ST462A"), "", st462a, st462a},
		"a common name alone":    {having("116", uart), "nordic-uart", "svakom-v2", "nordic-uart"},
		"a lock-only UART":       {having("LVS-S001L", uart), "", "lovense", "adrienlastic-legacy lovense nordic-uart"},
		"a doubled endpoint":     {having("ST462A", serialModule, serialModule), "", st462a, st462a},
		"a hidden name":          {having("", at("bae0", "bae1")), "", "", "sexverse-lg389 sexverse-v2"},
		"a renamed device":       {having("Mine", weVibe), "", "", "wevibe wevibe-8bit wevibe-chorus"},
		"a name that's left out": {having("J-Other", at("ffa0", "ffa1")), "", "", "joyhub"},
		"a model left out":       {sprayer, "", "hismith hismith-mini", "hismith hismith-mini"},
		"a hidden model":         {having("HISMITH", at("ffe5", "ffe9")), "", "hismith hismith-mini", "hismith hismith-mini"},
		"a named UART":           {having("Board", uart), "nordic-uart", "", "nordic-uart"},
		"a nameless UART":        {having("", uart), "nordic-uart", "", "nordic-uart lovense"},
		"a guarded UART":         {having("LVS-Z/1", uart), "lovense", "lovense", "lovense nordic-uart"},
		"a UART beside more":     {having("Board", uart, nordicLED), "nordic-led-button", "", "nordic-led-button nordic-uart"},
		"a nameless sensor":      {having("", at("180a", "2a50"), at("180a", "2a24")), "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			set, adv, table := shippedSet(t), c.device.Advertisement(), c.device.Table()
			d, err := set.Identify(t.Context(), adv, table, c.device.Read)
			require.NoError(t, err)
			if c.driven == "" {
				require.Nil(t, d)
			} else {
				require.Equal(t, c.driven, d.Profile.ID)
			}
			require.Equal(t, c.candidate, strings.Join(ids(set.Candidates(adv)), " "))
			suspects := ids(set.Suspects(adv, table))
			if adv.Name == "" && c.suspect != "" {
				// Many more families write to these stock services.
				require.Subset(t, suspects, strings.Fields(c.suspect))
			} else {
				require.Equal(t, c.suspect, strings.Join(suspects, " "))
			}
		})
	}
}

func TestTheProductDecidesTheLayout(t *testing.T) {
	for product, want := range map[int]string{
		2: "heat: primary heat modes", 0x1fff: "heat: primary heat modes", 107: "electrical: primary electrical modes",
		16489: "impact: primary impact modes", 2153: "vibration: primary secondary modes", 0x5000: "generic: primary modes",
	} {
		d := xhtkj(t, product)
		require.Equal(t, product, *d.ProductID)
		require.Equal(
			t,
			want,
			d.Capability+": "+strings.Join(lists.Map(d.Outputs, func(o drive.Output) string { return o.Name }), " "),
		)
	}
	d := identified(t, shippedSet(t), having("XHTKJ", at("ff10", "ff12")))
	require.Nil(t, d.ProductID)
	require.Equal(t, "generic", d.Capability)
	require.Equal(t, "0312f6"+zeros(17)+" 0312f007"+zeros(16), hexOf(d.StartUpFrames()))
}

func TestAFailedIdentityReadIsAnError(t *testing.T) {
	e := xhtkjExample(1)
	identify := func(value []byte, err error) error {
		read := func(context.Context, *ble.Characteristic) ([]byte, error) { return value, err }
		d, err := shippedSet(t).Identify(t.Context(), e.Advertisement(), e.Table(), read)
		require.Nil(t, d)
		return err
	}
	refusal(t, identify([]byte{1, 0, 0, 1}, nil), ble.ProtocolError, "too short")
	lost := identify(nil, ble.Disconnected("out of range"))
	refusal(t, lost, ble.DeviceUnavailable, "cannot read the product id")
	require.ErrorIs(t, lost, ble.ErrLinkEnded)
}

func TestAnAdvertisedProductNeedsNoRead(t *testing.T) {
	e := shippedSet(t).Named("satisfyer").Examples()[1]
	e.Name, e.Values = "", nil
	d := identified(t, shippedSet(t), e)
	require.Equal(t, 10027, *d.ProductID)
	require.Equal(t, "51361501-c5e7-47c7-8a6e-47ebc99d80e8", d.StartUpFrames()[0].Characteristic.String())
	require.True(t, d.StartUpFrames()[0].Response)
}

func TestGuardedAndThenSpecificProfilesWin(t *testing.T) {
	rival := func(id, pattern string) string {
		return strings.NewReplacer("id: motor", "id: "+id, "match: {name: Motor}", "match: {name: "+pattern+"}").
			Replace(motor)
	}
	lamp := strings.ReplaceAll(gadget, "Gadget", "Motor") + "commands: {name: blink, class: benign, send: A00A}"
	winner := func(contents map[string]string) (*Device, error) {
		set, err := Load(folderOf(t, contents))
		require.NoError(t, err)
		e := having("Motor", serialModule)
		return set.Identify(t.Context(), e.Advertisement(), e.Table(), e.Read)
	}
	for want, contents := range map[string]map[string]string{
		"broad": {"a.yaml": lamp, "b.yaml": rival("broad", "Mo*")},
		"motor": {"a.yaml": motor, "b.yaml": rival("broad", "Mo*")},
	} {
		d, err := winner(contents)
		require.NoError(t, err)
		require.Equal(t, want, d.Profile.ID)
	}
	_, err := winner(map[string]string{"a.yaml": motor, "b.yaml": rival("twin", "Motor")})
	refusal(t, err, ble.ConfigError, "motor and twin")
}

func TestOnlyCommandsThatTheDeviceCanTakeAreOffered(t *testing.T) {
	d := identified(
		t,
		shippedSet(t),
		having("BBC micro:bit", at("e95dd91d-251d-470a-a062-fa1922dfa9a8", "e95d93ee-251d-470a-a062-fa1922dfa9a8")),
	)
	require.Equal(t, []string{"show_text"}, lists.Map(d.Commands, func(c drive.Command) string { return c.Name }))
	_, err := d.CompileCommand("show_pattern", nil, drive.Limits{})
	refusal(t, err, ble.ConfigError, "no command")
}

func TestForbiddenEndpoints(t *testing.T) {
	p := shippedSet(t).Named(st462a)
	for endpoint, want := range map[program.Endpoint]bool{at("ae00", "ae01"): true, at("ae00", "ae10"): true, at("ae30", "ae01"): true, serialModule: false} {
		require.Equal(t, want, p.Forbids(&ble.Characteristic{Service: endpoint.Service, UUID: endpoint.Characteristic}))
	}
}
