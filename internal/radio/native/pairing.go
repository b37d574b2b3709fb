package native

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Bonder is a System that pairs on request.
type Bonder interface {
	// Pair calls answer for each of the system's questions, and answer may block while a person decides. Pair returns
	// nil if there was a bond already.
	Pair(ctx context.Context, id string, answer func(Question, string) (pin string, accepted bool)) error
	Unpair(ctx context.Context, id string) (wasPaired bool, err error)
}

// Question is what pairing needs from this side.
type Question int

// The questions. ShowPasskey and ComparePasskey come with a passkey.
const (
	Consent Question = iota
	EnterPasskey
	ShowPasskey
	ComparePasskey
)

// pairingRadio is a Radio whose System is a Bonder. It implements ble.Pairer.
type pairingRadio struct {
	*Radio
	Bonder
}

func (r pairingRadio) Unpair(ctx context.Context, id string) (bool, error) {
	if _, err := r.Adapter(ctx); err != nil {
		return false, err
	}
	return r.Bonder.Unpair(ctx, ble.CanonicalID(id))
}

func (r pairingRadio) Pair(ctx context.Context, id string, prompts ble.PairingPrompts) (ble.Pairing, error) {
	if _, err := r.Adapter(ctx); err != nil {
		return ble.Pairing{}, err
	}
	asking, stopAsking := context.WithCancel(ctx)
	var mu sync.Mutex
	var method ble.PairingMethod
	var refusal error
	answer := func(question Question, shown string) (pin string, accepted bool) {
		mu.Lock()
		defer mu.Unlock()
		method, pin, refusal = answerQuestion(asking, prompts, question, shown)
		return pin, refusal == nil
	}
	err := r.Bonder.Pair(ctx, ble.CanonicalID(id), answer)
	stopAsking()
	mu.Lock()
	defer mu.Unlock()
	// Prefer our own reason for refusing, since the system knows only that we refused.
	if err != nil && refusal != nil && !errors.Is(refusal, context.Canceled) {
		err = refusal
	}
	return ble.Pairing{ID: ble.CanonicalID(id), Method: method}, err
}

var pairingMethods = map[Question]ble.PairingMethod{
	Consent:        ble.JustWorks,
	EnterPasskey:   ble.PasskeyEntry,
	ShowPasskey:    ble.PasskeyEntry,
	ComparePasskey: ble.NumericComparison,
}

// answerQuestion puts one of the system's questions to the prompt for it. An error means that the pairing is refused.
func answerQuestion(
	ctx context.Context,
	prompts ble.PairingPrompts,
	question Question,
	shown string,
) (_ ble.PairingMethod, pin string, err error) {
	method := pairingMethods[question]
	// Leading zeros may have been left out.
	passkey, unreadable := ble.ParsePasskey(fmt.Sprintf("%06s", shown))
	switch {
	case question == Consent:
	case question == EnterPasskey && prompts.Enter != nil:
		passkey, err = prompts.Enter(ctx)
		pin = passkey.String()
	case question != EnterPasskey && (shown == "" || unreadable != nil):
		err = ble.PairingFailed("the system gave a passkey that is not six digits")
	case question == ShowPasskey && prompts.Show != nil:
		prompts.Show(passkey)
	case question == ComparePasskey && prompts.Compare != nil:
		var same bool
		same, err = prompts.Compare(ctx, passkey)
		if err == nil && !same {
			err = ble.PairingFailed("the numbers differ")
		}
	default:
		err = ble.PromptUnanswered(method)
	}
	return method, pin, err
}
