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
	// Pair has answer settle each question, which may take a person's time. It returns nil if there was a bond already.
	Pair(ctx context.Context, id string, answer func(Question, string) (pin string, accepted bool)) error
	Unpair(ctx context.Context, id string) (wasPaired bool, err error)
}

// Question is what pairing needs from this side.
type Question int

// The last two come with a passkey.
const (
	Consent Question = iota
	EnterPasskey
	ShowPasskey
	ComparePasskey
)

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
	err := r.Bonder.Pair(ctx, ble.CanonicalID(id), func(question Question, shown string) (pin string, accepted bool) {
		mu.Lock()
		defer mu.Unlock()
		method, pin, refusal = settle(asking, prompts, question, shown)
		return pin, refusal == nil
	})
	stopAsking()
	mu.Lock()
	defer mu.Unlock()
	// The system knows of a refusal only that there was one.
	if err != nil && refusal != nil && !errors.Is(refusal, context.Canceled) {
		err = refusal
	}
	return ble.Pairing{ID: ble.CanonicalID(id), Method: method}, err
}

func settle(ctx context.Context, prompts ble.PairingPrompts, question Question, shown string) (_ ble.PairingMethod, pin string, err error) {
	method := map[Question]ble.PairingMethod{Consent: ble.JustWorks, EnterPasskey: ble.PasskeyEntry, ShowPasskey: ble.PasskeyEntry, ComparePasskey: ble.NumericComparison}[question]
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
		if same, err = prompts.Compare(ctx, passkey); err == nil && !same {
			err = ble.PairingFailed("the numbers differ")
		}
	default:
		err = ble.PromptUnanswered(method)
	}
	return method, pin, err
}
