package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Refusal judges how a request has ended, for a step that expects an error. It returns nil if err is that error. An
// error that no device causes, such as that of a guard, is returned as it is.
func Refusal(want *spec.ExpectedError, err error) error {
	if err == nil {
		return &Mismatch{"error", errorWords(want), "no error"}
	}
	failure := ble.AsError(err)
	isAboutSystem := failure.Details["problem"] != nil
	cameAfterWrite := failure.Details["written"] != nil
	if !slices.Contains(spec.DeviceReasons, string(failure.Reason)) || isAboutSystem || cameAfterWrite {
		return err
	}
	code, _ := failure.ATTCode()
	actual := fmt.Sprintf("%s: %s", failure.Reason, failure.Message)
	switch {
	case want.Reason != "" && ble.Reason(want.Reason) != failure.Reason,
		!strings.Contains(failure.Message, string(want.MessageContains)):
		return &Mismatch{"error", errorWords(want), actual}
	case want.ATTError != 0 && byte(want.ATTError) != code:
		if code != 0 {
			actual = ble.DescribeATTError(code)
		}
		return &Mismatch{"error", errorWords(want), actual}
	case want.MessageContains == "" && !isFromDevice(failure):
		const advice = "; the device may not have caused that, so to expect it, give message_contains"
		return &Mismatch{"error", errorWords(want), actual + advice}
	default:
		return nil
	}
}

// isFromDevice reports whether an error is known to be the device's doing. One that says that a characteristic is
// missing is not, since the workflow may have misspelt it.
func isFromDevice(failure *ble.Error) bool {
	_, hasCode := failure.ATTCode()
	refusedCommand := failure.Details["reply"] != nil
	ruledOutByTable := failure.Details["properties"] != nil
	aboutPairing := failure.Message == ble.NeedsPairing().Message ||
		strings.HasPrefix(failure.Message, ble.PairingFailed("").Message)
	return hasCode || refusedCommand || ruledOutByTable || aboutPairing || failure.Reason == ble.Timeout
}

func errorWords(e *spec.ExpectedError) string {
	words := cmp.Or(string(e.Reason), "an error")
	if e.ATTError != 0 {
		words = ble.DescribeATTError(byte(e.ATTError))
	}
	if e.MessageContains != "" {
		words += fmt.Sprintf(" whose message contains %q", e.MessageContains)
	}
	return words
}
