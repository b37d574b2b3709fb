package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

func TestPacketsCrossTheSerialLineWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		short := smp.Encode(smp.Header{Command: smp.ReadState, Sequence: 7}, smp.Nothing{})
		long := smp.Encode(smp.Header{Command: smp.Upload}, smp.Chunk{Data: make([]byte, 300)})
		var serial bytes.Buffer
		writeRequests(&serial, strings.NewReader(fmt.Sprintf("%x\n%x\n%x\n", short, long[:100], long[100:])))

		// This line was worked out with Python's base64 and binascii.crc_hqx.
		require.True(t, strings.HasPrefix(serial.String(), "\x06\x09AAsIAAABAAEHAKAqkQ==\n"))
		for line := range strings.Lines(serial.String()) {
			require.LessOrEqual(t, len(line), 128)
		}
		var found [][]byte
		readAnswers(
			strings.NewReader("*** Booting\r\n"+serial.String()),
			func(packet []byte) { found = append(found, packet) },
		)
		require.Equal(t, [][]byte{short, long}, found)
	})
}

func FuzzReadAnswers(f *testing.F) {
	f.Add("\x06\x09AAsIAAABAAEHAKAqkQ==\n\x04\x14AA==\n")
	f.Fuzz(func(t *testing.T, lines string) {
		readAnswers(strings.NewReader(lines), func(packet []byte) { require.Less(t, len(packet), len(lines)) })
	})
}
