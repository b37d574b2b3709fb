package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	bletest.Run(
		t,
		func(_ *testing.T, p *bletest.Peripheral) (ble.Radio, string) { return p.Radio, bletest.ReferenceID },
	)
}

const tag = `log: writes.jsonl
devices:
  - id: "C0:00:00:00:00:01"
    name: Tag
    rssi: -60
    service_uuids: ["180f"]
    manufacturer_data: {"0x0499": "0512fc"}
    service_data: {"fcd2": "400164"}
    services:
      - uuid: "180f"
        characteristics:
          - uuid: "2a19"
            properties: [read, write-without-response, notify]
            hex: "0100"
            notify: {every: 100ms, hex: ["63", "62"]}
`

var battery = ble.ShortUUID(0x2a19)

func decode(text string) (sim.Spec, error) {
	var spec sim.Spec
	err := yamlfile.Decode("sim.yaml", []byte(text), &spec)
	return spec, err
}

func connect(t *testing.T, text string) *bletest.Central {
	c := &bletest.Central{T: t, Radio: bletest.NewPeripheral(t, text), ID: bletest.ReferenceID}
	c.Connect()
	return c
}

func TestAFileAsPeopleSaveItMeansTheSame(t *testing.T) {
	want, err := decode(tag)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(tag, "\n", "\r\n"),
		"unquoted":        strings.ReplaceAll(tag, `"`, ""),
		"document ending": tag + "\n\n---\n",
		"letter case": strings.NewReplacer(
			"name:", "Name:", "read,", "Read,", "write-without-", "WRITE_WITHOUT_", "100ms", "100 MS",
		).Replace(tag),
		"spellings": strings.NewReplacer(
			`"180f"`, "0x180F", `"2a19"`, "00002A19-0000-1000-8000-00805F9B34FB",
			`"0512fc"`, "05 12 FC", `"0x0499"`, "1177",
		).Replace(tag),
	} {
		got, err := decode(text)
		require.NoError(t, err, name)
		require.Equal(t, want, got, name)
	}
}

func TestABadFileNamesTheLineAndTheCause(t *testing.T) {
	for _, tc := range []struct{ from, to, want string }{
		{"properties:", "propertys:", `line 13: unknown key "propertys" Did you mean "properties"?`},
		{"[read,", "[reed,", `line 13: unknown property "reed" Did you mean "read"?`},
		{`"0100"`, `"010"`, `line 14: hex "010" has an odd number of digits`},
		{`"0100"`, strings.Repeat("00", 513), "line 12: the value has 513 bytes"},
		{`"2a19"`, `"2a1"`, `line 12: "2a1" is not a UUID`},
		{"100ms", "100", `line 15: "100" is not a length of time`},
		{"every: 100ms", "repeat: true", "line 15: this many notifications need a pause"},
		{", notify]", "]", "line 12: the characteristic has `notify:` but cannot notify"},
		{`"0x0499"`, "0499", `line 7: the company id "0499" could be hex or decimal`},
		{"rssi: -60", "rssi: strong", `line 5: "strong" is not a whole number`},
		{"rssi: -60", "name: Other", `line 5: "name" is given twice`},
		{"rssi: -60", "mtu: 5", `line 5: "5" is not an MTU`},
		{"rssi: -60", "pairing: {method: passkey}", "line 5: this pairing method needs a passkey"},
		{"    rssi", "\trssi", "not valid YAML"},
		{`id: "C0:00:00:00:00:01"`, "tx_power: 0", `line 3: "id" is missing`},
		{"writes.jsonl", "../.profile", "line 1: log must be a file beside"},
		{`hex: "0100"`, "replies: [{characteristic: 2a20}]", "line 14: the reply goes to 2a20, and the device has 0"},
		{"devices:\n", "devices:\n  - id: c0-00-00-00-00-01\n", "line 4: the id \"C0:00:00:00:00:01\" is used twice"},
		{tag, "", `line 1: "devices" is missing`},
	} {
		_, err := decode(strings.Replace(tag, tc.from, tc.to, 1))
		failure := bletest.RequireReason(t, err, ble.ConfigError)
		require.Contains(t, failure.Message+" "+failure.Hint, tc.want)
	}
}

func TestTheLogHoldsWhatTheDeviceReceived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "tag.yaml"), []byte(tag), 0o600))
		radio, err := sim.Open(filepath.Join(dir, "tag.yaml"))
		require.NoError(t, err)
		c := &bletest.Central{T: t, Radio: radio, ID: bletest.ReferenceID}
		c.Connect()
		require.NoError(t, c.Conn.Write(t.Context(), c.One(battery), []byte{0xab}, ble.WithoutResponse))
		require.NoError(t, radio.Close())

		line, err := os.ReadFile(filepath.Join(dir, "writes.jsonl"))
		require.NoError(t, err)
		require.JSONEq(t, `{"time":"2000-01-01T00:00:00.000Z","device":"C0:00:00:00:00:01",
			"characteristic":"00002a19-0000-1000-8000-00805f9b34fb","hex":"ab","response":false}`, string(line))
	})
}

func TestNotifyPlaysOnceFromEachSubscriptionOrRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t, tag)
		for range 2 {
			values := c.Subscribe(battery)
			time.Sleep(150 * time.Millisecond)
			require.Equal(t, []string{"\x63"}, values.Values())
			time.Sleep(time.Second)
			require.Equal(t, []string{"\x63", "\x62"}, values.Values())
			require.NoError(t, c.Conn.Unsubscribe(t.Context(), c.One(battery)))
		}

		values := connect(t, strings.Replace(tag, "100ms,", "100ms, repeat: true,", 1)).Subscribe(battery)
		time.Sleep(350 * time.Millisecond)
		require.Equal(t, []string{"\x63", "\x62", "\x63"}, values.Values())
	})
}

func TestLatencyOverlapAndLinkLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := connect(t, strings.Replace(tag, "rssi: -60", "latency: 2s\n    disconnect_after: 3s", 1))
		start := time.Now()
		go func() {
			time.Sleep(time.Second)
			if _, err := c.Conn.Read(t.Context(), c.One(battery)); err == nil {
				t.Error("an overlapping read was taken")
			}
		}()
		require.Equal(t, "\x01\x00", c.Read(c.One(battery)))
		require.Equal(t, 2*time.Second, time.Since(start))

		_, err := c.Conn.Read(t.Context(), c.One(battery))
		require.ErrorIs(t, err, ble.ErrLinkEnded)
		require.Equal(t, 3*time.Second, time.Since(start))
	})
}

func FuzzSimulationFile(f *testing.F) {
	f.Add(tag)
	f.Add(bletest.Reference)
	f.Add("devices: [&a {id: x, <<: *a}]")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := decode(text)
		if err != nil {
			bletest.RequireReason(t, err, ble.ConfigError)
			return
		}
		require.NoError(t, sim.New(spec, nil).Close())
	})
}
