package hub_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

var shortName = model{"116", "ffe0", "ffe1"}

const (
	shortNameModel = "SVAKOM (second protocol)"
	shortNameOn    = "550303000102"
	shortNameOff   = "550303000000"
)

func (l lab) grantNotes(req admin.GrantRequest) string {
	req.Device = motorID
	result, err := l.shell.Grant(l.t.Context(), owner, req)
	require.NoError(l.t, err)
	return strings.Join(result.Notes, "\n")
}

func (l lab) listedJSON() string {
	text, err := json.Marshal(l.listed())
	require.NoError(l.t, err)
	return string(text)
}

func TestAGrantMadeBeforeAWeakMatchWasSeenWritesNothing(t *testing.T) {
	inLab(t, shortName.simulation(), func(t *testing.T, l lab) {
		require.NotContains(t, l.grantNotes(admin.GrantRequest{Level: "write"}), shortNameModel)
		_, err := l.trySet("", 20, 1)
		require.ErrorContains(t, err, shortNameModel)
		_, err = l.trySet("", 0, 1)
		require.ErrorContains(t, err, shortNameModel)
		_, err = l.SetStrength(t.Context(), owner, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 1),
		})
		require.ErrorContains(t, err, shortNameModel)
		_, err = l.StopDevice(t.Context(), agent, hub.StopDeviceRequest{Device: motorID})
		require.ErrorContains(t, err, shortNameModel)
		_, err = l.DisconnectDevice(t.Context(), agent, hub.StopDeviceRequest{Device: motorID})
		require.NoError(t, err)
		require.Equal(t, "write", l.listed().Request.Access, "answering the request does not lower the level")

		for _, notAnAnswer := range []admin.GrantRequest{{MaxPercent: new(20.0)}, {Level: "read"}} {
			l.grantNotes(notAnAnswer)
			_, err = l.SetStrength(t.Context(), owner, control.StrengthRequest{
				PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 1),
			})
			require.ErrorContains(t, err, shortNameModel)
		}
		require.Empty(t, l.received(motorID))

		require.Contains(t, l.grantNotes(admin.GrantRequest{Level: "control"}), shortNameModel)
		l.set("", 20, 1)
		time.Sleep(time.Minute)
		require.Equal(t, []string{shortNameOn, shortNameOff}, l.received(motorID))
	})
}

func TestTheConsolesRequestNamesTheAssumedModelAndOneAnswerIsEnough(t *testing.T) {
	inLab(t, shortName.simulation(), func(t *testing.T, l lab) {
		_, err := l.trySet("", 20, 1)
		require.ErrorContains(t, err, "needs control access")
		require.Contains(t, l.listedJSON(),
			`"assumed_model":{"profile":"svakom-v2","name":"`+shortNameModel+`","confirmed":false}`)

		result, err := l.SetAccess(t.Context(), owner, admin.AccessChange{ID: motorID, Access: "control"})
		require.NoError(t, err)
		require.Contains(t, strings.Join(result.Notes, "\n"), shortNameModel)
		require.Contains(t, l.listedJSON(), `"confirmed":true`)
		l.limit(admin.GrantRequest{MaxPercent: new(30.0)})
		l.set("", 20, 1)
		require.Equal(t, []string{shortNameOn}, l.received(motorID))
	})
}

func TestRevokingTakesBackTheAnswer(t *testing.T) {
	inLab(t, shortName.simulation(), func(t *testing.T, l lab) {
		l.read(motorID, "2a19")
		require.Contains(t, l.grantNotes(admin.GrantRequest{Level: "control"}), shortNameModel)
		_, err := l.shell.Revoke(t.Context(), owner, admin.RevokeRequest{Device: motorID})
		require.NoError(t, err)
		_, err = l.SetStrength(t.Context(), owner, control.StrengthRequest{
			PrimaryPercent: new(20.0), Driving: drivingFor(motorID, 1),
		})
		require.ErrorContains(t, err, shortNameModel)
		require.Empty(t, l.received(motorID))
	})
}

func TestTheOwnersStopWritesToAWeakMatch(t *testing.T) {
	inLab(t, shortName.simulation(), func(t *testing.T, l lab) {
		_, err := l.StopDevice(t.Context(), owner, hub.StopDeviceRequest{Device: motorID})
		require.NoError(t, err)
		require.Equal(t, []string{shortNameOff}, l.received(motorID))
	})
}

func TestAnOwnersProfileCanBeAWeakMatchToo(t *testing.T) {
	for _, m := range []model{{"M2", uartService, uartControl}, {"HMSoft", "ffe0", "ffe1"}} {
		inLab(t, m.simulation(), func(t *testing.T, l lab) {
			l.installProfile(outputOnly(profileFor(m, "mine", "body")))
			l.grant(motorID, "control")
			_, err := l.trySet("", 20, 1)
			require.ErrorContains(t, err, "My device")
			require.Empty(t, l.received(motorID))

			require.Contains(t, l.grantNotes(admin.GrantRequest{Level: "control"}), "My device")
			l.set("", 20, 1)
			require.Equal(t, []string{"a014"}, l.received(motorID))
		})
	}
}

func TestAGrantNamesTheLockOnlyModelThatAShortNameSuggests(t *testing.T) {
	inLab(t, model{"BT05", "ffe0", "ffe1"}.simulation(), func(t *testing.T, l lab) {
		l.read(motorID, "2a19")
		require.Contains(
			t,
			l.grantNotes(admin.GrantRequest{Level: "write", Unlock: []string{"raw"}}),
			"Fleshy Thrust Sync",
		)
	})
}

func TestADistinctiveNameOrServiceIsNoQuestion(t *testing.T) {
	weVibe := model{"Jive", "f000bb03-0451-4000-b000-000000000000", "f000c000-0451-4000-b000-000000000000"}
	for _, m := range []model{{"Viviana", "ffe0", "ffe1"}, weVibe} {
		inLab(t, m.simulation(), func(t *testing.T, l lab) {
			l.grant(motorID, "control")
			l.set("", 20, 1)
			require.Len(t, l.received(motorID), 1)
			require.NotContains(t, l.listedJSON(), "assumed_model")
		})
	}
}

func TestARawUnlockMadeBeforeAWeakMatchWasSeenWritesNothing(t *testing.T) {
	inLab(t, shortName.simulation(), func(t *testing.T, l lab) {
		l.grant(motorID, "write", "raw")
		require.ErrorContains(t, l.writeTo(shortName, agent, "01"), shortNameModel)
		require.Equal(t, []string{"raw"}, l.listed().Request.Unlock)
		require.Empty(t, l.received(motorID))

		require.Contains(t, l.grantNotes(admin.GrantRequest{Unlock: []string{"raw"}}), shortNameModel)
		require.NoError(t, l.writeTo(shortName, agent, "01"))
		l.stop(motorID)
		require.Equal(t, []string{"01", shortNameOff}, l.received(motorID))
	})
}
