package cli

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

type pairCommand struct {
	targetFlags
	PinEnv      string  `placeholder:"NAME" help:"The environment variable that holds the device's fixed six-digit PIN."`
	PairTimeout seconds `preset:"pair" help:"Seconds allowed for pairing itself."`
	confirmationFlags
	jsonFlag
}

func (*pairCommand) Help() string {
	return "It asks for a passkey, or to compare numbers, if the device needs that. No other command pairs.\n\n" +
		examples("pair --device id:C0:DE:00:00:00:01 --allow-write --confirm-device C0:DE:00:00:00:01")
}

func (c *pairCommand) Run(a *app) error {
	req := hub.PairRequest{Target: c.target(), PairTimeout: float64(c.PairTimeout), Confirmation: hub.Confirmation(c.confirmationFlags)}
	if c.PinEnv != "" {
		// The name stays out of the message, in case it was the PIN itself.
		if req.PIN = os.Getenv(c.PinEnv); req.PIN == "" {
			return ble.Errorf(ble.ConfigError, "the variable that --pin-env names is not set").WithHint("Put the PIN in a variable, and give that variable's name.")
		}
	}
	caller := a.owner()
	caller.Prompts = a.pairingPrompts()
	return onRadio(a, caller, (*hub.Hub).Pair, req, func(r *hub.PairResult) {
		if r.AlreadyPaired {
			a.println(plain("%s is paired already.", r.Device.Identifier))
			return
		}
		a.println(good("Paired"), plain(" with %s (%s).", r.Device.Identifier, strings.ReplaceAll(string(r.Method), "_", " ")))
		if r.PreviousIdentifier != "" {
			a.println(plain("That identifier replaces the private address %s, and has its grant.", r.PreviousIdentifier))
		}
	})
}

func (a *app) pairingPrompts() ble.PairingPrompts {
	return ble.PairingPrompts{
		Enter: func(ctx context.Context) (ble.Passkey, error) {
			answer, err := a.ask(ctx, ble.PasskeyEntry, "Type the device's six-digit passkey: ")
			if err != nil {
				return 0, err
			}
			return ble.ParsePasskey(answer)
		},
		Compare: func(ctx context.Context, shown ble.Passkey) (bool, error) {
			answer, err := a.ask(ctx, ble.NumericComparison, "Does the device show "+shown.String()+"? [y/N] ")
			return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
		},
		Show: func(passkey ble.Passkey) { a.remark(plain("Type "), strong("%s", passkey), plain(" on the device.")) },
	}
}

// ask reads a line. A read of standard input cannot be cancelled, so if ctx ends first,
// the reader is left for the end of the process.
func (a *app) ask(ctx context.Context, method ble.PairingMethod, question string) (string, error) {
	a.stopProgress()
	a.write(os.Stderr, question)
	answer := make(chan string, 1)
	go func() {
		defer close(answer)
		if lines := bufio.NewScanner(os.Stdin); lines.Scan() {
			answer <- strings.TrimSpace(lines.Text())
		}
	}()
	select {
	case line, answered := <-answer:
		if answered {
			return line, nil
		}
		a.remark()
		return "", ble.PromptUnanswered(method)
	case <-ctx.Done():
		a.remark()
		return "", ctx.Err()
	}
}

type unpairCommand struct {
	targetFlags
	confirmationFlags
	jsonFlag
}

func (*unpairCommand) Help() string {
	return "Named by its identifier, the device need not be in range.\n\n" +
		examples("unpair --device id:C0:DE:00:00:00:01 --allow-write --confirm-device C0:DE:00:00:00:01")
}

func (c *unpairCommand) Run(a *app) error {
	req := hub.UnpairRequest{Target: c.target(), Confirmation: hub.Confirmation(c.confirmationFlags)}
	return onRadio(a, a.owner(), (*hub.Hub).Unpair, req, func(r *hub.UnpairResult) {
		if r.WasPaired {
			a.println(good("Unpaired"), plain(" %s.", r.Device.Identifier))
		} else {
			a.println(plain("%s was not paired.", r.Device.Identifier))
		}
	})
}
