package smp

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func fromHex(t testing.TB, digits string) []byte {
	data, err := ble.ParseHex(digits)
	require.NoError(t, err)
	return data
}

// The bytes are worked out from Zephyr's specification.
func TestRequests(t *testing.T) {
	for digits, packet := range map[string][]byte{
		"08 00 0001 0001 07 00 a0":                     Encode(Header{Command: ReadState, Sequence: 7}, Nothing{}),
		"0a 00 0001 0000 ff 05 a0":                     Encode(Header{Command: Reset, Sequence: 255}, Nothing{}),
		"0a 00 000a 0001 00 00 a1 67636f6e6669726d f5": Encode(Header{Command: WriteState}, Mark{Confirm: true}),
		"0a 00 0010 0001 00 01 a2 636f6666 190100 6464617461 42abcd": Encode(
			Header{Command: Upload}, Chunk{Offset: 256, Data: []byte{0xab, 0xcd}}),
	} {
		require.Equal(t, strings.ReplaceAll(digits, " ", ""), hex.EncodeToString(packet))
	}
}

// Zephyr sends maps and lists of indefinite length, and keys that we do not know.
const stateAnswer = "01 00 002d 0001 07 00 bf 66696d61676573 9f bf 64736c6f74 01 6468617368 41aa 66616374697665 f5 ff ff" +
	" 6573706c6974 00 627263 00 ff"

func TestAnAnswerIsRead(t *testing.T) {
	packet, isWhole := Parse(fromHex(t, stateAnswer))
	require.True(t, isWhole)
	require.Equal(t, Header{Command: ReadState, IsAnswer: true, Sequence: 7}, packet.Header)
	var state State
	require.NoError(t, packet.Decode(&state))
	require.Equal(t, []Slot{{Slot: 1, Hash: []byte{0xaa}, Active: true}}, state.Slots)
}

func refusedWith(t *testing.T, refusal Refusal) *ble.Error {
	packet, _ := Parse(Encode(Header{}, refusal))
	err := packet.Decode(&Nothing{})
	require.ErrorIs(t, err, ErrRefused)
	require.Equal(t, refusal.Code == CodeUnsupported, errors.Is(err, ErrUnsupported))
	return ble.AsError(err)
}

func TestEveryErrorHasANameAndANextStep(t *testing.T) {
	for code := 1; code <= 13; code++ {
		require.Regexp(t, `SMP error MGMT_ERR_[A-Z_]+: \w`, refusedWith(t, Refusal{Code: code}).Message)
	}
	for code := 1; code <= 34; code++ {
		err := refusedWith(t, Refusal{OfGroup: &GroupError{ImageGroup, code}})
		require.Regexp(t, `SMP error IMG_MGMT_ERR_[A-Z_]+: \w`, err.Message)
		require.Regexp(t, `^[A-Z].*\.$`, err.Hint)
	}
	require.Contains(t, refusedWith(t, Refusal{Code: 256}).Message, "code 256: the error is one of its own")
	require.Contains(t, refusedWith(t, Refusal{OfGroup: &GroupError{SystemGroup, 9}}).Message, "code 9 of group 0")
}

func FuzzPacket(f *testing.F) {
	f.Add(fromHex(f, stateAnswer))
	f.Add(Encode(Header{}, Refusal{OfGroup: &GroupError{ImageGroup, 9}, Reason: "\x1b[2J"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		packet, _ := Parse(data)
		for _, body := range []any{&State{}, &Receipt{}, &Layout{}, &Chunk{}, &Buffers{}} {
			if err := packet.Decode(body); err != nil {
				require.Equal(t, ble.ProtocolError, ble.AsError(err).Reason)
				require.Equal(t, ble.CleanText(err.Error()), err.Error())
			}
		}
	})
}
