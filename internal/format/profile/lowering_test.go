package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/profiles"
)

// editedCopy is a shipped profile as an owner might change it. edits are pairs of old and new text.
func editedCopy(t *testing.T, id string, edits ...string) string {
	data, err := profiles.Files.ReadFile(id + ".yaml")
	require.NoError(t, err)
	return strings.NewReplacer(edits...).Replace(string(data))
}

func TestAProfileThatLowersAClassIsFoundOut(t *testing.T) {
	lamp := func(match string) string {
		return "id: lamp\nname: Lamp\nmatch: " + match + "\nendpoints: {control: {service: ffe0, characteristic: ffe1}}\n" +
			"commands: {name: blink, class: benign, send: B1}\n"
	}
	withStart := func(extra string) string {
		return strings.NewReplacer("id: motor", "id: "+st462a, "Motor", "ST462A", "stop:", extra+"\nstop:").
			Replace(motor)
	}
	for name, c := range map[string]struct{ text, message string }{
		"a benign output": {editedCopy(t, "svakom-v1", "class: body", "class: benign"), "its output vibrate is benign"},
		"a benign command": {
			editedCopy(t, "switchbot-bot", "retract, class: body", "retract, class: benign"), "its command retract is benign",
		},
		"a hazard as body": {editedCopy(t, st462a, "class: hazard", "class: body"), "its output suck_steps is body"},
		"a renamed hazard": {
			editedCopy(t, st462a, "class: hazard", "class: body", "suck_steps", "gentle", "id: "+st462a, "id: mine"),
			"its output gentle is body, and runs the hazard output suck_steps",
		},
		"an electrical output as a motor": {
			`id: mine
name: Mine
match: {name: PiPiJing}
endpoints: {control: {service: "6000", characteristic: "6001"}}
outputs: {name: vibrate, class: body, steps: 3, send: "{vibrate}"}
stop: "00"
tests: {device: {name: PiPiJing}, expect: {percent: 100, sends: "03"}}`,
			"it writes to the hazard output electrical of the shipped profile libo-elle",
		},
		"an output as a command": {
			withStart("commands: {name: go, class: body, momentary: true, send: 55 03 00 00 01 05 00}"), "its command go has no timer",
		},
		"an output at start-up":     {withStart("startup: 55 03 00 00 01 05 00"), "start-up or stop frames run the body output vibrate"},
		"a shipped id":              {strings.Replace(lamp("{name: Anything}"), "id: lamp", "id: lovense", 1), "shipped profile lovense"},
		"a lock-only name":          {lamp("{name: Jordan}"), "shipped profile svakom-jordan"},
		"a pattern over such names": {lamp("{name: Jor*}"), "shipped profile svakom-jordan"},
		"advertised data":           {lamp("{data: {company: 0x026c, prefix: FF21}}"), "shipped profile lovense-other"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := parse(c.text)
			require.NoError(t, err, "it still loads")
			require.Contains(t, refusal(t, CheckClass(p), ble.GuardDenied, c.message).Hint, "--unlock lower-class")
		})
	}
	for _, text := range []string{
		motor, lamp("{name: Desk lamp}"), lamp("{name: M2}"), lamp("{data: {company: 0x1234, prefix: FF21}}"),
		strings.ReplaceAll(motor, "Motor", "Jordan"), editedCopy(t, "svakom-v1", "class: body", "class: hazard"),
	} {
		p, err := parse(text)
		require.NoError(t, err)
		require.NoError(t, CheckClass(p))
	}
}

func TestAReplacedProfileStillLocksItsDevices(t *testing.T) {
	set, err := Load(
		folderOf(t, map[string]string{"mine.yaml": strings.Replace(gadget, "id: gadget", "id: "+st462a, 1)}),
	)
	require.NoError(t, err)
	e := having("ST462A", serialModule)
	require.Equal(t, st462a, set.LockedBy(e.Advertisement(), e.Table()).ID)
}
