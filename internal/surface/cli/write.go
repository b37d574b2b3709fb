package cli

import (
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

// confirmationFlags are how the user confirms a change to a device.
type confirmationFlags struct {
	AllowWrite    bool   `aliases:"allow-pair" help:"Say that you mean to change the device."`
	ConfirmDevice string `placeholder:"ID" help:"Repeat the device's exact identifier."`
	Reason        string `placeholder:"TEXT" help:"Why, for the audit log."`
}

// payloadFlags say what to write, and how.
type payloadFlags struct {
	Hex        *string `xor:"value" required:"" placeholder:"HEX" help:"The bytes as hex."`
	Text       *string `xor:"value" required:"" placeholder:"TEXT" help:"The bytes as UTF-8 text."`
	Base64     *string `xor:"value" required:"" name:"base64" placeholder:"BASE64" help:"The bytes as base64."`
	LineEnding string  `placeholder:"lf|crlf|cr" help:"End the text with this, as a shell needs. By default nothing is added."`
	Response   bool    `default:"true" negatable:"" help:"Have the device acknowledge the write (the default)."`
	ReadBack   bool    `help:"Read the value back after writing."`
	confirmationFlags
}

func (f payloadFlags) payload() diagnose.Payload {
	return diagnose.Payload{
		HexValue: f.Hex, TextValue: f.Text, Base64Value: f.Base64, LineEnding: f.LineEnding,
		Response: f.Response, ReadBack: f.ReadBack, Confirmation: access.Confirmation(f.confirmationFlags),
	}
}

type writeCommand struct {
	targetFlags
	characteristicFlag
	Descriptor string `placeholder:"UUID" help:"Write this descriptor of the characteristic instead."`
	payloadFlags
	app.JSONFlag
}

func (*writeCommand) Help() string {
	return "Give one of --hex, --text and --base64. It needs --allow-write and --confirm-device. " +
		"Firmware-update endpoints also need `grant --unlock firmware`.\n\n" +
		app.Examples(`write --device "UART Board" --characteristic 6e400002-b5a3-f393-e0a9-e50e24dcca9e `+
			`--hex "01 ff" --allow-write --confirm-device C0:DE:00:00:00:03`)
}

func (c *writeCommand) Run(a *app.App) error {
	req := diagnose.WriteRequest{
		Target: c.target(), Characteristic: c.Characteristic, Descriptor: c.Descriptor, Payload: c.payload(),
	}
	return app.OnRadio(a, a.Owner(), diagnose.Write, req, a.Out.Written)
}

type exchangeCommand struct {
	targetFlags
	WriteCharacteristic  string         `required:"" placeholder:"CHAR" help:"The characteristic to write."`
	NotifyCharacteristic string         `required:"" placeholder:"CHAR" help:"The characteristic on which the reply comes."`
	Duration             config.Seconds `preset:"exchange" help:"Seconds to listen after the write."`
	untilFlags
	textFlag
	payloadFlags
	app.StreamFlags
}

func (*exchangeCommand) Help() string {
	return "It subscribes before it writes, so no reply comes too soon. It has the guards of `write`.\n\n" +
		app.Examples(`exchange --device "UART Board" --write-characteristic nordic_uart_rx `+
			`--notify-characteristic nordic_uart_tx --text ping --until-text pong `+
			`--allow-write --confirm-device C0:DE:00:00:00:03`)
}

func (c *exchangeCommand) Run(a *app.App) error {
	req := listen.ExchangeRequest{
		Target: c.target(), WriteCharacteristic: c.WriteCharacteristic, NotifyCharacteristic: c.NotifyCharacteristic,
		Duration: float64(c.Duration), Until: listen.Until(c.untilFlags), Payload: c.payload(),
		TextView: listen.TextView(c.textFlag),
	}
	caller := listener(a)
	printer := c.printer(a, &caller)
	if a.Format == app.AsText {
		caller.OnSent = func(sent results.Sent) { printer.Sent(sent, c.WriteCharacteristic) }
	}
	return app.OnRadio(a, caller, listen.Exchange, req, printer.Exchange)
}
