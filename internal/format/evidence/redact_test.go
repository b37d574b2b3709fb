package evidence_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

func TestRedactionRemovesTheLastBytesOfAnAddressFromText(t *testing.T) {
	redactor := evidence.NewRedactor("D4:E5:F6:A1:B2:C3")
	for text, want := range map[string]string{
		"Band B2C3":           "Band 0000",
		"BandB2C3":            "Band0000",
		"band-b2c3x":          "band-0000x",
		"Band (B2:C3)":        "Band (00:00)",
		"Band c3 b2":          "Band 00 00",
		"C3B2 B2C3 b2-c3":     "0000 0000 00-00",
		"LEDA1B2C3":           "LED000000",
		"ATC_C3B2A1":          "ATC_000000",
		"H10 F6A1B2C3":        "H10 00000000",
		"c3.b2.a1.f6":         "00.00.00.00",
		"E5_F6_A1_B2_C3":      "00_00_00_00_00",
		"Tag C3B2A1F6E5":      "Tag 0000000000",
		"Tag d4e5f6a1b2c3":    "Tag 000000000000",
		"0xB2, 0xC3":          "0x00, 0x00",
		"Band C3, model B2C4": "Band C3, model B2C4",
	} {
		require.Equal(t, want, redactor.Advertisement(ble.Advertisement{Name: text}).Name)
		require.Equal(t, "name:"+want, evidence.Redacted(redactor, "name:"+text))
		require.Equal(t, ble.NewBytes([]byte(want)), evidence.Redacted(redactor, ble.NewBytes([]byte(text))))
	}
}

func TestRedactionKeepsWhatMatchesTwoBytesByChance(t *testing.T) {
	for ending, text := range map[string]string{
		"2A:19": "cannot read 00002a19-0000-1000-8000-00805f9b34fb#2",
		"11:59": "2026-03-04T06:11:59.000Z",
		"AD:CA": "broadcast",
		"AD:FA": "read_failed",
		"12:34": "112.345",
		"B2:C3": "\x01\xb2\xc3",
	} {
		value := ble.NewBytes([]byte(text))
		redactor := evidence.NewRedactor("D4:E5:F6:A1:" + ending)
		require.Equal(t, value, evidence.Redacted(redactor, value))
	}
}
