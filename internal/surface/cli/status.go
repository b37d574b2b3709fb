package cli

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

type statusCommand struct {
	Device  string         `short:"d" placeholder:"DEVICE" help:"Connect to this device, and show its outputs, limits and commands."`
	Timeout config.Seconds `preset:"timeout" help:"Seconds allowed for each step of that."`
	jsonFlag
}

func (*statusCommand) Help() string {
	return "It covers every Gattkeeper process of yours, whatever its data directory, " +
		"and with --server that server too.\n\n" +
		examples("status", "status --device ST462A")
}

func (c *statusCommand) Run(a *app.App) error {
	if c.Device != "" {
		req := control.ConnectDeviceRequest{Device: c.Device, Timeout: float64(c.Timeout)}
		return app.OnRadio(a, a.Owner(), control.ConnectDevice, req, a.Out.DeviceStatus)
	}
	if a.UsesServer() {
		return a.StatusWithServer()
	}
	return app.OffRadio(a, admin.Status, hub.NoParameters{}, a.Out.Status)
}
