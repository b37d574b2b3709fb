package radio

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/corebluetooth"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func own() ble.Radio { return native.New(corebluetooth.System{}) }
