package results

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Notification is one value that a device sent.
type Notification struct {
	Timestamp      string `json:"timestamp"`
	Characteristic string `json:"characteristic"`
	// Selector tells apart the instances of a repeated UUID.
	Selector string        `json:"selector,omitempty"`
	Data     ble.Bytes     `json:"data"`
	Decoded  *decode.Value `json:"decoded,omitempty"`
}

// Sent is what a write sent, and what was read back.
type Sent struct {
	Written         ble.Bytes     `json:"written"`
	Response        bool          `json:"response"`
	ReadBack        *ble.Bytes    `json:"read_back"`
	ReadBackDecoded *decode.Value `json:"read_back_decoded,omitempty"`
}
