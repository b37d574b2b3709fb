package onserver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// Status is the owner's status if the token is allowed to see that, and otherwise as much of it as an agent may see.
func Status(ctx context.Context, server *client.Server) (*stops.Status, error) {
	status, err := Run(ctx, server, hub.Caller{}, admin.Status, hub.NoParameters{})
	if client.IsForbidden(err) {
		return statusAsAgent(ctx, server)
	}
	return status, err
}

// statusAsAgent puts a server's status together from what an agent may ask: the status of each controllable device.
func statusAsAgent(ctx context.Context, server *client.Server) (*stops.Status, error) {
	ask := func(device string) (*control.DeviceStatusResult, error) {
		return Run(ctx, server, hub.Caller{}, control.DeviceStatus, control.DeviceStatusRequest{Device: device})
	}
	only, err := ask("")
	devices := []*control.DeviceStatusResult{only}
	if err != nil {
		// If there are several devices, the error lists them.
		ids, _ := ble.AsError(err).Details["candidates"].([]any)
		if len(ids) == 0 {
			return nil, err
		}
		devices = make([]*control.DeviceStatusResult, len(ids))
		for i, id := range ids {
			if devices[i], err = ask(fmt.Sprint("id:", id)); err != nil {
				return nil, err
			}
		}
	}
	status := &stops.Status{
		Outcome:      results.Outcome{OK: true, Operation: "status"},
		OwnerStopped: devices[0].OwnerStopped,
		Running:      []stops.RunningDevice{},
		Notes: []string{"An agent's token shows only the devices that are connected, or else those that last were. " +
			"An owner's or a bridge's token shows them all."},
	}
	for _, d := range devices {
		status.Links = append(status.Links, d.Links...)
		if d.Link != nil && d.Link.Losses+d.Link.FailedAttempts > 0 {
			troubled := history.DeviceLink{
				Device: d.Device.Identifier,
				Name:   *cmp.Or(d.Device.Name, new("")),
				Link:   *d.Link,
			}
			status.Links = append(status.Links, troubled)
		}
		if d.ActiveControl == nil && !d.StopUnconfirmed && !d.Untimed {
			continue
		}
		running := stops.RunningDevice{
			Device:          d.Device.Identifier,
			Name:            *cmp.Or(d.Device.Name, new("")),
			StopUnconfirmed: d.StopUnconfirmed,
			Untimed:         d.Untimed,
		}
		if active := d.ActiveControl; active != nil {
			running.Outputs, running.Actor, running.Reason = active.Outputs, active.Actor, active.Reason
			running.RemainingSeconds = *d.AutoStopRemainingSeconds
			left := time.Duration(running.RemainingSeconds * float64(time.Second))
			running.Deadline = ble.Timestamp(time.Now().Add(left))
		}
		status.Running = append(status.Running, running)
	}
	return status, nil
}
