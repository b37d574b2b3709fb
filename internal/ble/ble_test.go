package ble_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestParseUUIDTakesEveryUsualSpelling(t *testing.T) {
	const want = "00002a19-0000-1000-8000-00805f9b34fb"
	for _, text := range []string{
		"2a19", "2A19", "0x2A19", "0X2a19", " 2a19\r\n", "00002a19", want, strings.ToUpper(want),
		"{" + want + "}", "urn:uuid:" + want, strings.ReplaceAll(want, "-", ""),
	} {
		if u, err := ble.ParseUUID(text); err != nil || u.String() != want || u.Compact() != "2a19" {
			t.Errorf("ParseUUID(%q) = %v, %v", text, u, err)
		}
	}
	for _, text := range []string{"", "2a1", "2a19f", "+a19", "zzzz", want + "0", "x" + want + "x"} {
		if u, err := ble.ParseUUID(text); err == nil {
			t.Errorf("ParseUUID(%q) = %v, want an error", text, u)
		}
	}
}

func TestOnlyBaseUUIDsHaveAShortForm(t *testing.T) {
	for _, text := range []string{"00001523-1212-efde-1523-785feabcd123", "00012a19"} {
		if n, ok := ble.MustParseUUID(text).Short(); ok {
			t.Errorf("%s has the short form %04x", text, n)
		}
	}
}

func TestParseHex(t *testing.T) {
	for _, text := range []string{
		"01ff", "01 FF", "0x01FF", "0x010xff", "01:ff", "01_ff",
		"(0x) 01-FF", "{0x01, 0xff}", `\x01\xff`, "01\r\nff\n",
	} {
		if got, err := ble.ParseHex(text); err != nil || !bytes.Equal(got, []byte{1, 0xff}) {
			t.Errorf("ParseHex(%q) = %x, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{"abc": "odd", "0x1 0x2": "odd", "01zz": "'z'", "01é": "'é'"} {
		if _, err := ble.ParseHex(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("ParseHex(%q): error %v does not name %s", text, err, cause)
		}
	}
}

func TestLossyTextMarksEachMaximalSubpart(t *testing.T) {
	for digits, want := range map[string]string{
		"ffff": "RR", "e28241": "RA", "f09f98": "R", "eda080": "RRR",
		"c080": "RR", "e080": "RR", "f4908080": "RRRR", "efbbbf41": "\ufeffA",
	} {
		value, _ := hex.DecodeString(digits)
		if got := strings.ReplaceAll(ble.LossyText(value), "\ufffd", "R"); got != want {
			t.Errorf("%s gives %q, want %q", digits, got, want)
		}
	}
}

func TestCleanText(t *testing.T) {
	for text, want := range map[string]string{
		"醉清风 °C":                            "醉清风 °C",
		"a\x1b[2Jb\u009b":                   "a[2Jb",
		"ok\r\nnext\n":                      "ok next",
		"\u202egpj.exe\u2066":               "gpj.exe",
		"x\u200b\U000e0041\ufe0f\u3164\x00": "x",
	} {
		if got := ble.CleanText(text); got != want {
			t.Errorf("CleanText(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCanonicalID(t *testing.T) {
	for _, id := range []string{"c0:de:00:00:00:0a", "C0-DE-00-00-00-0A", "c0de0000000a", " C0_DE_00_00_00_0A\n"} {
		if got := ble.CanonicalID(id); got != "C0:DE:00:00:00:0A" {
			t.Errorf("CanonicalID(%q) = %q", id, got)
		}
	}
}

func TestCheckWrite(t *testing.T) {
	both := &ble.Characteristic{Properties: ble.Properties{ble.PropWrite, ble.PropWriteWithoutResponse}}
	unacknowledged := &ble.Characteristic{Properties: ble.Properties{ble.PropWriteWithoutResponse}}
	for _, tc := range []struct {
		c           *ble.Characteristic
		length, mtu int
		kind        ble.WriteKind
		refusal     string
	}{
		{both, 20, 0, ble.WithoutResponse, ""},
		{both, 21, 0, ble.WithoutResponse, "MTU is unknown"},
		{both, 244, 247, ble.WithoutResponse, ""},
		{both, 245, 247, ble.WithoutResponse, "at most 244"},
		{both, 513, 517, ble.WithoutResponse, "at most 512"},
		{both, 512, 23, ble.WithResponse, ""},
		{both, 513, 517, ble.WithResponse, "at most 512"},
		{unacknowledged, 1, 23, ble.WithResponse, "cannot be written with response"},
		{&ble.Characteristic{}, 1, 23, ble.WithResponse, "cannot be written"},
	} {
		err := ble.CheckWrite(tc.c, tc.length, tc.kind, tc.mtu)
		if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestAsErrorLeavesTheOriginalAlone(t *testing.T) {
	original := ble.Disconnected("test")
	changed := ble.AsError(fmt.Errorf("wrapped: %w", original)).With("key", 1)
	if len(original.Details) != 0 || !errors.Is(changed, ble.ErrLinkEnded) || changed.ExitCode != 4 {
		t.Errorf("original %+v, copy %+v", original, changed)
	}
	if got := ble.AsError(context.DeadlineExceeded); got.Reason != ble.Timeout || got.ExitCode != 5 {
		t.Errorf("a deadline gives %+v", got)
	}
}

func FuzzParseUUID(f *testing.F) {
	f.Add("0x2A19")
	f.Add("{6e400001-b5a3-f393-e0a9-e50e24dcca9e}")
	f.Fuzz(func(t *testing.T, text string) {
		if u, err := ble.ParseUUID(text); err == nil && ble.MustParseUUID(u.Compact()) != u {
			t.Errorf("%q does not survive a round trip", text)
		}
	})
}

func FuzzParseHex(f *testing.F) {
	f.Add("(0x) 01-FF")
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := ble.ParseHex(text); err == nil {
			if again, _ := ble.ParseHex(ble.NewBytes(value).Hex); !bytes.Equal(again, value) {
				t.Errorf("%q does not survive a round trip", text)
			}
		}
	})
}

func FuzzParsePasskey(f *testing.F) {
	f.Add("012 345")
	f.Fuzz(func(t *testing.T, text string) {
		if key, err := ble.ParsePasskey(text); err == nil && key.String() != strings.Join(strings.Fields(text), "") {
			t.Errorf("%q became %s", text, key)
		}
	})
}

func FuzzCleanText(f *testing.F) {
	f.Add("a\x1b[0m\u202e\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsFunc(
			ble.CleanText(text),
			func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) },
		) {
			t.Errorf("%q keeps a control character", text)
		}
	})
}
