package hub_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

func errorOf[R any](_ R, err error) error { return err }

func TestEachLevelAllowsExactlyItsOperations(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		ctx, target := t.Context(), on(tagID)
		reading := func() []error {
			return []error{
				errorOf(l.Inspect(ctx, agent, diagnose.InspectRequest{Target: target})),
				errorOf(l.Probe(ctx, agent, diagnose.ProbeRequest{Target: target, MaxReads: 9})),
				errorOf(l.tryRead(tagID, "2a19")),
				errorOf(l.trySubscribe(agent, "2a19", listen.Window{})),
				errorOf(l.Observe(ctx, agent, listen.ObserveRequest{Target: target})),
			}
		}
		changing := func() []error {
			return []error{
				l.write(agent, "ffe1", "01"),
				errorOf(l.Exchange(ctx, agent, listen.ExchangeRequest{
					Target:               target,
					WriteCharacteristic:  "ffe1",
					NotifyCharacteristic: "ffe1",
					Payload:              hexPayload("02"),
				})),
				errorOf(l.Pair(ctx, agent, diagnose.PairRequest{
					Target: target, PairTimeout: 60, Confirmation: confirmed,
				})),
				errorOf(l.Unpair(ctx, agent, diagnose.UnpairRequest{Target: target, Confirmation: confirmed})),
			}
		}
		expect := func(allowed bool, outcomes []error) {
			for _, err := range outcomes {
				if allowed {
					require.NoError(t, err)
				} else {
					require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Hint, "gattkeeper grant "+tagID)
				}
			}
		}
		for _, level := range []string{"none", "read", "control", "write"} {
			require.Empty(t, l.device.Writes())
			l.grant("c0-00-00-00-00-01", level)
			expect(level != "none", reading())
			expect(level == "write", changing())
			require.Equal(t, level != "none", l.activity().Connects > 0)
		}
		require.Equal(t, []string{"01", "02"}, l.device.WrittenHex())
	})
}

func TestAnAgentCannotUseTheOwnersControls(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		for _, err := range []error{
			errorOf(l.Grant(t.Context(), agent, admin.GrantRequest{Device: tagID, Level: "write"})),
			errorOf(l.Revoke(t.Context(), agent, admin.RevokeRequest{Device: tagID, Forget: true})),
			errorOf(l.Devices(t.Context(), agent, hub.NoParameters{})),
			errorOf(l.Audit(t.Context(), agent, activity.Request{Limit: 1})),
			l.write(agent, "ffe1", "01"),
		} {
			bletest.RequireReason(t, err, ble.GuardDenied)
		}
		require.Empty(t, l.device.Writes())

		devices, err := l.shell.Devices(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		require.Equal(t, "write", *devices.Devices[0].Requested)
	})
}

func TestAWriteNeedsItsConfirmationBeforeAnyConnection(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		l.grant(tagID, "write")
		for _, caller := range []hub.Caller{agent, owner} {
			for _, confirmation := range []access.Confirmation{
				{}, {ConfirmDevice: tagID}, {AllowWrite: true}, {AllowWrite: true, ConfirmDevice: "Tag"},
				{AllowWrite: true, ConfirmDevice: "name:" + tagID},
				{AllowWrite: true, ConfirmDevice: "C0:00:00:00:00:02"},
			} {
				payload := diagnose.Payload{HexValue: new("01"), Confirmation: confirmation}
				_, err := l.Write(t.Context(), caller, diagnose.WriteRequest{
					Target: on("Tag"), Characteristic: "ffe1", Payload: payload,
				})
				require.Equal(t, tagID, bletest.RequireReason(t, err, ble.GuardDenied).Details["expected_device"])
			}
		}
		require.Zero(t, l.activity().Connects)
	})
}

func TestAGrantWithdrawnWhileAWriteWaitsStopsIt(t *testing.T) {
	inLab(t, tagWith("", "- {uuid: ffe3, properties: [read], latency: 1s}"), func(t *testing.T, l lab) {
		l.grant(tagID, "write")
		// A slow read gets in front of the write once it has passed every early check.
		caller := agent
		caller.OnStep = func(step string) {
			if step == "Writing" {
				go func() { assert.NoError(t, errorOf(l.tryRead(tagID, "ffe3"))) }()
				synctest.Wait()
				time.AfterFunc(100*time.Millisecond, func() { l.grant(tagID, "read") })
			}
		}
		bletest.RequireReason(t, l.write(caller, "ffe1", "01"), ble.GuardDenied)
		synctest.Wait()
		require.Empty(t, l.device.Writes())
	})
}

