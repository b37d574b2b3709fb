// Package hubtest gives tests a hub whose operations are methods, which keeps their calls short. An operation needs a
// method here only if its tests want one.
package hubtest

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Hub is a real hub.
type Hub struct{ *hub.Hub }

// New is like hub.New.
func New(radio ble.Radio, db *store.Store, tenant string, settings hub.Settings) *Hub {
	return &Hub{hub.New(radio, db, tenant, settings)}
}

// Scan runs diagnose.Scan.
func (h *Hub) Scan(ctx context.Context, by hub.Caller, req diagnose.ScanRequest) (*diagnose.ScanResult, error) {
	return diagnose.Scan.Run(ctx, h.Hub, by, req)
}

// Inspect runs diagnose.Inspect.
func (h *Hub) Inspect(
	ctx context.Context, by hub.Caller, req diagnose.InspectRequest,
) (*diagnose.InspectResult, error) {
	return diagnose.Inspect.Run(ctx, h.Hub, by, req)
}

// Probe runs diagnose.Probe.
func (h *Hub) Probe(ctx context.Context, by hub.Caller, req diagnose.ProbeRequest) (*diagnose.ProbeResult, error) {
	return diagnose.Probe.Run(ctx, h.Hub, by, req)
}

// Read runs diagnose.Read.
func (h *Hub) Read(ctx context.Context, by hub.Caller, req diagnose.ReadRequest) (*diagnose.ReadResult, error) {
	return diagnose.Read.Run(ctx, h.Hub, by, req)
}

// Write runs diagnose.Write.
func (h *Hub) Write(ctx context.Context, by hub.Caller, req diagnose.WriteRequest) (*diagnose.WriteResult, error) {
	return diagnose.Write.Run(ctx, h.Hub, by, req)
}

// Pair runs diagnose.Pair.
func (h *Hub) Pair(ctx context.Context, by hub.Caller, req diagnose.PairRequest) (*diagnose.PairResult, error) {
	return diagnose.Pair.Run(ctx, h.Hub, by, req)
}

// Unpair runs diagnose.Unpair.
func (h *Hub) Unpair(ctx context.Context, by hub.Caller, req diagnose.UnpairRequest) (*diagnose.UnpairResult, error) {
	return diagnose.Unpair.Run(ctx, h.Hub, by, req)
}

// SessionList runs diagnose.SessionList.
func (h *Hub) SessionList(
	ctx context.Context, by hub.Caller, req diagnose.SessionListRequest,
) (*diagnose.SessionListResult, error) {
	return diagnose.SessionList.Run(ctx, h.Hub, by, req)
}

// SessionClose runs diagnose.SessionClose.
func (h *Hub) SessionClose(
	ctx context.Context, by hub.Caller, req diagnose.SessionCloseRequest,
) (*diagnose.SessionCloseResult, error) {
	return diagnose.SessionClose.Run(ctx, h.Hub, by, req)
}

// Subscribe runs listen.Subscribe.
func (h *Hub) Subscribe(
	ctx context.Context, by hub.Caller, req listen.SubscribeRequest,
) (*listen.SubscribeResult, error) {
	return listen.Subscribe.Run(ctx, h.Hub, by, req)
}

// Observe runs listen.Observe.
func (h *Hub) Observe(ctx context.Context, by hub.Caller, req listen.ObserveRequest) (*listen.ObserveResult, error) {
	return listen.Observe.Run(ctx, h.Hub, by, req)
}

// Exchange runs listen.Exchange.
func (h *Hub) Exchange(ctx context.Context, by hub.Caller, req listen.ExchangeRequest) (*listen.ExchangeResult, error) {
	return listen.Exchange.Run(ctx, h.Hub, by, req)
}

// Capture runs capture.Record.
func (h *Hub) Capture(ctx context.Context, by hub.Caller, req capture.Request) (*capture.Result, error) {
	return capture.Record.Run(ctx, h.Hub, by, req)
}

// Diff runs capture.Diff.
func (h *Hub) Diff(ctx context.Context, by hub.Caller, req capture.DiffRequest) (*capture.DiffResult, error) {
	return capture.Diff.Run(ctx, h.Hub, by, req)
}

// Replay runs capture.Replay.
func (h *Hub) Replay(ctx context.Context, by hub.Caller, req capture.ReplayRequest) (*capture.ReplayResult, error) {
	return capture.Replay.Run(ctx, h.Hub, by, req)
}

// ConnectDevice runs control.ConnectDevice.
func (h *Hub) ConnectDevice(
	ctx context.Context, by hub.Caller, req control.ConnectDeviceRequest,
) (*control.DeviceStatusResult, error) {
	return control.ConnectDevice.Run(ctx, h.Hub, by, req)
}

