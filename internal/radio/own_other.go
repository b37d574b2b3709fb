//go:build !windows && !darwin

package radio

import (
	"runtime"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
)

func own() ble.Radio {
	if runtime.GOOS != "linux" {
		return absent("Gattkeeper cannot use the radio of " + runtime.GOOS)
	}
	return bluez.New(bluez.Options{})
}

// ServeTrial is needed only on macOS.
func ServeTrial() bool { return false }
