package output_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

func TestAnUnconfirmedStopSaysWhatThePersonMustDo(t *testing.T) {
	failure := output.Unconfirmed("C0:DE:00:00:00:04", "the link was lost")
	require.Equal(t, "stop unconfirmed: C0:DE:00:00:00:04 may still be running: the link was lost", failure.Message)
	require.Equal(t,
		"Tell the person to turn the device off by hand; the stop is sent again when it can be reached.", failure.Hint)
}
