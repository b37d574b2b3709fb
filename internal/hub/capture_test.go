package hub_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/capture"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// filer is an agent that may use files.
func filer() hub.Caller {
	caller := agent
	caller.Files = files.Anywhere()
	return caller
}

func (l lab) captureRequest(seconds float64) capture.Request {
	return capture.Request{
		Target:          on(tagID),
		Output:          filepath.Join(l.t.TempDir(), "tag.blea.jsonl"),
		MaxReads:        128,
		ObserveDuration: seconds,
	}
}

func (l lab) capture(ctx context.Context, req capture.Request) (*capture.Result, *evidence.Capture) {
	l.t.Helper()
	result, err := l.Capture(ctx, filer(), req)
	require.NoError(l.t, err)
	capture, err := evidence.Load(l.t.Context(), files.Anywhere(), req.Output)
	require.NoError(l.t, err)
	return result, capture
}

func contentOf(t testing.TB, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func requireAlone(t *testing.T, path string) {
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1, "no draft is left")
}

func TestACaptureUsesOneConnectionAndChangesNothing(t *testing.T) {
	simulation := tagWith("", "- {uuid: ffe3, properties: [read, notify], requires_pairing: true}")
	inLab(t, simulation, func(t *testing.T, l lab) {
		req := l.captureRequest(2.0005)
		result, capture := l.capture(t.Context(), req)
		require.Equal(t, "complete_with_failures", result.Status)
		require.Equal(t, []int{2, 1}, []int{result.ReadSummary.SuccessCount, result.ReadSummary.FailureCount})
		require.Equal(t, 2002, capture.Notifications.Len())
		require.Equal(t, ble.PermissionDenied, capture.Subscriptions[evidence.Key{UUID: ble.ShortUUID(0xffe3)}].Reason)

		activity := l.activity()
		require.Equal(t, []int{1, 0}, []int{activity.Connects, activity.Subscriptions})
		require.Empty(t, l.device.Writes())
		require.False(t, l.read(tagID, "2a19").Device.Paired)
		requireAlone(t, req.Output)
	})
}

func TestAFailedCaptureNeverReplacesAFile(t *testing.T) {
	inLab(t, tag+"  - {id: beacon, connectable: false}", func(t *testing.T, l lab) {
		for _, device := range []string{"absent", "beacon"} {
			req := l.captureRequest(1)
			req.Device = device
			first, err := l.Capture(t.Context(), filer(), req)
			require.NoError(t, err)
			require.Equal(t, []any{false, "failed", 4, true},
				[]any{first.OK, first.Status, first.ExitCode, first.Saved})
			before := contentOf(t, req.Output)
			require.NotContains(t, before, tagID, "other devices are no part of it")

			second, err := l.Capture(t.Context(), filer(), req)
			require.NoError(t, err)
			require.False(t, second.Saved)
			require.Equal(t, before, contentOf(t, req.Output))
			requireAlone(t, req.Output)
		}
	})
}

func TestABadRequestOrARevocationLeavesTheFileAlone(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		req := l.captureRequest(60)
		require.NoError(t, os.WriteFile(req.Output, []byte("old"), 0o600))
		for _, spoil := range []func(*capture.Request){
			func(r *capture.Request) { r.Timeout = 0 },
			func(r *capture.Request) { r.MaxReads = 0 },
			func(r *capture.Request) { r.ServiceUUID = "18" },
			func(r *capture.Request) { r.Output += ".txt" },
			func(r *capture.Request) { r.Output = filepath.Join(r.Output+"s", "a.blea.jsonl") },
		} {
			bad := req
			spoil(&bad)
			bletest.RequireReason(t, errorOf(l.Capture(t.Context(), filer(), bad)), ble.ConfigError)
		}
		require.Zero(t, l.activity().Connects)

		time.AfterFunc(time.Second, func() { l.grant(tagID, "none") })
		bletest.RequireReason(t, errorOf(l.Capture(t.Context(), filer(), req)), ble.GuardDenied)
		require.Equal(t, "old", contentOf(t, req.Output))
		requireAlone(t, req.Output)
	})
}

func TestAnInterruptedCaptureKeepsWhatItHad(t *testing.T) {
	// Connecting, two reads and three subscriptions take 100 ms each.
	cases := map[time.Duration][2]int{
		250 * time.Millisecond: {1, 0}, 450 * time.Millisecond: {2, 0}, 1000500 * time.Microsecond: {2, 500},
	}
	for after, want := range cases {
		inLab(t, tagWith("latency: 100ms", ""), func(t *testing.T, l lab) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(after, cancel)
			result, capture := l.capture(ctx, l.captureRequest(60))
			require.True(t, result.OK && result.Interrupted, after)
			require.Equal(t, want, [2]int{len(capture.Reads), capture.Notifications.Len()}, after)
			require.Len(t, capture.Failures, 1)
			time.Sleep(time.Second)
			require.Zero(t, l.activity().Subscriptions)
		})
	}
}

