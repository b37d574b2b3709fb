package network

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheBoundLeavesDescriptorsSpareAndRoomForTenThousandBridges(t *testing.T) {
	require.Equal(t, 64, connectionsWithin(128))
	all := NewConnections(connectionsWithin(16384))
	require.Greater(t, all.limit-all.spare(), 10_000)
}
