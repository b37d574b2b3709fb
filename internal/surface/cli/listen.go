package cli

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
)

// untilFlags end listening before its time is up.
type untilFlags struct {
	Count     int    `placeholder:"N" help:"Stop after this many notifications. Exit with 3 if fewer come."`
	UntilHex  string `placeholder:"HEX" help:"Stop after a notification that begins with these bytes. Exit with 3 if none does."`
	UntilText string `placeholder:"TEXT" help:"Stop once this text has arrived. Exit with 3 if it does not."`
}

// Validate refuses an empty thing to wait for. That is what a script's unset variable gives, and it would always pass.
func (untilFlags) Validate(parsed *kong.Context) error {
	for _, given := range parsed.Path {
		if given.Flag != nil && strings.HasPrefix(given.Flag.Name, "until-") && parsed.FlagValue(given.Flag) == "" {
			return fmt.Errorf("--%s is empty; give what to wait for, or leave the flag out", given.Flag.Name)
		}
	}
	return nil
}

// textFlag shows a UART shell's output as text.
type textFlag struct {
	AsText bool `help:"Print the notifications joined into text, without escape sequences, and all else on stderr."`
}

// printer returns the printer of the command's result. With --as-text it has the caller print the text as it comes.
func (f textFlag) printer(a *app.App, caller *hub.Caller) *render.Listening {
	printer := a.Out.Listening(f.AsText)
	if f.AsText && a.Format == app.AsText && caller.OnNotification != nil {
		caller.OnNotification, caller.OnText = nil, printer.Text
	}
	return printer
}

// conditionFlags wait for a reading to have some value.
type conditionFlags struct {
	Reading string          `short:"r" placeholder:"NAME" help:"A decoded field, such as heart_rate or temperature."`
	Above   *float64        `placeholder:"N" help:"Stop once the reading is over this, in its own unit."`
	Below   *float64        `placeholder:"N" help:"Stop once it is under this. With a lower --above, stop once it is between the two."`
	Equals  measure.Literal `placeholder:"VALUE" help:"Stop once it is this word or number, or true or false."`
}

// windowFlags say how long to listen.
type windowFlags struct {
	Duration config.Seconds `preset:"listen" help:"Seconds to listen."`
	untilFlags
	conditionFlags
	SummaryOnly bool `help:"Print the summary, and not each notification."`
}

func (f windowFlags) window() listen.Window {
	return listen.Window{
		Duration:    float64(f.Duration),
		SummaryOnly: f.SummaryOnly,
		Until:       listen.Until(f.untilFlags),
		Condition:   measure.Condition(f.conditionFlags),
	}
}

func (f windowFlags) caller(a *app.App) hub.Caller {
	if f.SummaryOnly {
		return a.Owner()
	}
	return listener(a)
}

type subscribeCommand struct {
	targetFlags
	characteristicFlag
	windowFlags
	textFlag
	app.StreamFlags
}

func (*subscribeCommand) Help() string {
	return app.Examples(`subscribe --device "Pulse Band" --characteristic heart_rate_measurement --count 3`,
		`subscribe -d "Pulse Band" -c 2a37 --duration 60 --until-hex 1649 --jsonl`)
}

func (c *subscribeCommand) Run(a *app.App) error {
	req := listen.SubscribeRequest{
		Target: c.target(), Characteristic: c.Characteristic, Window: c.window(), TextView: listen.TextView(c.textFlag),
	}
	caller := c.caller(a)
	printer := c.printer(a, &caller)
	return app.OnRadio(a, caller, listen.Subscribe, req, func(r *listen.SubscribeResult) {
		printer.Heard(r.Reached, r.Heard, c.SummaryOnly)
	})
}

type observeCommand struct {
	targetFlags
	Characteristic []string `short:"c" placeholder:"CHAR" help:"A characteristic to listen to; repeat it for more. By default, all that notify or indicate."`
	windowFlags
	app.StreamFlags
}

func (*observeCommand) Help() string {
	return app.Examples(
		`observe --device "Pulse Band" --duration 2`,
		`observe -d "Pulse Band" -c 2a37 -c 2a19 --count 1 --jsonl`,
	)
}

func (c *observeCommand) Run(a *app.App) error {
	req := listen.ObserveRequest{Target: c.target(), Characteristics: c.Characteristic, Window: c.window()}
	return app.OnRadio(a, c.caller(a), listen.Observe, req, func(r *listen.ObserveResult) {
		a.Out.Observe(r, c.SummaryOnly)
	})
}

// listener returns the owner as a caller that prints each notification as it arrives. With --json it prints none,
// since they are all in the result.
func listener(a *app.App) hub.Caller {
	caller := a.Owner()
	switch a.Format {
	case app.AsJSONLines:
		caller.OnNotification = func(n results.Notification) { a.Out.PrintJSON("notification", n) }
	case app.AsText:
		caller.OnNotification = a.Out.Notification
		caller.ResultBytes = 0
	case app.AsJSON:
	}
	return caller
}