func TestALostLinkIsRecordedAndNotHidden(t *testing.T) {
	for after, stage := range map[string]string{"150ms": "read", "2s": "observe"} {
		inLab(t, tagWith("latency: 100ms\n    disconnect_after: "+after, ""), func(t *testing.T, l lab) {
			result, capture := l.capture(t.Context(), l.captureRequest(60))
			require.Contains(t, result.Shortfall, "the link was lost")
			require.Equal(t, []string{"complete_with_failures", stage},
				[]string{capture.Status, capture.Failures[0].Operation})
			require.Equal(t, 1, l.activity().Connects)
		})
	}
}

// handleless is a radio that, like a browser, does not reveal handles.
type handleless struct{ *bletest.Peripheral }

func (r handleless) Connect(ctx context.Context, id string) (ble.Conn, error) {
	conn, err := r.Peripheral.Connect(ctx, id)
	if err != nil {
		return nil, err
	}
	table, err := conn.Discover(ctx)
	for _, service := range table.Services {
		service.Handle = 0
		for _, char := range service.Characteristics {
			char.Handle = 0
		}
	}
	return conn, err
}

func TestRepeatedUUIDsReplayOneByOneWithOrWithoutHandles(t *testing.T) {
	simulation := tag + `      - uuid: 180a
        characteristics:
          - {uuid: 2a19, properties: [read, notify], hex: "0a", notify: {hex: "09"}}
          - {uuid: 2a19, properties: [read, notify], read_error: 0x80, subscribe_error: 0x81}
`
	wrappers := map[bool]func(*bletest.Peripheral) ble.Radio{
		false: nil,
		true:  func(p *bletest.Peripheral) ble.Radio { return handleless{p} },
	}
	for synthetic, wrap := range wrappers {
		synctest.Test(t, func(t *testing.T) {
			l := newLab(t, simulation, wrap)
			req := l.captureRequest(1.5)
			_, capture := l.capture(t.Context(), req)
			require.Equal(t, synthetic, capture.Profile.SyntheticHandles)
			require.Equal(t, 2, strings.Count(contentOf(t, req.Output), `"kind":"read"`), "one event for each UUID")

			device := l.replay(req.Output, 0)
			require.Equal(t, "64", l.read(device, "2a19#1").Data.Hex)
			require.Equal(t, "0a", l.read(device, "2a19#2").Data.Hex)
			require.ErrorContains(t, errorOf(l.tryRead(device, "2a19#3")), "0x80")
			require.Equal(t, []string{"63"}, hexOf(l.listenTo(device, "2a19#1", listen.Window{Duration: 9}).Heard))
			require.Equal(t, []string{"09"}, hexOf(l.listenTo(device, "2a19#2", listen.Window{Duration: 9}).Heard))
			third := listen.SubscribeRequest{Target: on(device), Characteristic: "2a19#3"}
			require.ErrorContains(t, errorOf(l.Subscribe(t.Context(), agent, third)), "0x81")
		})
	}
}

func TestRedactionLeavesNoSpellingOfTheAddress(t *testing.T) {
	const address = "A4:C1:38:9B:E7:5D"
	const simulation = `
devices:
  - id: ` + address + `
    name: ATC_9BE75D
    service_uuids: [12345678-1234-1234-1234-a4c1389be75d]
    manufacturer_data: {0xc1a4: 389be75d01, 0x0499: 05a4c1389be75d}
    service_data: {181a: 5de79b38c1a4 6608}
    services:
      - uuid: 180a
        characteristics:
          - {uuid: 2a23, properties: [read], hex: 5de79b feff 38c1a4}
          - {uuid: 2a25, properties: [read], text: "SN a4c1389be75d, a4-c1-38-9b-e7-5d, 0xA4, 0xC1, 0x38, 0x9B, 0xE7, 0x5D, 5DE79B38C1A4"}
          - uuid: 12345678-1234-1234-1234-a4c1389be75d
            properties: [read, notify]
            read_error: 0x80
            notify: {hex: ff a4c1389be75d ff}
            descriptors: [{uuid: 2901, text: "Port of ` + address + `"}]
`
	spelt := regexp.MustCompile(`(?i)9b\W{0,2}(0x)?e7\W{0,2}(0x)?5d|5d\W?e7\W?9b|a4\W?c1\W?38|0xc1a4`)
	inLab(t, simulation, func(t *testing.T, l lab) {
		for _, selector := range []string{address, "id:a4-c1-38-9b-e7-5d", "atc_9be75d", "A4:C1:38:9B:E7:5E"} {
			req := l.captureRequest(1)
			req.Device, req.RedactIdentifiers = selector, true
			result, err := l.Capture(t.Context(), filer(), req)
			require.NoError(t, err)
			reported, err := json.Marshal(result)
			require.NoError(t, err)
			everything := strings.ReplaceAll(contentOf(t, req.Output)+string(reported), result.CaptureID, "")
			require.Empty(t, spelt.FindAllString(everything, -1), selector)
			for _, match := range regexp.MustCompile(`"base64":"(.*?)"`).FindAllStringSubmatch(everything, -1) {
				value, err := base64.StdEncoding.DecodeString(match[1])
				require.NoError(t, err)
				require.NotRegexp(t, spelt, string(value)+hex.EncodeToString(value))
			}
		}

		req := l.captureRequest(1)
		req.Device, req.RedactIdentifiers = address, true
		_, capture := l.capture(t.Context(), req)
		require.Equal(t, []string{"redacted:device-1", "ATC_000000"},
			[]string{capture.Device.Identifier, *capture.Device.Name})
		require.Equal(t, []byte{0, 0, 0, 0, 0, 0, 0x66, 8}, capture.Device.ServiceData[ble.ShortUUID(0x181a)],
			"the rest of a value stays in place")
		require.Equal(t, []string{"ff000000000000ff"},
			hexOf(l.listenTo(l.replay(req.Output, 0), "12345678-1234-1234-1234-000000000000", listen.Window{}).Heard))
	})
}

