package servecmd

import (
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/offer"
)

// Gateway is `gattkeeper gateway`.
type Gateway struct {
	AllowDevice []string `env:"GATTKEEPER_ALLOW_DEVICE" placeholder:"ID" help:"Offer only these devices; by default every one in range."`
	MaxAccess   string   `env:"GATTKEEPER_MAX_ACCESS" default:"write" predictor:"level" help:"The most that the server may do, whatever its owner grants: read, control or write."`
	logFlags
}

// Help returns the end of the command's help.
func (*Gateway) Help() string {
	return "It dials out to --server with a bridge token, so it works behind NAT. " +
		"`gattkeeper stop` on this machine binds it too, and so do the three limit flags, " +
		"whatever the server's owner grants. Without them the server's limits apply alone.\n\n" +
		app.Examples(
			"gateway --server https://ble.example.com --token-file token",
			"gateway --server https://ble.example.com --max-access read --allow-device C0:DE:00:00:00:01",
		)
}

// Run serves until the process is told to end.
func (c *Gateway) Run(a *app.App) error {
	c.startLogging()
	server, err := a.ServerClient()
	if err != nil {
		return err
	}
	level, err := access.ParseLevel(c.MaxAccess)
	if err != nil || level == access.None {
		return config.OutOfRange("max-access", c.MaxAccess, "read, control or write")
	}
	if err := a.OpenHub(a.Radio, nil, hub.Settings{OffersRadio: true}); err != nil {
		return err
	}
	a.Hub.Stops().KeepRecovering()
	defer a.TreatSignalAsSuccess()
	req := offer.GatewayRequest{Dial: server.DialBridge, Allow: c.AllowDevice, MaxAccess: level}
	return offer.AsGateway(a.Ctx, a.Hub, req)
}
