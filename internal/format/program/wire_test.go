package program_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

func TestAnUnknownChecksumKindIsNeverSent(t *testing.T) {
	read := func(kind string) (frame program.Frame, err error) {
		const text = `{"hex": "030500", "checksum": {"kind": %q, "from": 0, "to": 2, "at": 2}}`
		err = json.Unmarshal(fmt.Appendf(nil, text, kind), &frame)
		return frame, err
	}
	for kind, checksum := range map[string]byte{"sum": 0x08, "negated_sum": 0xf8, "xor": 0x06} {
		frame, err := read(kind)
		require.NoError(t, err)
		require.Equal(t, []byte{3, 5, checksum}, frame.Bytes(0))
	}
	for _, kind := range []string{"crc8", "XOR", ""} {
		frame, err := read(kind)
		require.ErrorContains(t, err, fmt.Sprintf("unknown checksum kind %q", kind))
		require.Panics(t, func() { frame.Bytes(0) })
	}
}