func TestASimulationMadeFromACaptureCapturesTheSame(t *testing.T) {
	withQuotes := tagWith("", `- {uuid: 2a29, properties: [read], text: "a: \"b\" #c"}`)
	for _, original := range []string{bletest.Reference, withQuotes} {
		record := func(simulation string) (capture *evidence.Capture) {
			inLab(t, simulation, func(t *testing.T, l lab) {
				_, capture = l.capture(t.Context(), l.captureRequest(5.0005))
			})
			return capture
		}
		describe := func(c *evidence.Capture) (lines []string) {
			lines = append(lines, fmt.Sprint(c.Device.Identifier, *c.Device.Name, *c.Device.RSSI, c.Device.ServiceUUIDs,
				c.Device.ManufacturerData, c.Device.ServiceData))
			for char := range c.Profile.Table.Characteristics() {
				lines = append(lines, fmt.Sprint(char.Service, char.UUID, char.Handle, char.Properties))
			}
			for _, read := range c.Reads {
				lines = append(lines, fmt.Sprintf("%v %x %v", read.Key, read.Value, read.Err))
			}
			sent := map[evidence.Key][]byte{}
			for i := range c.Notifications.Len() {
				key := c.Notifications.Sources[c.Notifications.Source(i)]
				sent[key] = bytes.Join([][]byte{sent[key], c.Notifications.Value(i)}, []byte{','})
			}
			return append(lines, fmt.Sprint(sent))
		}
		first := record(original)
		require.Equal(t, describe(first), describe(record(tosim.FromCapture(first))))
	}
}

func TestABeaconIsCapturedByItsAdvertisements(t *testing.T) {
	const beacons = `
  - id: beacon
    connectable: false
    manufacturer_data: {0xffff: "01"}
    advertisement_changes:
      - {after: 1s, rssi: -80}
      - {after: 2s, manufacturer_data: {0xffff: "02"}}
      - {after: 9s, manufacturer_data: {0xffff: "03"}}
  - {id: broken, connectable: false, service_uuids: 180d, manufacturer_data: {0xffff: "01"}}`
	inLab(t, tag+beacons, func(t *testing.T, l lab) {
		req := l.captureRequest(5)
		req.Device = "id:beacon"
		result, recorded := l.capture(t.Context(), req)
		require.Equal(t, []any{true, evidence.CompleteWithFailures, 2},
			[]any{result.OK, result.Status, result.AdvertisementCount})
		require.Len(t, recorded.Changes, 1)
		require.Equal(t, 2*time.Second, recorded.Changes[0].After)
		require.Equal(t, []byte{2}, recorded.Changes[0].ManufacturerData[0xffff])

		req.Device = "id:broken"
		result, _ = l.capture(t.Context(), req)
		require.Equal(t, evidence.Failed, result.Status, "a device that offers a service should connect")

		req = l.captureRequest(0)
		l.capture(t.Context(), req)
		req.Device = "id:beacon"
		result, recorded = l.capture(t.Context(), req)
		require.Equal(t, evidence.Failed, result.Status)
		require.NotNil(t, recorded.Profile, "a capture with a table is not replaced by one without")
	})
}

func TestACaptureWithNoLinkSaysWhenItHeardNoData(t *testing.T) {
	const beacons = `
  - {id: beacon, manufacturer_data: {0xffff: "01"}}
  - {id: bare}`
	inLab(t, tag+beacons, func(t *testing.T, l lab) {
		req := l.captureRequest(1)
		req.Device, req.NoConnection = "id:beacon", true
		result, _ := l.capture(t.Context(), req)
		require.Empty(t, result.Shortfall)

		req.Device = "id:bare"
		result, _ = l.capture(t.Context(), req)
		require.Contains(t, result.Shortfall, "no advertised data was heard")
	})
}
