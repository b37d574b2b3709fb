package radio

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
	"github.com/gattkeeper/gattkeeper/internal/radio/winrt"
)

func own() ble.Radio { return native.New(winrt.System{}) }

// ServeTrial is needed only on macOS.
func ServeTrial() bool { return false }
