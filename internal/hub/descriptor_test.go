package hub_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
)

func descriptorWrite(device, characteristic, descriptor string) diagnose.WriteRequest {
	req := diagnose.WriteRequest{
		Target: on(device), Characteristic: characteristic, Descriptor: descriptor, Payload: hexPayload("4869"),
	}
	req.ConfirmDevice = device
	return req
}

func TestADescriptorWriteHasTheGuardsOfARawWrite(t *testing.T) {
	const more = `- {uuid: ffe3, properties: [notify], descriptors: [{uuid: 2901}, {uuid: 2902}, {uuid: 2904}]}
      - {uuid: fe59, characteristics: [{uuid: ffe9, properties: [write], descriptors: [{uuid: 2901}]}]}`
	inLab(t, tagWith("", more), func(t *testing.T, l lab) {
		refused := func(req diagnose.WriteRequest, reason ble.Reason) ble.Error {
			t.Helper()
			return bletest.RequireReason(t, errorOf(asAgent(l, diagnose.Write, req)), reason)
		}
		label := descriptorWrite(tagID, "ffe3", "2901")
		refused(label, ble.GuardDenied)
		l.grant(tagID, "write")
		unconfirmed, unanswered := label, label
		unconfirmed.AllowWrite, unanswered.Response = false, false
		refused(unconfirmed, ble.GuardDenied)
		refused(unanswered, ble.ConfigError)
		refused(descriptorWrite(tagID, "ffe3", "2906"), ble.ConfigError)
		require.Contains(t, refused(descriptorWrite(tagID, "ffe3", "2902"), ble.ConfigError).Hint, "Subscribe")
		require.Equal(t, "firmware", refused(descriptorWrite(tagID, "ffe9", "2901"), ble.GuardDenied).Details["lock"])
		require.Empty(t, l.device.Writes())

		label.ReadBack = true
		result, err := asAgent(l, diagnose.Write, label)
		require.NoError(t, err)
		require.Equal(t, "Hi", result.ReadBack.UTF8)
		require.Equal(t, ble.ShortUUID(0x2901), l.device.Writes()[0].Descriptor)
		refused(descriptorWrite(tagID, "ffe3", "2904"), ble.ProtocolError)

		require.NoError(t, errorOf(l.shell.Stop(t.Context(), owner, hub.NoParameters{})))
		refused(label, ble.GuardDenied)
		require.Len(t, l.device.Writes(), 2)
	})
}

func TestADescriptorOfADeviceThatMovesIsLockedAndStopped(t *testing.T) {
	onBench(t, "descriptors: [{uuid: 2901}]", func(t *testing.T, b bench) {
		write := func() error { return errorOf(asAgent(b.lab, diagnose.Write, descriptorWrite(motorID, "ffe1", "2901"))) }
		b.grant(motorID, "write")
		require.Equal(t, "raw", bletest.RequireReason(t, write(), ble.GuardDenied).Details["lock"])
		b.grant(motorID, "write", "raw")
		b.set("", 20, 1)
		bletest.RequireReason(t, write(), ble.GuardDenied)
		b.stop(motorID)
		before := b.received(motorID)
		require.NotContains(t, before, "4869")

		// Another process knows to stop it only from the journal.
		require.NoError(t, write())
		require.NoError(t, errorOf(b.shell.Stop(t.Context(), owner, hub.NoParameters{})))
		require.Equal(t, slices.Concat(before, []string{"4869"}, profileStop), b.received(motorID))
	})
}
