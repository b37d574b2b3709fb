package hub_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// mixerProfile has three outputs in one frame, and two with frames of their own.
const mixerProfile = `id: mixer
name: Mixer
match: {name: Big Mixer}
endpoints: {control: {service: ffe0, characteristic: ffe1}}
outputs:
  - {name: left, class: body, steps: 100, send: "B0 {left} {right} {turn_reversed * 128 + turn}"}
  - {name: right, class: body, steps: 100, shares: left}
  - {name: turn, class: body, steps: 4, shares: left, reversible: true}
  - {name: pump, class: body, steps: 100, send: "B1 {pump}"}
  - {name: heat, class: hazard, steps: 100, send: "B2 {heat}"}
stop: [B2 00, B1 00, B0 00 00 00]
tests: {device: {name: Big Mixer}, expect: {levels: {left: 1, turn: 50}, reverse: true, sends: B0 01 00 82}}
`

type percents = map[string]float64

// withMixer gives the agent control of a mixer with a cap of 80%, and of an ST462A.
func withMixer(t *testing.T, test func(*testing.T, lab)) {
	const services = `services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]`
	const simulation = `devices:
  - {id: "` + motorID + `", name: Big Mixer, ` + services + `}
  - {id: "` + twinID + `", name: ST462A, ` + services + `}
`
	inLab(t, simulation, func(t *testing.T, l lab) {
		l.installProfile(mixerProfile)
		l.grant(motorID, "control")
		l.grant(twinID, "control")
		l.limit(admin.GrantRequest{MaxPercent: new(80.0)})
		test(t, l)
	})
}

func (l lab) setLevels(device string, levels percents, reverse bool) (*control.OutputResult, error) {
	driving := drivingFor(device, 10)
	driving.Reverse = reverse
	return l.SetStrength(l.t.Context(), agent, control.StrengthRequest{Levels: levels, Driving: driving})
}

func TestLevelsRunTogetherAndAllStopOnTime(t *testing.T) {
	withMixer(t, func(t *testing.T, l lab) {
		result, err := l.setLevels(motorID, percents{"pump": 30, "turn": 60, "left": 10, "right": 80}, true)
		require.NoError(t, err)
		require.Equal(t,
			control.AppliedOutput{Output: "turn", Class: "body", Percent: 50, Level: 2, Steps: 4, Reversed: true},
			result.Applied[2])
		status := l.status()
		require.Equal(t, "left 10%, right 80%, turn 50% reversed, pump 30%", status.ActiveControl.Outputs)
		require.Equal(t, result.Applied, status.ActiveControl.Applied)
		require.Equal(t, []bool{false, true}, []bool{status.Outputs[1].Reversible, status.Outputs[2].Reversible})

		time.Sleep(9 * time.Second)
		require.Equal(t, []string{"b00a5082", "b11e"}, l.received(motorID))
		time.Sleep(2 * time.Second)
		require.Equal(t, []string{"b0000000", "b100", "b200"}, slices.Compact(l.received(motorID)[2:]))
	})
}

func TestLevelsTurnOffWhatTheyLeaveOut(t *testing.T) {
	withMixer(t, func(t *testing.T, l lab) {
		for _, levels := range []percents{{"left": 10, "right": 20, "pump": 30}, {"right": 20}} {
			require.NoError(t, errorOf(l.setLevels(motorID, levels, false)))
			time.Sleep(time.Second)
		}
		require.Equal(t, []string{"b00a1400", "b11e", "b100", "b0001400"}, l.received(motorID))
	})
}

func TestOneLevelBeyondTheLimitsRefusesThemAll(t *testing.T) {
	withMixer(t, func(t *testing.T, l lab) {
		for message, levels := range map[string]percents{
			"81% on pump is above the cap":        {"left": 10, "turn": 50, "pump": 81},
			"heat is a hazard, and is locked":     {"left": 10, "turn": 50, "heat": 1},
			"20% is below the first step of turn": {"left": 10, "turn": 20},
		} {
			_, err := l.setLevels(motorID, levels, true)
			require.ErrorContains(t, err, message)
			require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason)
		}
		require.Empty(t, l.device.Writes())
	})
}

func TestLevelsThatCannotAllBeginInTimeStartNothing(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		// An ST462A needs half a second between two outputs' frames.
		request := control.StrengthRequest{
			Levels: percents{"vibrate": 20, "lick": 20, "suck": 20}, Driving: drivingFor(motorID, 1),
		}
		require.ErrorContains(t, errorOf(b.SetStrength(t.Context(), agent, request)), "needs more than 1 s")
		require.Empty(t, b.device.Writes())

		request.DurationSeconds = new(1.1)
		require.NoError(t, errorOf(b.SetStrength(t.Context(), agent, request)))
		require.Equal(t, []string{vibrate1, "55140000010100", "550400000133aa"}, b.received(motorID))
		time.Sleep(2 * time.Second)
		b.requireStopped()
	})
}

func TestEasingOffLowersEveryLevelAndKeepsTheDirection(t *testing.T) {
	withMixer(t, func(t *testing.T, l lab) {
		levels := percents{"Left": 10, "right": 80, "turn": 75, "pump": 60}
		require.NoError(t, errorOf(l.setLevels(motorID, levels, true)))
		// 20% is below the first step of turn, which then goes off.
		for _, percent := range []float64{50, 20} {
			l.ease(percent)
			time.Sleep(2 * time.Second)
		}
		require.Equal(t, []string{"b00a5083", "b13c", "b00a3282", "b132", "b00a1400", "b114"}, l.received(motorID))
	})
}

func TestLevelsAndDirectionChooseTheDevice(t *testing.T) {
	withMixer(t, func(t *testing.T, l lab) {
		for _, id := range []string{motorID, twinID} {
			request := control.ConnectDeviceRequest{Device: id, Timeout: 10}
			require.NoError(t, errorOf(l.ConnectDevice(t.Context(), agent, request)))
		}
		require.NoError(t, errorOf(l.setLevels("", percents{"vibrate": 20}, false)))
		require.NoError(t, errorOf(l.setLevels("", percents{"left": 10, "turn": 25}, true)))
		synctest.Wait()
		require.Equal(t, []string{vibrate1}, l.received(twinID))
		require.Equal(t, []string{"b00a0081"}, l.received(motorID))
		require.ErrorContains(t, errorOf(l.setLevels("", percents{"left": 10, "vibrate": 20}, false)), "2 controllable")
	})
}
