package profile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

// pusher has a momentary command. Tests put an argument's keys in place of ARGUMENT.
const pusher = `id: pusher
name: Pusher
match: {name: Pusher}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
commands:
  - name: push
    class: body
    momentary: true
    arguments: {name: speed, ARGUMENT}
    send: B0 {speed as s16be}
  - {name: home, class: body, momentary: true, lasts: 5s, send: B1}
  - {name: beep, class: benign, send: B2}
tests: {device: {name: Pusher}, expect: {command: home, sends: B1}}
`

func TestTheCapBoundsACommandsArgument(t *testing.T) {
	for _, c := range []struct {
		argument, allowed, frame string
		percent                  float64
		refused                  any
		advice                   string
	}{
		{"type: integer, min: 0, max: 255", "51", "b00033", 20, 52, "from 0 to 51"},
		{"type: integer, min: 1, max: 10, default: 10", "2", "b00002", 20, nil, "from 1 to 2"},
		{"type: integer, min: -100, max: 100", "-20", "b0ffec", 20, -21, "from -20 to 20"},
		{"type: number, min: 0, max: 50", "5", "b00005", 10, 11, "from 0 to 10"},
		{"type: integer, min: 1, max: 10, strength: falling", "9", "b00009", 20, 1, "from 9 to 10"},
		{"type: boolean", "false", "b00000", 0, true, "false"},
		{"type: choice, choices: {slow: 10, fast: 100}, strength: rising", "slow", "b0000a", 10, "fast", "slow"},
		{"type: choice, choices: {fast: 1, slow: 10}, strength: falling", "slow", "b0000a", 10, "fast", "slow"},
	} {
		t.Run(c.argument, func(t *testing.T) {
			d := deviceFrom(t, strings.Replace(pusher, "ARGUMENT", c.argument, 1))
			_, err := d.CompileCommand("push", map[string]any{"speed": c.refused}, defaultCap)
			failure := refusal(t, err, ble.GuardDenied, "above the cap of 20%")
			require.Equal(t, 20.0, failure.Details["max_percent"])
			require.Contains(t, failure.Message, c.advice)

			plan, err := d.CompileCommand("push", map[string]any{"speed": c.allowed}, defaultCap)
			require.NoError(t, err)
			require.Equal(t, c.frame, sent(plan))
			require.Equal(t, c.percent, plan.Percent)
		})
	}
}

func TestAChoiceOfUnknownOrderCountsAsFullStrength(t *testing.T) {
	d := deviceFrom(t, strings.Replace(pusher, "ARGUMENT", "type: choice, choices: {fast: 0, slow: 1}", 1))
	_, err := d.CompileCommand("push", map[string]any{"speed": "fast"}, drive.Limits{MaxPercent: 99})
	require.Contains(t, refusal(t, err, ble.GuardDenied, "above the cap").Message, "`strength:`")
	plan, err := d.CompileCommand("push", map[string]any{"speed": "fast"}, noCap)
	require.NoError(t, err)
	require.Equal(t, 100.0, plan.Percent)
}

func TestAnArgumentThatIsNoStrengthHasNoCap(t *testing.T) {
	d := deviceFrom(t, strings.Replace(pusher, "ARGUMENT", "type: integer, min: 1, max: 4, strength: none", 1))
	plan, err := d.CompileCommand("push", map[string]any{"speed": 4}, defaultCap)
	require.NoError(t, err)
	require.Equal(t, "b00004", sent(plan))
	require.Zero(t, plan.Percent)
}

func TestACommandSaysHowLongTheDeviceMoves(t *testing.T) {
	text := strings.Replace(pusher, "ARGUMENT", "type: boolean, default: false", 1)
	d := deviceFrom(t, text)
	for command, want := range map[string]time.Duration{"push": 2 * time.Second, "home": 5 * time.Second, "beep": 0} {
		plan, err := d.CompileCommand(command, nil, defaultCap)
		require.NoError(t, err)
		require.Equal(t, want, plan.Lasts, command)
	}
	for _, c := range [][3]string{
		{"lasts: 5s", "lasts: 0s", "above zero"},
		{"lasts: 5s", "lasts: 2h", "at most"},
		{"send: B2", "send: B2, lasts: 1s", "only a body or hazard command"},
		{"send: B2", "send: B2, arguments: {name: a, type: boolean, strength: rising}", "no cap bounds"},
	} {
		_, err := parse(strings.Replace(text, c[0], c[1], 1))
		refusal(t, err, ble.ConfigError, c[2])
	}
}