func TestRevokingEndsListeningDropsTheBufferAndFreesTheDevice(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		cursor := l.subscribe("2a19", listen.Window{}).Cursor
		time.AfterFunc(1500*time.Millisecond, func() {
			assert.NoError(t, errorOf(l.shell.Revoke(t.Context(), owner, admin.RevokeRequest{Device: tagID})))
		})
		start := time.Now()
		bletest.RequireReason(t, errorOf(l.trySubscribe(agent, "ffe2", listen.Window{Duration: 60})), ble.GuardDenied)
		require.Less(t, time.Since(start), 1750*time.Millisecond)
		time.Sleep(250 * time.Millisecond)
		require.Zero(t, l.activity().Connections)

		bletest.RequireReason(t, errorOf(l.tryRead(tagID, "2a19")), ble.GuardDenied)
		l.grant(tagID, "read")
		bletest.RequireReason(t, errorOf(l.trySubscribe(agent, "2a19", listen.Window{Cursor: cursor})), ble.GuardDenied)
	})
}

func TestRevokingFailsTheReadsThatWait(t *testing.T) {
	inLab(t, tagWith("latency: 300ms", ""), func(t *testing.T, l lab) {
		l.read(tagID, "2a19")
		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() { assert.Equal(t, ble.GuardDenied, ble.AsError(errorOf(l.tryRead(tagID, "2a19"))).Reason) })
		}
		time.Sleep(50 * time.Millisecond)
		l.grant(tagID, "none")
		calls.Wait()
		require.LessOrEqual(t, l.activity().Reads, 2)
	})
}

func TestAScanHidesTheReadingsOfADeviceAtNone(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		scan := func() results.Device {
			result, err := l.Scan(t.Context(), agent, diagnose.ScanRequest{Timeout: 5})
			require.NoError(t, err)
			return result.Devices[0]
		}
		require.Equal(t, "100 %", scan().Decoded[0].String())
		l.grant(tagID, "none")
		notFound := errorOf(l.tryRead("absent", "2a19"))
		observed := bletest.RequireReason(t, notFound, ble.DeviceUnavailable).Details["observed"]
		for _, device := range append(observed.([]results.Device), scan()) {
			require.Equal(t, access.None, device.Access)
			require.Empty(t, device.ServiceData)
			require.Empty(t, device.Decoded)
		}
	})
}

func TestFirmwareEndpointsAreLockedForEveryone(t *testing.T) {
	const writable = "properties: [write]}]}\n"
	inLab(t, tag+
		"      - {uuid: fe59, characteristics: [{uuid: aaa1, "+writable+
		"      - {uuid: ae00, characteristics: [{uuid: ae01, "+writable+
		"      - {uuid: aaa0, characteristics: [{uuid: da2e7828-fbce-4e01-ae9e-261174997c48, "+writable+
		"      - {uuid: ae30, characteristics: [{uuid: ae01, "+writable+
		"      - {uuid: 00001523-1212-efde-1523-785feabcd123, "+
		"characteristics: [{uuid: 00001525-1212-efde-1523-785feabcd123, "+writable,
		func(t *testing.T, l lab) {
			l.grant(tagID, "write")
			for _, locked := range []string{"aaa1", "ae00/ae01", "ae01#1", "da2e7828-fbce-4e01-ae9e-261174997c48"} {
				for _, caller := range []hub.Caller{agent, owner} {
					require.Contains(t, bletest.RequireReason(t, l.write(caller, locked, "01"), ble.GuardDenied).Hint,
						"--unlock firmware")
				}
			}
			require.NoError(t, l.write(agent, "ae30/ae01", "02"))
			require.NoError(t, l.write(agent, "00001525-1212-efde-1523-785feabcd123", "03"))

			l.grant(tagID, "write", "Firmware")
			require.NoError(t, l.write(agent, "aaa1", "04"))
			l.grant(tagID, "write")
			bletest.RequireReason(t, l.write(agent, "aaa1", "05"), ble.GuardDenied)
			require.Equal(t, []string{"02", "03", "04"}, l.device.WrittenHex())
		})
}

