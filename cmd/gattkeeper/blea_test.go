package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Scripts written for BLEA 0.6.4 read these fields. A path steps into the first item of a list.
func TestJSONHasEveryFieldOfBLEA(t *testing.T) {
	const (
		band  = " --device C0:DE:00:00:00:01"
		board = " --device C0:DE:00:00:00:03 --text ping --allow-write --confirm-device C0:DE:00:00:00:03"

		device = "identifier name local_name rssi tx_power service_uuids manufacturer_data service_data"
		bytes  = "length hex base64 utf8"
		counts = "service_count characteristic_count readable_characteristic_count " +
			"writable_characteristic_count subscribable_characteristic_count"
		attribute = "uuid uuid_namespace handle description"
		tally     = "attempted_count success_count failure_count failure_reasons"
		cleanup   = "ok started_count stopped_count failure_count errors"
		reached   = "ok operation exit_code device duration_ms operation_timeout_seconds timeout_scope "
	)
	for command, shapes := range map[string]map[string]string{
		"doctor": {
			"": "ok operation platform python backend bleak_version adapter_available devices_observed duration_ms",
		},
		"scan --name-contains THERM": {
			"":        "ok operation exit_code filters count devices duration_ms",
			"filters": "name_contains service_uuid",
			"devices": device,
			"devices service_data 0000fcd2-0000-1000-8000-00805f9b34fb": bytes,
		},
		"inspect" + band: {
			"":                                 reached,
			"device":                           device,
			"profile_summary":                  counts,
			"profile":                          counts,
			"profile services":                 attribute,
			"profile services characteristics": attribute + " properties",
			"profile services characteristics descriptors": attribute,
		},
		"probe" + band: {
			"":           reached + "status profile_summary profile_included profile next_read_offset",
			"reads":      "ok characteristic",
			"reads data": bytes,
			"read_page":  tally + " offset limit remaining_count next_offset has_more has_failures",
		},
		"read --characteristic 2a19" + band: {"": reached + "characteristic", "data": bytes},
		"subscribe --characteristic 2a37 --count 1" + band: {
			"":                   reached + "characteristic notification_count",
			"notifications":      "timestamp characteristic",
			"notifications data": bytes,
		},
		"observe --duration 0" + band: {
			"": reached + "status profile_summary sample_duration_seconds " +
				"notification_count notification_counts notifications",
			"selection":            "mode candidate_count requested_count selected_count",
			"subscription_summary": tally,
			"subscriptions":        "characteristic ok",
			"cleanup":              cleanup,
		},
		"write --characteristic nordic_uart_rx" + board: {
			"":        reached + "characteristic response read_back",
			"written": bytes,
		},
		"exchange --write-characteristic nordic_uart_rx --notify-characteristic nordic_uart_tx --duration 0" + board: {
			"": reached + "write_characteristic notify_characteristic response read_back " +
				"sample_duration_seconds notification_count notifications",
			"written": bytes,
			"cleanup": cleanup,
		},
	} {
		args := strings.Fields(command)
		run := exec.CommandContext(t.Context(), "gattkeeper", append(args, "--json")...)
		run.Env = []string{
			"PATH=" + os.Getenv("PATH"),
			"HOME=" + t.TempDir(),
			"GATTKEEPER_RADIO=demo",
			"GORACE=atexit_sleep_ms=0",
		}
		output, err := run.Output()
		require.NoError(t, err, command)
		var result map[string]any
		require.NoError(t, json.Unmarshal(output, &result))
		require.Equal(t, []any{true, args[0]}, []any{result["ok"], result["operation"]})

		for path, keys := range shapes {
			var object any = result
			for step := range strings.FieldsSeq(path) {
				if object = object.(map[string]any)[step]; object == nil {
					t.Fatalf("%s has no %s", command, path)
				} else if list, ok := object.([]any); ok {
					object = list[0]
				}
			}
			for key := range strings.FieldsSeq(keys) {
				require.Contains(t, object, key, "%s: %s", command, path)
			}
		}
	}
}
