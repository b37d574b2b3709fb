package mcpserver

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
)

const lampAndTag = `
devices:
  - {id: lamp, name: Triones-1, services: [{uuid: ffd5, characteristics: [{uuid: ffd9, properties: [write]}]}]}
  - id: ` + deviceID + `
    services:
      - uuid: 180d
        characteristics:
          - {uuid: 2a37, properties: [notify], notify: {every: 10ms, repeat: true, hex: ["0048", "0050"]}}
          - {uuid: ffe1, properties: [write]}
`

func withLamp(t *testing.T, test func(*testing.T, *client)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, serveWith(t, access.Write, lampAndTag, "diagnostics", "control").connect())
	})
}

func TestArgumentsThatAreSentAsStringsMeanWhatTheySay(t *testing.T) {
	withLamp(t, func(t *testing.T, c *client) {
		for _, arguments := range []any{`{"colour": "#010203"}`, args{"colour": "#010203"}} {
			c.call("run_command", args{"device": "lamp", "command": "colour", "arguments": arguments})
		}
		c.call("run_command", args{"device": "", "command": "off", "arguments": "", "timeout": "", "reason": ""})
		c.call("set_strength", args{"primary_percent": " 100 ", "secondary_percent": "", "mode": "null", "output": ""})
		c.call("ble_write", args{
			"device": deviceID, "characteristic": "ffe1", "hex_value": "10", "text_value": "", "base64_value": "",
			"allow_write": "True", "confirm_device": deviceID, "response": "", "read_back": "false",
		})
		require.Equal(t,
			[]string{"5601020300f0aa", "5601020300f0aa", "cc2433", "56000000ff0faa", "10"}, c.device.WrittenHex())

		for _, values := range []any{"[100, 20]", "100,20", []string{"100", "20"}} {
			before := len(c.device.Writes())
			c.call("play_strength_sequence", args{"primary_values_percent": values, "step_duration_seconds": "0.5"})
			time.Sleep(2 * time.Second)
			require.Equal(t, []string{"56000000ff0faa", "56000000330faa"}, c.device.WrittenHex()[before:before+2])
		}
		for _, levels := range []any{
			args{"brightness": 20}, `{"brightness": 20}`, args{"Brightness": "20"}, `{"brightness": "20", "other": ""}`,
		} {
			before := len(c.device.Writes())
			c.call("set_strength", args{"levels": levels, "primary_percent": "", "output": "", "reverse": "False"})
			c.call("set_strength", args{"levels": levels, "primary_percent": 0, "secondary_percent": 0, "reverse": ""})
			require.Equal(t, []string{"56000000330faa", "56000000330faa"}, c.device.WrittenHex()[before:])
		}
		for _, unset := range []any{"", "{}", "null", args{}, nil} {
			before := len(c.device.Writes())
			c.call("set_strength", args{"primary_percent": 100, "levels": unset})
			require.Equal(t, []string{"56000000ff0faa"}, c.device.WrittenHex()[before:])
		}
		for _, characteristics := range []string{`["2a37"]`, "2a37"} {
			body := c.call(
				"ble_observe",
				args{"device": deviceID, "characteristics": characteristics, "count": "3", "cursor": ""},
			)
			require.InDelta(t, 3, body["notification_count"], 0)
		}
		heard := c.call("ble_subscribe", args{"device": deviceID, "characteristic": "2a37", "count": "2"})
		require.InDelta(t, 2, heard["notification_count"], 0)
		for _, condition := range []args{{"above": "75", "below": "", "equals": ""}, {"equals": 80}, {"equals": "80"}} {
			condition["device"], condition["reading"] = deviceID, "heart_rate"
			require.Equal(t, "condition", c.call("watch_device", condition)["ended_by"])
		}
	})
}

func TestAStringThatMeansNothingIsRefusedAndChangesNothing(t *testing.T) {
	withLamp(t, func(t *testing.T, c *client) {
		for _, tc := range []struct {
			tool      string
			arguments args
			want      string
		}{
			{"set_strength", args{"primary_percent": ""}, "primary_percent is required"},
			{"set_strength", args{"primary_percent": "NaN"}, "must be a number"},
			{"set_strength", args{"primary_percent": "20%"}, "must be a number"},
			{"set_strength", args{"primary_percent": "true"}, "must be a number"},
			{"set_strength", args{"primary_percent": 5, "percent": ""}, `there is no parameter "percent"`},
			{"set_strength", args{"levels": "{}"}, "primary_percent is required"},
			{"set_strength", args{"levels": "brightness=20"}, "levels must be an object of numbers"},
			{"set_strength", args{"levels": []int{20, 10}}, "levels must be an object of numbers"},
			{"set_strength", args{"levels": args{"brightness": "20%"}}, "levels must be an object of numbers"},
			{"set_strength", args{"levels": args{"mode": true}}, "levels must be an object of numbers"},
			{"set_strength", args{"levels": args{"brightness": 20}, "primary_percent": 5}, "levels and primary_percent"},
			{"set_strength", args{"levels": args{"brightness": 20}, "secondary_percent": 5}, "levels and secondary_percent"},
			{"set_strength", args{"levels": args{"brightness": 20}, "output": "brightness"}, "levels and output"},
			{"set_strength", args{"primary_percent": 20, "reverse": "true"}, "brightness cannot be reversed"},
			{"play_strength_sequence", args{"primary_values_percent": "10,,20"}, "a list of numbers"},
			{"play_strength_sequence", args{"primary_values_percent": "[10", "repeat": true}, "a list of numbers"},
			{"play_strength_sequence", args{"primary_values_percent": "10", "repeat": "no"}, "true or false"},
			{"run_command", args{"command": ""}, "command is required"},
			{"run_command", args{"command": "colour", "arguments": "orange"}, "must be an object"},
			{"watch_device", args{"equals": []int{1}}, "equals must be a string"},
		} {
			tc.arguments["device"] = "lamp"
			body := c.call(tc.tool, tc.arguments)
			require.Equal(t, "config_error", body["reason"], tc.want)
			require.Contains(t, body["message"], tc.want)
		}
		require.Empty(t, c.device.Writes())
	})
}
