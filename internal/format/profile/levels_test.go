package profile

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

// mixer has three outputs in one frame, whose second byte depends on two of them, and two with frames of their own.
const mixer = `id: mixer
name: Mixer
match: {name: Mixer}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
outputs:
  - name: left
    class: body
    steps: 10
    send: "B0 {left > 0 and right > 0 ? 3 : left > 0 ? 1 : right > 0 ? 2 : 0} {left} {right} {turn_reversed * 128 + turn}"
  - {name: right, class: body, steps: 10, shares: left}
  - {name: turn, class: body, steps: 100, shares: left, reversible: true}
  - {name: pump, class: body, steps: 5, modes: 3, send: "B1 {mode} {pump}", off: B1 00 00}
  - {name: heat, class: hazard, steps: 10, send: "B2 {heat}"}
stop: [B0 00 00 00 00, B1 00 00, B2 00]
tests:
  - device: {name: Mixer}
    expect:
      - {levels: {left: 50, right: 20, turn: 10}, sends: B0 03 05 02 0A}
      - {levels: {right: 20, turn: 10}, reverse: true, sends: B0 02 00 02 8A}
      - {output: turn, percent: 10, reverse: true, sends: B0 00 00 00 8A}
      - {output: turn, percent: 0, reverse: true, sends: B0 00 00 00 00}
      - {levels: {left: 10, pump: 0}, sends: [B1 00 00, B0 01 01 00 00]}
`

type percents = map[string]float64

func TestLevelsSetAnyNumberOfOutputs(t *testing.T) {
	d := deviceFrom(t, mixer)
	req := drive.Request{Levels: percents{"pump": 20, "Turn": 15, "left": 19, "right": 0}, Mode: 2, Reverse: true}
	plan := compiled(t, d, req, defaultCap)
	require.Equal(t, "b00101008f b10201", sent(plan))
	require.Empty(t, plan.Program.Prelude)
	require.Equal(t, []drive.Applied{
		{Output: "left", Class: drive.Body, PeakPercent: 10, PeakLevel: 1, Steps: 10},
		{Output: "right", Class: drive.Body, Steps: 10},
		{Output: "turn", Class: drive.Body, PeakPercent: 15, PeakLevel: 15, Steps: 100, Reversed: true},
		{Output: "pump", Class: drive.Body, Mode: 2, PeakPercent: 20, PeakLevel: 1, Steps: 5},
	}, plan.Applied)

	plan = compiled(
		t,
		d,
		drive.Request{Levels: percents{"pump": 20, "heat": 0}, Previous: []string{"turn"}},
		defaultCap,
	)
	require.Equal(t, "b000000000 b200", hexOf(plan.Program.Prelude))
	require.Equal(t, "b10101", sent(plan))
	require.Equal(t, "b10000 b000000000 b200", hexOf(plan.Program.Stop))
	require.Equal(t, drive.Body, plan.Class)

	plan = compiled(t, d, drive.Request{Levels: percents{"turn": 0, "heat": 0}, Reverse: true}, drive.Limits{})
	require.True(t, plan.Off)
	require.Equal(t, "b000000000 b200", sent(plan))
}

func TestAReversedPatternHasNoDirectionAtZero(t *testing.T) {
	req := drive.Request{Output: "turn", Points: []drive.Point{{Primary: 20}, {Primary: 0}}, Reverse: true}
	steps := compiled(t, deviceFrom(t, mixer), req, defaultCap).Program.Steps
	require.Equal(t, "b000000094", hexOf(steps[0].Frames))
	require.Equal(t, "b000000000", hexOf(steps[1].Frames))
}

func TestLevelsThatAreRefused(t *testing.T) {
	d := deviceFrom(t, mixer)
	for message, req := range map[string]drive.Request{
		"21% on turn is above the cap":     {Levels: percents{"left": 20, "right": 20, "turn": 21}, Reverse: true},
		"heat is a hazard, and is locked":  {Levels: percents{"left": 20, "heat": 10}},
		"10% is below the first step of p": {Levels: percents{"left": 20, "pump": 10}},
	} {
		_, err := d.Compile(req, defaultCap)
		refusal(t, err, ble.GuardDenied, message)
	}
	for message, req := range map[string]drive.Request{
		`has no output "trun"`:         {Levels: percents{"trun": 0}},
		"level of left is given twice": {Levels: percents{"left": 10, "Left": 20}},
		"-10 is not a level":           {Levels: percents{"turn": -10}},
		"NaN is not a level":           {Levels: percents{"turn": math.NaN()}},
		"cannot go with an output":     {Levels: percents{"left": 10}, Output: "right"},
		"or another level":             {Levels: percents{"left": 10}, Points: []drive.Point{{Primary: 10}}},
		"left has no modes":            {Levels: percents{"left": 10, "turn": 0}, Mode: 2},
		"pump has no mode 4":           {Levels: percents{"left": 10, "pump": 20}, Mode: 4},
		"left cannot be reversed":      {Levels: percents{"left": 10, "pump": 0}, Reverse: true},
	} {
		_, err := d.Compile(req, defaultCap)
		refusal(t, err, ble.ConfigError, message)
	}
}

func TestOutputsThatCannotBeKeptAliveTogetherAreRefused(t *testing.T) {
	slow := strings.Replace(mixer, "outputs:", "keepalive: 1s\ngap_between_outputs: 400ms\noutputs:", 1)
	limits := drive.Limits{MaxPercent: 20, Unlocks: []string{"heat"}}
	d := deviceFrom(t, slow)
	compiled(t, d, drive.Request{Levels: percents{"left": 20, "right": 20, "pump": 20, "heat": 0}}, limits)
	_, err := d.Compile(drive.Request{Levels: percents{"left": 20, "pump": 20, "heat": 20}}, limits)
	refusal(t, err, ble.ConfigError, "cannot run left, pump and heat together")
}

func TestLoadChecksCoverDirectionsAndOutputsTogether(t *testing.T) {
	const command = "commands: {name: beep, class: benign, send: %s}\nstop:"
	for message, change := range map[string][2]string{
		"no frame carries the direction of turn": {"turn_reversed * 128 + turn", "turn"},
		`unknown variable "turn_reversed"`:       {", reversible: true", ""},
		"gives 256, which does not fit":          {"* 128", "* 200"},
		"gives 300, which does not fit":          {"? 2 : 0}", "? (turn > 0 ? 300 : 2) : 0}"},
		"both an output and the direction":       {"stop:", "  - {name: turn_reversed, class: body, steps: 1, shares: left}\nstop:"},
		"no steps, so it cannot be reversible":   {"steps: 5,", "reversible: true,"},
		"[B0 00 00 00 85] to ffe1 runs turn":     {"stop:", strings.Replace(command, "%s", "B0 00 00 00 85", 1)},
		"[B0 03 0A 0A 00] to ffe1 runs left":     {"stop:", strings.Replace(command, "%s", "B0 03 0A 0A 00", 1)},
	} {
		_, err := parse(strings.Replace(mixer, change[0], change[1], 1))
		require.ErrorContains(t, err, message)
	}
}

func TestARequestSuitsModelsWithItsOutputsAndDirection(t *testing.T) {
	mixing, spinning := deviceFrom(t, mixer).Variant(), deviceFrom(t, motor).Variant()
	for _, req := range []drive.Request{{Levels: percents{"left": 10, "Turn": 0}}, {Reverse: true}} {
		require.True(t, req.Suits(mixing))
		require.False(t, req.Suits(spinning))
	}
}
