package ble

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAStaleManufacturerEntryIsDropped(t *testing.T) {
	old := map[uint16][]byte{0x089c: {1, 2}, 0x004c: {3, 4}, 0xec88: {5}}
	merged := MergeManufacturerData(old, map[uint16][]byte{0x089d: {6, 7}})
	require.Equal(t, map[uint16][]byte{0x089d: {6, 7}, 0x004c: {3, 4}, 0xec88: {5}}, merged)
	require.Len(t, old, 3)
	require.Len(t, MergeManufacturerData(old, map[uint16][]byte{0x004c: {8, 9}}), 3)
}
