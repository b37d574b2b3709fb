package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const head = `{"schema_version":"1.0","capture_id":"7b0e5a52-3c1d-4f7e-9a10-5d2c8e6f4b31","timestamp":"2026-01-02T03:04:05.000Z",`

const valid = head + `"sequence":1,"kind":"manifest","source":{"blea_version":null,"platform":"x","python":null,"bleak_version":null,"backend":"x"},"data":{"parameters":{},"read_only":true}}
` + head + `"sequence":2,"kind":"advertisement","device":{"identifier":"C0:00:00:00:00:01","name":"Tag","local_name":null,"rssi":-60,"tx_power":null,"service_uuids":["180F"],"manufacturer_data":{"76":{"hex":"01"}},"service_data":{}}}
` + head + `"sequence":3,"kind":"read","data":{"characteristic":"0x2A19","ok":true,"value":{"length":3,"hex":"E28241","base64":"4oJB","utf8":"\ufffdA"}}}
` + head + `"sequence":4,"kind":"notification","data":{"characteristic":"2a19","value":{"hex":"63"}}}
` + head + `"sequence":5,"kind":"error","data":{"operation":"subscribe","error":{"reason":"odd","message":"no","exit_code":0,"details":{"characteristic":"2a05"}}}}
` + head + `"sequence":6,"kind":"summary","data":{"status":"complete","complete":true,"event_count":6,"event_counts":{"manifest":1,"advertisement":1,"read":1,"notification":1,"error":1,"summary":1}}}
`

