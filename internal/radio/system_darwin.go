package radio

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/corebluetooth"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// systemRadio returns this machine's own radio.
func systemRadio() ble.Radio { return native.New(corebluetooth.System{}) }

// ServeTrial must be called first in main. It reports true if this process was started only to find out whether macOS
// lets it use Bluetooth. The process should then exit.
func ServeTrial() bool { return corebluetooth.ServeTrial() }
