package hub_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// profileFor drives m with one output of a class. Its frames are made up, and only ever reach a simulation.
func profileFor(m model, id, class string) string {
	return fmt.Sprintf(`id: %s
name: My device
match: {name: %q}
endpoints:
  control: {service: %q, characteristic: %q}
outputs: {name: level, class: %s, steps: 100, send: "A0 {level}"}
commands: {name: blink, class: benign, send: B1}
stop: A0 00
tests: {device: {name: %[2]q}, expect: {percent: 20, sends: A0 14}}
`, id, m.name, m.service, m.characteristic, class)
}

func (l lab) blink() error {
	_, err := l.RunCommand(l.t.Context(), agent, control.CommandRequest{
		Command: "blink", Controlled: drivingFor(motorID, 0).Controlled,
	})
	return err
}

func TestAnOwnersProfileLowersAClassOnlyWithTheUnlock(t *testing.T) {
	for name, c := range map[string]struct {
		device    model
		id, class string
	}{
		"a shipped id":           {model{"ST462A", "ffe0", "ffe1"}, "svakom-st462a", "benign"},
		"a weak match's id":      {shortName, "svakom-v2", "benign"},
		"a model left out":       {model{"J-Unknown", "ffa0", "ffa1"}, "mine", "benign"},
		"a lock-only device":     {model{"SuoYinQiu", "6000", "6001"}, "mine", "benign"},
		"a lock-only id":         {model{"SuoYinQiu", "6000", "6001"}, "libo-karen", "benign"},
		"a position as the body": {model{"YXlinksSPP", "ffb0", "ffb1"}, "mine", "body"},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, c.device.simulation(), func(t *testing.T, l lab) {
				l.installProfile(profileFor(c.device, c.id, c.class))
				l.grant(motorID, "write")
				_, agentErr := l.trySet("", 20, 1)
				_, ownerErr := l.SetStrength(t.Context(), owner, control.StrengthRequest{
					PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 1),
				})
				for _, err := range []error{agentErr, ownerErr, l.blink()} {
					require.Error(t, err)
					require.Equal(t, "lower-class", ble.AsError(err).Details["lock"])
					require.Contains(t, ble.AsError(err).Hint, "gattkeeper grant "+motorID+" --unlock lower-class")
				}
				require.Nil(t, l.listed().Request, "the console cannot answer this")
				require.ErrorContains(t, l.writeTo(c.device, agent, "a064"), "would bypass its cap")
				_, err := l.SetAccess(t.Context(), owner, admin.AccessChange{
					ID: motorID, Unlock: []string{"lower-class"},
				})
				require.ErrorContains(t, err, "only at the command line")
				require.Empty(t, l.received(motorID))

				l.grant(motorID, "", "lower-class")
				_, err = l.SetAccess(t.Context(), owner, admin.AccessChange{
					ID: motorID, MaxPercent: new(30.0), Unlock: []string{"lower-class"},
				})
				require.NoError(t, err, "the console can keep it open")
				require.NoError(t, l.blink())
				l.set("", 20, 1)
				require.Equal(t, []string{"b1", "a014"}, l.received(motorID))
				time.Sleep(time.Minute)
				require.ErrorContains(t, l.writeTo(c.device, agent, "a064"), "would bypass its cap")
			})
		})
	}
}

func TestADeviceThatOnceFittedAShippedProfileKeepsItsClass(t *testing.T) {
	renamed := model{"My lamp", "ffe0", "ffe1"}
	inLab(t, renamed.simulation(), func(t *testing.T, l lab) {
		l.installProfile(profileFor(renamed, "mine", "benign"))
		l.grant(motorID, "control")
		db := store.New(l.dataDir)
		require.NoError(t, db.Remember(t.Context(), hub.DefaultTenant, motorID, "ST462A", ""))
		require.NoError(t, db.SetProfile(t.Context(), hub.DefaultTenant, motorID, "svakom-st462a"))
		require.NoError(t, db.Close())
		_, err := l.trySet("", 100, 0)
		require.ErrorContains(t, err, "svakom-st462a")
		require.Empty(t, l.received(motorID))
	})
}

// outputOnly leaves out the benign command of profileFor.
func outputOnly(profile string) string {
	return strings.Replace(profile, "commands: {name: blink, class: benign, send: B1}\n", "", 1)
}

func TestAnOwnersProfileDrivesALockOnlyFamilyWithinTheLimits(t *testing.T) {
	m := model{"SuoYinQiu", "6000", "6001"}
	for _, id := range []string{"mine", "libo-karen"} {
		inLab(t, m.simulation(), func(t *testing.T, l lab) {
			l.installProfile(outputOnly(profileFor(m, id, "body")))
			l.grant(motorID, "control")
			_, err := l.trySet("", 21, 1)
			require.ErrorContains(t, err, "above the cap")
			l.set("", 20, 1)
			time.Sleep(time.Minute)
			require.Equal(t, []string{"a014", "a000"}, l.received(motorID))
		})
	}
}
