package radio

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
	"github.com/gattkeeper/gattkeeper/internal/radio/winrt"
)

// systemRadio returns this machine's own radio.
func systemRadio() ble.Radio { return native.New(winrt.System{}) }

// ServeTrial always reports false here. Only macOS needs a trial process.
func ServeTrial() bool { return false }
