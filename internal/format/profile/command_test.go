package profile

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

func TestArgumentsComeAsJSONOrAsText(t *testing.T) {
	for _, c := range []struct {
		argument, frame string
		accepted        map[string]string
		refused         []string
	}{
		{"type: integer, min: -5, max: 2000000", "{a as s32be}", map[string]string{`7`: "00000007", `" -5"`: "fffffffb", `"0x10"`: "00000010", `2e6`: "001e8480"},
			[]string{`-6`, `2000001`, `1.5`, `"NaN"`, `true`, `[1]`, `{}`, `""`}},
		{"type: number, min: 0, max: 25.5", "{floor(a * 10)}", map[string]string{`2.5`: "19", `"25.5"`: "ff"}, []string{`25.6`, `"2,5"`}},
		{"type: boolean", "{a}", map[string]string{`true`: "01", `"off"`: "00"}, []string{`2`, `"maybe"`}},
		{"type: choice, choices: {slow: 1, very_fast: 0xf0}", "{a}", map[string]string{`"slow"`: "01", `"Very-Fast"`: "f0"}, []string{`1`, `"medium"`}},
		{"type: text, max: 3", "AA {a}", map[string]string{`"é!"`: "aac3a921", `12`: "aa3132"}, []string{`"éé"`, `""`}},
		{"type: bytes, max: 2", "{a} xor", map[string]string{`"01 ff"`: "01fffe"}, []string{`10`, `"1"`, `"010203"`}},
		{"type: colour", "{a_red} {a_green} {a_blue}", map[string]string{
			`"orange"`: "ffa500", `"Light Blue"`: "add8e6", `"#102030"`: "102030", `"#f80"`: "ff8800", `"ff8800"`: "ff8800",
			`"1, 2, 3"`: "010203", `"rgb(1,2,3)"`: "010203", `[1,2,3]`: "010203",
		}, []string{`"orang"`, `"256,0,0"`, `"1,2"`, `"#12345"`, `"#red"`, `"bad"`, `""`, `102030`, `[1,2,-3]`}},
	} {
		d := deviceFrom(
			t,
			gadget+`commands: {name: go, class: benign, arguments: {name: a, `+c.argument+`}, send: "`+c.frame+`"}`,
		)
		run := func(value string) (drive.Plan, error) {
			var args map[string]any
			require.NoError(t, json.Unmarshal([]byte(`{"a":`+value+`}`), &args))
			return d.CompileCommand("go", args, drive.Limits{})
		}
		for value, want := range c.accepted {
			plan, err := run(value)
			require.NoError(t, err, value)
			require.Equal(t, want, sent(plan), value)
		}
		for _, value := range c.refused {
			_, err := run(value)
			refusal(t, err, ble.ConfigError, "is not a valid a")
		}
	}
}

func TestWrongCommandsAndArgumentsGetAHint(t *testing.T) {
	d := shippedDevice(t, "triones")
	_, err := d.CompileCommand("color", nil, drive.Limits{})
	require.Equal(t, `Did you mean "colour"?`, refusal(t, err, ble.ConfigError, "no command").Hint)
	_, err = d.CompileCommand("colour", map[string]any{"color": "red"}, drive.Limits{})
	require.Equal(t, `Did you mean "colour"?`, refusal(t, err, ble.ConfigError, "no argument").Hint)
	_, err = d.CompileCommand("colour", nil, drive.Limits{})
	require.Contains(t, refusal(t, err, ble.ConfigError, "needs the argument").Hint, "#rrggbb")
}

func TestMomentaryCommandsKeepTheirClassAndLock(t *testing.T) {
	bot := shippedDevice(t, "switchbot-bot")
	plan, err := bot.CompileCommand("press", nil, defaultCap)
	require.NoError(t, err)
	require.Equal(t, drive.Body, plan.Class)
	require.Zero(t, plan.Program.Keepalive)
	require.True(t, bot.Profile.Guarded())

	d := deviceFrom(
		t,
		strings.Replace(
			motor,
			"stop:",
			"commands: {name: tap, class: hazard, momentary: true, lock: impact, send: B001}\nstop:",
			1,
		),
	)
	_, err = d.CompileCommand("tap", nil, noCap)
	require.Equal(t, "impact", refusal(t, err, ble.GuardDenied, "locked").Details["lock"])
	_, err = d.CompileCommand("tap", nil, drive.Limits{Unlocks: []string{"impact"}})
	refusal(t, err, ble.GuardDenied, "the cap is 0%")
	plan, err = d.CompileCommand("tap", nil, drive.Limits{MaxPercent: 1, Unlocks: []string{"impact"}})
	require.NoError(t, err)
	require.Equal(t, "b001", sent(plan))
}

func TestCommandsThatCarryTheCallersBytesAreRaw(t *testing.T) {
	var raw []string
	for _, p := range shippedSet(t).All() {
		for _, c := range p.Variants()[0].Commands {
			if c.Raw {
				raw = append(raw, p.ID+" "+c.Name)
			}
		}
	}
	require.Equal(t, []string{"microbit send", "nordic-uart send", "nordic-uart send_bytes"}, raw)
}
