package hub_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func lampNamed(name, service, characteristic string) string {
	return fmt.Sprintf(`
devices:
  - id: %s
    name: %s
    services:
      - {uuid: %s, characteristics: [{uuid: %s, properties: [write, write-without-response]}]}
`, tagID, name, service, characteristic)
}

func TestEachKindOfLampGetsItsOwnFrames(t *testing.T) {
	for _, tc := range []struct{ name, service, characteristic, off string }{
		{"ELK-BLEDOM", "fff0", "fff3", "7e0004000000ff00ef"},
		{"ELK-BLEDOM0E", "fff0", "fff3", "7e07040000000201ef"},
		{"QHM-0C21", "ffd5", "ffd9", "cc2433"},
		// Two makers use this prefix.
		{"LEDBLE-1D433903", "ffe5", "ffe9", "cc2433"},
		{"LEDBLE-01-9201", "ffe0", "ffe1", "7e0004000000ff00ef"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			inLab(t, lampNamed(tc.name, tc.service, tc.characteristic), func(t *testing.T, l lab) {
				l.grant(tagID, "control")
				_, err := l.RunCommand(t.Context(), agent, control.CommandRequest{
					Command: "off", Controlled: control.Controlled{Device: tagID, Timeout: 10},
				})
				require.NoError(t, err)
				require.Equal(t, []string{tc.off}, l.received(tagID))
			})
		})
	}
}
