package program_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// The page passes the same cases. A frame with nothing in sent must be refused.
func TestHowAFrameIsFilledIn(t *testing.T) {
	text, err := os.ReadFile("testdata/frames.json")
	require.NoError(t, err)
	var cases []struct {
		Name, Sent string
		Count      uint32
		Frame      json.RawMessage
	}
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var frame program.Frame
			err := json.Unmarshal(c.Frame, &frame)
			if c.Sent == "" {
				require.Error(t, err)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.Sent, hex.EncodeToString(frame.Bytes(c.Count)))
		})
	}
}

func assemble(framing program.Framing, stream []byte, fragmentSize int) (messages [][]byte) {
	var assembler program.Assembler
	for fragment := range slices.Chunk(stream, fragmentSize) {
		assembler.Add(fragment)
		for message := assembler.Next(framing); message != nil; message = assembler.Next(framing) {
			messages = append(messages, message)
		}
	}
	return messages
}

func TestAnAssemblerRecoversFromAMessageThatNeverEnds(t *testing.T) {
	framing := program.Framing{Starts: []byte("<"), Ends: []byte(">")}
	stream := slices.Concat([]byte("<"), make([]byte, 5000), []byte("<ok>"))
	require.Equal(t, [][]byte{[]byte("<ok>")}, assemble(framing, stream, 20))
}

func FuzzAssembler(f *testing.F) {
	f.Add([]byte("noise<a><b"), []byte("<"), []byte(">"), uint8(0), uint8(0), uint8(0), false, uint8(2))
	f.Add([]byte("\xffZ\x02\x00abZ\x00\x00"), []byte("Z"), []byte{}, uint8(1), uint8(2), uint8(3), false, uint8(0))
	f.Add([]byte("\xff\xff\xff\xffa"), []byte{}, []byte{}, uint8(0), uint8(4), uint8(9), true, uint8(1))
	f.Add([]byte("abcde"), []byte("c"), []byte{}, uint8(0), uint8(0), uint8(0), false, uint8(1))
	f.Fuzz(func(t *testing.T, stream, starts, ends []byte, at, size, plus uint8, bigEndian bool, fragmentSize uint8) {
		framing := program.Framing{Starts: starts, Ends: ends}
		if size%5 > 0 {
			layout := program.Layout{Size: int(size % 5), BigEndian: bigEndian}
			framing = program.Framing{
				Starts: starts,
				Length: &program.Length{At: int(at), Layout: layout, Plus: int(plus)},
			}
		}
		messages := assemble(framing, stream, int(fragmentSize)+1)
		rest := stream
		for _, message := range messages {
			require.NotEmpty(t, message)
			require.LessOrEqual(t, len(message), 4096)
			require.True(t, framing.Length != nil || bytes.HasPrefix(message, starts) && bytes.HasSuffix(message, ends))
			var found bool
			_, rest, found = bytes.Cut(rest, message)
			require.True(t, found, "the messages are parts of the stream, in order")
		}
		if isFramed := framing.Length != nil || len(ends) > 0; isFramed && len(stream) <= 4096 {
			require.Equal(t, assemble(framing, stream, 4096), messages, "where the fragments are cut does not matter")
		}
	})
}