// DeviceStatus runs control.DeviceStatus.
func (h *Hub) DeviceStatus(
	ctx context.Context, by hub.Caller, req control.DeviceStatusRequest,
) (*control.DeviceStatusResult, error) {
	return control.DeviceStatus.Run(ctx, h.Hub, by, req)
}

// SetStrength runs control.SetStrength.
func (h *Hub) SetStrength(
	ctx context.Context, by hub.Caller, req control.StrengthRequest,
) (*control.OutputResult, error) {
	return control.SetStrength.Run(ctx, h.Hub, by, req)
}

// PlaySequence runs control.PlaySequence.
func (h *Hub) PlaySequence(
	ctx context.Context, by hub.Caller, req control.SequenceRequest,
) (*control.OutputResult, error) {
	return control.PlaySequence.Run(ctx, h.Hub, by, req)
}

// Pulse runs control.Pulse.
func (h *Hub) Pulse(ctx context.Context, by hub.Caller, req control.PulseRequest) (*control.OutputResult, error) {
	return control.Pulse.Run(ctx, h.Hub, by, req)
}

// SetMode runs control.SetMode.
func (h *Hub) SetMode(ctx context.Context, by hub.Caller, req control.ModeRequest) (*control.OutputResult, error) {
	return control.SetMode.Run(ctx, h.Hub, by, req)
}

// PlayWave runs control.PlayWave.
func (h *Hub) PlayWave(ctx context.Context, by hub.Caller, req control.WaveRequest) (*control.OutputResult, error) {
	return control.PlayWave.Run(ctx, h.Hub, by, req)
}

// RunCommand runs control.RunCommand.
func (h *Hub) RunCommand(
	ctx context.Context, by hub.Caller, req control.CommandRequest,
) (*control.CommandResult, error) {
	return control.RunCommand.Run(ctx, h.Hub, by, req)
}

// Stop runs hub.Stop.
func (h *Hub) Stop(ctx context.Context, by hub.Caller, req hub.NoParameters) (*stops.Result, error) {
	return hub.Stop.Run(ctx, h.Hub, by, req)
}

// StopDevice runs hub.StopDevice.
func (h *Hub) StopDevice(ctx context.Context, by hub.Caller, req hub.StopDeviceRequest) (*stops.Result, error) {
	return hub.StopDevice.Run(ctx, h.Hub, by, req)
}

// DisconnectDevice runs hub.DisconnectDevice.
func (h *Hub) DisconnectDevice(ctx context.Context, by hub.Caller, req hub.StopDeviceRequest) (*stops.Result, error) {
	return hub.DisconnectDevice.Run(ctx, h.Hub, by, req)
}

// Status runs admin.Status.
func (h *Hub) Status(ctx context.Context, by hub.Caller, req hub.NoParameters) (*stops.Status, error) {
	return admin.Status.Run(ctx, h.Hub, by, req)
}

// Arm runs admin.Arm.
func (h *Hub) Arm(ctx context.Context, by hub.Caller, req admin.ArmRequest) (*stops.Status, error) {
	return admin.Arm.Run(ctx, h.Hub, by, req)
}

// Acknowledge runs admin.Acknowledge.
func (h *Hub) Acknowledge(ctx context.Context, by hub.Caller, req admin.OneDevice) (*stops.Status, error) {
	return admin.Acknowledge.Run(ctx, h.Hub, by, req)
}

// Grant runs admin.Grant.
func (h *Hub) Grant(ctx context.Context, by hub.Caller, req admin.GrantRequest) (*admin.GrantResult, error) {
	return admin.Grant.Run(ctx, h.Hub, by, req)
}

// Revoke runs admin.Revoke.
func (h *Hub) Revoke(ctx context.Context, by hub.Caller, req admin.RevokeRequest) (*admin.GrantResult, error) {
	return admin.Revoke.Run(ctx, h.Hub, by, req)
}

// Devices runs admin.Devices.
func (h *Hub) Devices(ctx context.Context, by hub.Caller, req hub.NoParameters) (*admin.DevicesResult, error) {
	return admin.Devices.Run(ctx, h.Hub, by, req)
}

// ListDevices runs admin.ListDevices.
func (h *Hub) ListDevices(
	ctx context.Context, by hub.Caller, req admin.ListDevicesRequest,
) (*admin.ListDevicesResult, error) {
	return admin.ListDevices.Run(ctx, h.Hub, by, req)
}

// SetAccess runs admin.SetAccess.
func (h *Hub) SetAccess(ctx context.Context, by hub.Caller, req admin.AccessChange) (*admin.DeviceResult, error) {
	return admin.SetAccess.Run(ctx, h.Hub, by, req)
}

// Audit runs activity.Audit.
func (h *Hub) Audit(ctx context.Context, by hub.Caller, req activity.Request) (*activity.Result, error) {
	return activity.Audit.Run(ctx, h.Hub, by, req)
}
