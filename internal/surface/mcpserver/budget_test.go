package mcpserver

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
)

// An agent pays for every byte. The figures that these tests log are those of docs/performance.md.

func TestTheListOfToolsIsWithinItsBudget(t *testing.T) {
	for _, tc := range []struct {
		toolsets        []string
		whole, forModel int
	}{
		{[]string{"diagnostics", "control"}, 90_000, 30_000},
		{[]string{"devices", "control"}, 90_000, 30_000},
		{[]string{"control"}, 90_000, 13_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := serveWith(t, access.Read, simulation, tc.toolsets...).connect()
			list, err := c.session.ListTools(t.Context(), nil)
			require.NoError(t, err)
			var forModel []args
			for _, tool := range list.Tools {
				forModel = append(
					forModel,
					args{"name": tool.Name, "description": tool.Description, "inputSchema": tool.InputSchema},
				)
			}
			whole, seen := len(cleanjson.Verbatim(list)), len(cleanjson.Verbatim(forModel))
			t.Logf("%v: %d tools, %d bytes, of which %d are for the model", tc.toolsets, len(list.Tools), whole, seen)
			require.True(t, c.server.Offers("watch_device"))
			require.LessOrEqual(t, len(list.Tools), 30)
			require.LessOrEqual(t, whole, tc.whole)
			require.LessOrEqual(t, seen, tc.forModel)
		})
	}
}

func TestTheInstructionsAreShorterThanClientsCutThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serveWith(
			t,
			access.Read,
			simulation,
			"diagnostics",
			"devices",
			"control",
			"analysis",
			"firmware",
		).connect()
		require.Less(t, len(c.session.InitializeResult().Instructions), 2000)
	})
}

// workout is a thermometer, and a band whose heart rate first passes 150 after ten minutes.
func workout() string {
	var beats []string
	for second := range 600 {
		beats = append(beats, fmt.Sprintf(`"16%02x5503"`, 90+second/10))
	}
	return `
devices:
  - {id: "C0:00:00:00:00:02", name: Living room, connectable: false, service_data: {fcd2: "40 015d 026608 03d412"}}
  - id: "C0:00:00:00:00:03"
    name: Heart rate strap
    latency: 100ms
    services:
      - uuid: 180d
        characteristics:
          - {uuid: 2a37, properties: [notify], notify: {every: 1s, hex: [` + strings.Join(beats, ",") + `, "16975503"]}}
`
}

func TestTheRoomsTemperatureTakesOneSmallCall(t *testing.T) {
	for _, reading := range []string{"temperature", ""} {
		synctest.Test(t, func(t *testing.T) {
			c := serveWith(t, access.Read, workout(), "control").connect()
			body := c.call("watch_device", args{"device": "Living room", "reading": reading})
			require.Contains(t, string(cleanjson.Verbatim(body["readings"])), `"unit":"°C","value":21.5`)
			t.Logf("reading %q: %d bytes", reading, c.textBytes)
			require.LessOrEqual(t, c.textBytes, 600)
		})
	}
}

func TestTenMinutesOfHeartRateTakeAFewSmallCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serveWith(t, access.Read, workout(), "devices").connect()
		request := args{"device": "Heart rate strap", "reading": "heart_rate", "above": 150}
		var calls, values float64
		var reading any
		for ending := any("duration"); ending != "condition"; calls++ {
			require.Equal(t, "duration", ending)
			require.Less(t, calls, 13.0)
			body := c.call("watch_device", request)
			require.LessOrEqual(t, body["duration_ms"], 50_000.0)
			ending, request["cursor"], reading = body["ended_by"], body["cursor"], body["readings"].([]any)[0]
			values += at(reading, "count").(float64)
		}
		require.Equal(t, []any{601.0, 151.0}, []any{values, at(reading, "value")})
		t.Logf("%v calls, %d bytes", calls, c.textBytes)
		require.LessOrEqual(t, c.textBytes, 8000)
	})
}
