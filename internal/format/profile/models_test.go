package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestAModelThatIsLeftOutByNameIsLockedAndToldWhy(t *testing.T) {
	text := strings.Replace(motor, "match: {name: Motor}", `match: {name: Motor*}
models: [Motor, Motor 2]
left_out: {models: Motor Pro, name: MotorPro, why: No frame stops it.}`, 1)
	set, err := Load(folderOf(t, map[string]string{"motor.yaml": text}))
	require.NoError(t, err)
	identified(t, set, having("Motor 2", at("ffe0", "ffe1")))

	pro := having("MotorPro", at("ffe0", "ffe1"))
	d, err := set.Identify(t.Context(), pro.Advertisement(), pro.Table(), pro.Read)
	require.NoError(t, err)
	require.Nil(t, d)
	require.Empty(t, set.Candidates(pro.Advertisement()))
	p := set.LockedBy(pro.Advertisement(), pro.Table())
	require.Contains(t, p.WhyNotDriven(pro.Advertisement()), "which no grant changes (No frame stops it)")
	require.NotContains(t, p.WhyNotDriven(ble.Advertisement{Name: "Motor 9"}), "No frame")
}

func TestALockOnlyProfileGivesItsOnlyReason(t *testing.T) {
	const door = "id: door\nname: Door\nlock_only: body\nmatch: {name: Door}\nleft_out:\n- {models: A, why: It slams.}\n"
	p, err := parse(door)
	require.NoError(t, err)
	require.Contains(t, p.WhyNotDriven(ble.Advertisement{Name: "Door"}), "(It slams)")

	p, err = parse(door + "- {models: B, why: It sticks.}\n")
	require.NoError(t, err)
	require.NotContains(t, p.WhyNotDriven(ble.Advertisement{Name: "Door"}), "It s")

	_, err = parse(door + "- {models: B, why: ' '}\n")
	require.ErrorContains(t, err, "line 7")
}
