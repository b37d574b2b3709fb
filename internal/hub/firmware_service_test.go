package hub_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
)

func TestAProfileDrivesThroughAFirmwareServiceThatStaysLockedForRawWrites(t *testing.T) {
	for name, frames := range map[string][]string{
		"火箭X7":        {"a00300ff00", "a003000000"},
		"FOX M70 Pro": {"030101fe03", "030101fe00"},
	} {
		t.Run(name, func(t *testing.T) {
			m := model{name, "ae00", "ae01"}
			inLab(t, m.simulation(), func(t *testing.T, l lab) {
				_, err := l.shell.Grant(t.Context(), owner, admin.GrantRequest{
					Device: motorID, Level: "write", MaxPercent: new(100.0), Unlock: []string{"raw"},
				})
				require.NoError(t, err)
				for _, caller := range []hub.Caller{agent, owner} {
					refusal := bletest.RequireReason(t, l.writeTo(m, caller, frames[0]), ble.GuardDenied)
					require.Equal(t, "firmware", refusal.Details["lock"])
				}

				l.grant(motorID, "control")
				l.set("", 100, 1)
				time.Sleep(time.Minute)
				require.Equal(t, frames, l.received(motorID), "the timer ends it")

				l.set("", 100, 600)
				require.True(t, l.press().OK)
				time.Sleep(time.Second)
				require.Equal(t, frames, slices.Compact(l.received(motorID)[2:]), "and so does Stop")
			})
		})
	}
}
