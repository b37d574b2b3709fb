package decode

import "github.com/gattkeeper/gattkeeper/internal/ble"

// Characteristic decodes a characteristic's value, or returns nil if it knows no layout for uuid.
func Characteristic(_ ble.UUID, _ []byte) *Value { return nil }

// Descriptor decodes a descriptor's value, or returns nil if it knows no layout for uuid.
func Descriptor(_ ble.UUID, _ []byte) *Value { return nil }

// Presented decodes a value by the bytes of its Presentation Format descriptor.
func Presented(_, _ []byte) *Value { return nil }

// Advertisement decodes every part of an advertisement that it recognises.
func Advertisement(_ ble.Advertisement, _ []byte) []*Value { return nil }
