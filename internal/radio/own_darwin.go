package radio

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/corebluetooth"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func own() ble.Radio { return native.New(corebluetooth.System{}) }

// ServeTrial must come first in main. If it reports true, this process was only a test of the system's permission, and should exit.
func ServeTrial() bool { return corebluetooth.ServeTrial() }