func load(t *testing.T, content string) (*evidence.Capture, error) {
	path := filepath.Join(t.TempDir(), "a.blea.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	capture, err := evidence.Load(t.Context(), files.Anywhere(), path)
	if err == nil {
		capture.Path = ""
	}
	return capture, err
}

func TestAFileThatWentThroughWindowsOrAnEditorLoadsTheSame(t *testing.T) {
	want, err := load(t, valid)
	require.NoError(t, err)
	require.Equal(
		t,
		[]evidence.Read{{Key: evidence.Key{UUID: ble.ShortUUID(0x2a19)}, Value: []byte{0xe2, 0x82, 0x41}}},
		want.Reads,
	)
	require.Equal(t, map[uint16][]byte{0x4c: {1}}, want.Device.ManufacturerData)
	require.NotZero(
		t,
		want.Subscriptions[evidence.Key{UUID: ble.ShortUUID(0x2a05)}].ExitCode,
		"a failure never exits as a success",
	)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"CRLF and BOM":     "\ufeff" + strings.ReplaceAll(valid, "\n", "\r\n"),
		"blank lines":      "\n" + strings.ReplaceAll(valid, "\n", " \n\t\n"),
		"no final newline": strings.TrimSpace(valid),
		"spaces":           strings.ReplaceAll(valid, `":`, `" : `),
		"UTF-16":           utf16,
	} {
		got, err := load(t, content)
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestEachViolationNamesItsLineAndRule(t *testing.T) {
	lines := strings.SplitAfter(valid, "\n")
	with := func(from, to string) string {
		require.Contains(t, valid, from)
		return strings.Replace(valid, from, to, 1)
	}
	for _, tc := range []struct {
		content string
		line    any
		rule    string
		says    string
	}{
		{"", nil, "order", "empty"},
		{"time,value\n1,2\n", 1, "json", "not one JSON object"},
		{"\x89PNG\r\n", 1, "encoding", "not UTF-8"},
		{`{"level":"info"}`, 1, "schema_version", "not an event of a capture"},
		{strings.Repeat("[", 100_000), 1, "json", "not one JSON object"},
		{lines[0] + strings.Repeat("x", evidence.MaxLineBytes+1), 2, "size", "longer than 8 MiB"},
		{valid[:len(valid)-30], 6, "json", "cut short"},
		{strings.Join(lines[:5], ""), 5, "order", "without a summary"},
		{"\n\n" + lines[0] + lines[2], 4, "sequence", "must be 2"},
		{valid + strings.Replace(lines[3], `"sequence":4`, `"sequence":7`, 1), 7, "order", "follows the summary"},
		{with(`"1.0"`, `1.0`), 1, "schema_version", "only the string"},
		{with(`"1.0"`, `"2.0"`), 1, "schema_version", "2.0"},
		{with("7b0e", "8b0e"), 2, "capture_id", "the same on every line"},
		{with(".000Z", "+00:00"), 1, "timestamp", "UTC"},
		{with(`"notification"`, `"write"`), 4, "kind", `"write"`},
		{with(`"read_only":true`, `"read_only":false`), 1, "manifest", "read_only"},
		{with(`"rssi":-60`, `"rssi":NaN`), 2, "json", "not one JSON object"},
		{with(`"service_data":{}`, `"service_data":null`), 2, "advertisement", "service_data"},
		{with(`"ok":true`, `"ok":false`), 3, "read", "an error with reason"},
		{with(`"length":3`, `"length":2`), 3, "bytes", "length"},
		{with("E28241", "E2824"), 3, "bytes", "hex"},
		{with("4oJB", "4oJC"), 3, "bytes", "base64"},
		{with(`\ufffdA`, `\ufffd\ufffdA`), 3, "bytes", "utf8"},
		{with(`"event_count":6`, `"event_count":5`), 6, "summary", "event_count"},
		{with(`"summary":1`, `"summary":1,"profile":0`), 6, "summary", "event_counts"},
		{with("0x2A19", "battery"), 3, "device", "not a UUID"},
		{with(`"76"`, `"0076"`), 2, "device", "company id"},
	} {
		_, err := load(t, tc.content)
		failure := bletest.RequireReason(t, err, ble.ConfigError)
		require.Equal(
			t,
			[]any{tc.line, tc.rule},
			[]any{failure.Details["line"], failure.Details["rule"]},
			failure.Message,
		)
		require.Contains(t, failure.Message, tc.says)
	}
}

func TestAnErrorsDetailsMayHoldControlCharacters(t *testing.T) {
	capture, err := load(t, strings.Replace(valid, `"details":{`, `"details":{"name":"Tag\u0001",`, 1))
	require.NoError(t, err)
	require.Equal(t, "Tag\x01", capture.Failures[0].Err.Details["name"])
}

func TestAnOversizeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.blea.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(valid), 0o600))
	require.NoError(t, os.Truncate(path, evidence.MaxFileBytes+1))
	_, err := evidence.Validate(t.Context(), files.Anywhere(), path)
	require.ErrorContains(t, err, "larger than 2 GiB")
}

// These are BLEA's own fixtures, which are not ours to include.
func TestCapturesThatBLEAWrote(t *testing.T) {
	folder := os.Getenv("BLEA_FIXTURES")
	if folder == "" {
		t.Skip("needs BLEA_FIXTURES to name a folder of BLEA's captures")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.blea.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		report, err := evidence.Validate(t.Context(), files.Anywhere(), path)
		if strings.Contains(path, "damaged") {
			require.ErrorContains(t, err, "without a summary")
			continue
		}
		require.NoError(t, err, path)
		if report.EventCounts["advertisement"] == 1 {
			capture, err := evidence.Load(t.Context(), files.Anywhere(), path)
			require.NoError(t, err, path)
			require.Len(t, capture.Reads, report.EventCounts["read"])
			require.NoError(t, yamlfile.Decode(path, []byte(tosim.FromCapture(capture)), &sim.Spec{}))
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(valid)
	f.Fuzz(func(t *testing.T, content string) {
		capture, err := load(t, content)
		if err != nil {
			bletest.RequireReason(t, err, ble.ConfigError)
			return
		}
		require.NoError(t, yamlfile.Decode("simulation", []byte(tosim.FromCapture(capture)), &sim.Spec{}))
	})
}
