package profile

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// greeting is a motor that is given a start-up, and that notifies 81 07 and then 82 00.
func greeting(startup string) string {
	text := strings.Replace(
		motor,
		"outputs:",
		"  replies: {service: ffe0, characteristic: ffe2}\nstartup: "+startup+"\noutputs:",
		1,
	)
	return strings.Replace(
		text,
		"{name: Motor}\n    expect",
		"{name: Motor, notifies: [{value: 81 07}, {value: 82 00}]}\n    expect",
		1,
	)
}

func TestAStartUpKeepsValuesForLaterSteps(t *testing.T) {
	d := deviceFrom(t, greeting(`[{subscribe: replies}, {random: 2, keep: nonce}, "01 {nonce}",
  {expect: {prefix: "81"}, keep: challenge, number: {at: 1}}, {when: challenge == 0, hex: EE},
  {expect: {pattern: '(?s)^.(.)$'}, keep: last}, "02 {challenge + 1} {last} {len(last)}"]`))
	require.Equal(t, "010000 02080001", hexOf(d.StartUpFrames()))
	require.True(t, d.HasHandshake())
	require.Equal(t, "a000", hexOf(d.ColdStop(d.Stop())), "an old challenge is not answered again")
}

func TestFramesThatNeedAKeptValueAreNeverMadeWithoutIt(t *testing.T) {
	set := shippedSet(t)
	e := set.Named("honeyplaybox").Examples()[0]
	d, err := set.Identify(t.Context(), e.Advertisement(), e.Table(), e.Read)
	require.NoError(t, err)
	require.True(t, d.NeedsStartUp() && d.HasStop())
	require.Empty(t, compiled(t, d, steady("", 10), defaultCap).Program.Frames())
	_, err = d.Compile(steady("", 21), defaultCap)
	refusal(t, err, ble.GuardDenied, "above the cap")
}

func TestABadStartUpNamesItsLineAndItsFault(t *testing.T) {
	for startup, message := range map[string]string{
		`{expect: {prefix: "81"}}`:                                       "no earlier step subscribes",
		`[{subscribe: replies}, {expect: {tries: 2}}]`:                   "not a frame that is written",
		`[{subscribe: replies}, {expect: {pattern: "("}}]`:               "missing closing",
		`[{subscribe: replies}, {expect: {ask: press it}}, {wait: 16s}]`: "at most 45s",
		`{subscribe: replies, wait: 1s}`:                                 "exactly one thing",
		`{subscribe: elsewhere}`:                                         "unknown endpoint",
		`{random: 4}`:                                                    "nothing keeps",
		`{random: 33, keep: nonce}`:                                      "from 1 to 32",
		`{wait: 1s, keep: pause}`:                                        "no value to keep",
		`["01 {nonce}", {random: 4, keep: nonce}]`:                       "unknown variable",
		`{random: 4, keep: spin}`:                                        "is a variable already",
	} {
		_, err := parse(greeting(startup))
		refusal(t, err, ble.ConfigError, message)
		require.ErrorContains(t, err, "p.yaml, line 7", startup)
	}
}

func TestAProfilesOwnTrafficCannotRunAnOutput(t *testing.T) {
	for _, text := range []string{
		greeting(`[{subscribe: replies}, {expect: {prefix: "81"}, keep: answer}, "A0 {answer[1]}"]`),
		greeting(`[]
product: {optional: true, query: [{subscribe: replies}, A0 07, {expect: {prefix: "81"}}]}`),
		greeting(`[]
readings: {name: status, from: replies, query: A0 07, fields: {name: battery}}`),
	} {
		_, err := parse(text)
		refusal(t, err, ble.ConfigError, "[A0 07] to ffe1 runs spin")
	}
}

func TestEveryLevelMustSendAFrame(t *testing.T) {
	_, err := parse(strings.Replace(motor, "send: A0 {spin}", `send: {hex: "A0 {spin}", when: spin != 3}`, 1))
	refusal(t, err, ble.ConfigError, "would stay as it was")
}

func TestTheManualsProtocolLoads(t *testing.T) {
	page, err := os.ReadFile("../../../docs/protocols.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	_, err = parse("id: pump\nname: Pump\nmatch: {name: Pump}\n" + example +
		"tests: {device: {name: Pump}, expect: {percent: 50, sends: A5 00 02 01 05 08 4A}}")
	require.NoError(t, err)
}

func TestAKeptValueDoesNotHideALoweredClass(t *testing.T) {
	const mine = `id: mine
name: Mine
match: {name: J-Melody}
endpoints: {control: {service: ffa0, characteristic: ffa1}}
startup: [{hex: A0 04, keep: heater}, "{heater} 02"]
outputs: {name: glow, class: body, steps: 1, send: "{heater} 01 00 01 FF", "off": A0 04 00*4}
stop: A0 04 00*4
tests: {device: {name: J-Melody}, expect: {percent: 0, sends: A0 04 00*4}}`
	set, err := Load(folderOf(t, map[string]string{"mine.yaml": mine}))
	require.NoError(t, err)
	e := set.Named("mine").Examples()[0]
	d, err := set.Identify(t.Context(), e.Advertisement(), e.Table(), e.Read)
	require.NoError(t, err)
	lowers := strings.Join(d.Lowers, "; ")
	require.Contains(t, lowers, "its output glow is body, and runs the hazard output heat")
	require.Contains(t, lowers, "its start-up or stop frames run")
}

func TestAPauseNeverComesBeforeAStopsFirstFrames(t *testing.T) {
	const paused = "{hex: A0 00, pause: 300ms}"
	d := deviceFrom(t, strings.Replace(motor, "stop: A0 00", "stop: [A0 00, "+paused+"]", 1))
	stop := d.StopFirst([]string{"spin"})
	require.Equal(t, []float64{0, 300}, []float64{stop[0].PauseMS, stop[1].PauseMS})
	for _, bad := range []string{"stop: " + paused, "stop: [A0 00, " + paused + ", A0 00]", "stop: A0 00\nstartup: " + paused} {
		_, err := parse(strings.Replace(motor, "stop: A0 00", bad, 1))
		refusal(t, err, ble.ConfigError, "line 11: `pause:` is only for")
	}
}
