//go:build !windows && !darwin

package radio

import (
	"runtime"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
)

// systemRadio returns this machine's own radio.
func systemRadio() ble.Radio {
	if runtime.GOOS != "linux" {
		return absent("Gattkeeper cannot use the radio of " + runtime.GOOS)
	}
	return bluez.New(bluez.Options{})
}

// ServeTrial always reports false here. Only macOS needs a trial process.
func ServeTrial() bool { return false }