func TestABondKeepsItsGrantAndANamesakeGetsNone(t *testing.T) {
	const identity, namesake = "D0:00:00:00:00:99", "C0:00:00:00:00:02"
	simulation := tagWith("pairing: {passkey: 012345, identity: "+identity+"}", "") +
		"  - {id: " + namesake + ", name: Tag, " +
		"services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}"
	for name, pair := range map[string]func(lab) error{
		"paired by the agent": func(l lab) error {
			return errorOf(l.Pair(l.t.Context(), agent, diagnose.PairRequest{
				Target: on(tagID), PIN: "012345", PairTimeout: 60, Confirmation: confirmed,
			}))
		},
		"paired at the shell": func(l lab) error {
			return errorOf(l.shell.Pair(l.t.Context(), owner, diagnose.PairRequest{
				Target: on(tagID), PIN: "012345", PairTimeout: 60, Confirmation: confirmed,
			}))
		},
		"paired by another program": func(l lab) error {
			return errorOf(l.device.Pair(l.t.Context(), tagID, ble.PairingPrompts{
				Enter: func(context.Context) (ble.Passkey, error) { return 12345, nil },
			}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inLab(t, simulation, func(t *testing.T, l lab) {
				write := func(id string) error {
					payload := diagnose.Payload{
						HexValue:     new("01"),
						Response:     true,
						Confirmation: access.Confirmation{AllowWrite: true, ConfirmDevice: id},
					}
					return errorOf(l.Write(t.Context(), agent, diagnose.WriteRequest{
						Target: on(id), Characteristic: "ffe1", Payload: payload,
					}))
				}
				require.NoError(t, errorOf(l.shell.Grant(t.Context(), owner, admin.GrantRequest{
					Device: tagID, Level: "write", MaxPercent: new(15.0),
				})))
				l.read(tagID, "2a19")
				require.NoError(t, pair(l))

				require.NoError(t, write(identity))
				bletest.RequireReason(t, write(namesake), ble.GuardDenied)
				require.Len(t, l.device.Writes(), 1)
				require.Equal(t, 1, l.device.Activity(identity).Connects)

				known, err := l.shell.Devices(t.Context(), owner, hub.NoParameters{})
				require.NoError(t, err)
				require.Equal(t, []string{namesake, identity},
					[]string{known.Devices[0].Identifier, known.Devices[1].Identifier})
				require.Equal(t, 15.0, *known.Devices[1].MaxPercent)

				// The owner may know the device only by the address that they granted.
				require.NoError(t, errorOf(l.shell.Revoke(t.Context(), owner, admin.RevokeRequest{Device: tagID})))
				bletest.RequireReason(t, write(identity), ble.GuardDenied)
			})
		})
	}
}

func TestTheLogSaysWhoDidWhatAndHoldsNoValue(t *testing.T) {
	const secret = "s3cret-reading"
	inLab(t, tagWith("", "- {uuid: ffe3, properties: [read, write], text: "+secret+"}"), func(t *testing.T, l lab) {
		l.read(tagID, "ffe3")
		req := diagnose.WriteRequest{
			Target:         on(tagID),
			Characteristic: "ffe3",
			Payload:        diagnose.Payload{TextValue: new(secret), Response: true, Confirmation: confirmed},
		}
		req.Reason = "set \x1b[2Jup"
		require.Error(t, errorOf(l.Write(t.Context(), agent, req)))
		l.grant(tagID, "write")
		require.NoError(t, errorOf(l.Write(t.Context(), agent, req)))

		log, err := l.shell.Audit(t.Context(), owner, activity.Request{Limit: 10})
		require.NoError(t, err)
		var lines [][]string
		for _, e := range log.Entries {
			lines = append(lines, []string{e.Actor, e.Operation, e.Device, e.Detail, e.Reason, e.Outcome})
		}
		require.Equal(t, [][]string{
			{"agent", "write", tagID, "ffe3, 14 B", "set [2Jup", "ok"},
			{"cli", "grant", tagID, "write", "", "ok"},
			{"agent", "write", tagID, "ffe3, 14 B", "set [2Jup", "guard_denied"},
			{"agent", "read", tagID, "ffe3", "", "ok"},
		}, lines)

		files, err := filepath.Glob(filepath.Join(l.dataDir, "gattkeeper.db*"))
		require.NoError(t, err)
		for _, file := range files {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NotContains(t, string(content), secret)
			require.NotContains(t, string(content), ble.NewBytes([]byte(secret)).Hex)
		}
	})
}
