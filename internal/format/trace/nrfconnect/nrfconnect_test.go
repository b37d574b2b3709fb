package nrfconnect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logfile"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/nrfconnect"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/packet"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// full writes out each UUID that a test gives as <fff1>.
func full(text string) string {
	return regexp.MustCompile(`<(\w{4})>`).ReplaceAllString(text, "0000${1}-0000-1000-8000-00805f9b34fb")
}

var (
	opening = full(`nRF Connect, 2026-03-31
Lamp (2) (C0:00:00:00:00:01)
V	23:59:58.000	Connecting to C0:00:00:00:00:01...
I	23:59:58.100	Connected to C0:00:00:00:00:01
I	23:59:58.200	Services discovered
V	23:59:58.210	Generic Attribute (0x1801)
- Service Changed [I] (0x2A05)
   Client Characteristic Configuration (0x2902)
Unknown Service (<fff0>)
- Unknown Characteristic [N R] (<fff1>)
   Client Characteristic Configuration (0x2902)
   Characteristic User Description (0x2901)
- Unknown Characteristic [W WNR] (<fff2>)
D	23:59:58.220	gatt.setCharacteristicNotification(<fff1>, true)
`)
	android = opening + full(`I	23:59:58.300	MTU changed to: 185
V	23:59:59.000	Enabling notifications for <fff1>
D	23:59:59.001	gatt.writeDescriptor(<2902>, value=0x0100)
I	23:59:59.100	Data written to descr. <2902>, value: (0x) 01-00
A	23:59:59.100	"Notifications enabled" sent
V	23:59:59.900	Writing request to characteristic <fff2>
D	23:59:59.901	gatt.writeCharacteristic(<fff2>, value=0xA501)
I	23:59:59.950	Notification received from <fff1>, value: (0x) 4F-4B-0A, "OK
"
A	23:59:59.950	"OK
" received
I	00:00:00.010	Data written to <fff2>, value: (0x) A5-01
A	00:00:00.010	"(0x) A5-01" sent
V	00:00:01.000	Writing command to characteristic <fff2>
D	00:00:01.001	gatt.writeCharacteristic(<fff2>, value=0xA502)
I	00:00:01.002	Data written to <fff2>, value: (0x) A5-02
V	00:00:02.000	Reading characteristic <fff1>
I	00:00:02.100	Read Response received from <fff1>, value: 0 bytes
V	00:00:03.000	Reading descriptor <2901>
I	00:00:03.100	Read Response received from descr. <2901>, value: (0x) 68-69, "hi"
V	00:00:04.000	Writing request to characteristic <fff2>
D	00:00:04.001	gatt.writeCharacteristic(<fff2>, value=0xFF)
E	00:00:04.100	Error 13 (0xd): GATT INVALID ATTR LEN
I	00:00:05.000	Indication received from <2a05>, value: (0x) 01-00-FF-FF
V	00:00:06.000	Reading characteristic <fff1>
E	00:00:09.000	Error 8 (0x8): GATT CONN TIMEOUT
I	00:00:09.001	Disconnected
`)
)

func open(t *testing.T, text string) *trace.Log {
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	log, err := logfile.Open(t.Context(), files.Anywhere(), path, logfile.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { log.Close() })
	return log
}

// describe lists a log's events. A characteristic that is not one of its device's table has a question mark.
func describe(t *testing.T, log *trace.Log) (lines []string) {
	require.NoError(t, log.Events(t.Context(), nil, func(e *trace.Event) error {
		words := []string{e.Time.Format("01-02 15:04:05.000"), string(e.Kind)}
		add := func(applies bool, format string, args ...any) {
			if applies {
				words = append(words, fmt.Sprintf(format, args...))
			}
		}
		if c := e.Characteristic; c != nil {
			add(true, "%s", c.UUID.Compact())
			add(e.Device.Table == nil || !slices.Contains(slices.Collect(e.Device.Table.Characteristics()), c), "?")
		}
		if e.Descriptor != nil {
			add(true, "/%s", e.Descriptor.UUID.Compact())
		}
		add(e.HasValue(), "=%x", e.Value)
		add(e.Truncated, "truncated")
		add(e.Response, "request")
		add(e.Kind == trace.MTU, "%d", e.MTU)
		add(e.Code != 0, "%s#%d", e.Refused, e.Code)
		lines = append(lines, strings.Join(words, " "))
		return nil
	}))
	return lines
}

func withoutTimes(lines []string) []string {
	return lists.Map(lines, func(line string) string { return line[len("01-02 15:04:05.000 "):] })
}

func tableOf(d *trace.Device) (text string) {
	for _, s := range d.Table.Services {
		text += s.UUID.Compact() + ":"
		for _, c := range s.Characteristics {
			text += fmt.Sprint(" ", c.UUID.Compact(), c.Properties)
			for _, descriptor := range c.Descriptors {
				text += "/" + descriptor.UUID.Compact()
			}
		}
		text += "; "
	}
	return text
}

func problems(log *trace.Log) []string {
	return lists.Map(slices.Concat(log.Notes, log.Devices[0].Notes), func(n trace.Note) string { return n.Problem })
}

func TestAndroidGivesEachValueOnceAndInOrder(t *testing.T) {
	log := open(t, android)
	require.Equal(t, []string{
		"03-31 23:59:58.100 connect",
		"03-31 23:59:58.300 mtu 185",
		"03-31 23:59:59.000 write fff1 /2902 =0100 request",
		"03-31 23:59:59.900 write fff2 =a501 request",
		"03-31 23:59:59.950 notification fff1 =4f4b0a",
		"04-01 00:00:01.000 write fff2 =a502",
		"04-01 00:00:02.100 read fff1 =",
		"04-01 00:00:03.100 read fff1 /2901 =6869",
		"04-01 00:00:04.000 write fff2 =ff request",
		"04-01 00:00:04.100 error fff2 write#13",
		"04-01 00:00:05.000 indication 2a05 =0100ffff",
		"04-01 00:00:09.001 disconnect #8",
	}, describe(t, log))
	d := log.Devices[0]
	require.Equal(t, []any{"nrf-connect", "C0:00:00:00:00:01", "Lamp (2)", 185}, []any{log.Format, d.ID, d.Name, d.MTU})
	require.Equal(t,
		"1801: 2a05[indicate]/2902; fff0: fff1[notify read]/2902/2901 fff2[write write-without-response]; ", tableOf(d))
	require.Equal(t, []string{"local_time"}, problems(log))
}

func TestALogAsPeopleSaveItMeansTheSame(t *testing.T) {
	clean := open(t, android)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(android)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF and BOM":        "\ufeff" + strings.ReplaceAll(android, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(android, "\n", "\r"),
		"UTF-16":              utf16,
		"spaces":              strings.ReplaceAll(android, "\t", " "),
		"from a web page":     strings.NewReplacer("\t", "\u00a0 ", "\n   ", "\n", "\n- ", "\n  • ").Replace(android),
		"indented":            "    " + strings.ReplaceAll(android, "\n", "\n    "),
		"blank lines":         "Here is my log:\n\n" + strings.ReplaceAll(android, "\n", "\n\n"),
		"upper case":          strings.ToUpper(android),
		"no last line break":  strings.TrimSpace(android),
		"address left in one": strings.NewReplacer(" (C0:00:00:00:00:01)", "", "Connected to C0:00:00:00:00:01", "Connected to").Replace(android),
	} {
		log := open(t, text)
		require.Equal(t, describe(t, clean), describe(t, log), name)
		require.Equal(t, tableOf(clean.Devices[0]), tableOf(log.Devices[0]), name)
		require.Equal(t, clean.Devices[0].ID, log.Devices[0].ID, name)
	}
}

func TestALogOfAHigherLevelGivesWhatItHas(t *testing.T) {
	verbose := regexp.MustCompile(`(?m)^D\t.*\n`).ReplaceAllString(android, "")
	require.Subset(t, withoutTimes(describe(t, open(t, verbose))),
		[]string{"write fff2 =a501 request", "write fff2 = truncated request", "error fff2 write#13"})

	log := open(t, regexp.MustCompile(`(?m)^([DV]\t|-| |Unknown).*\n`).ReplaceAllString(android, ""))
	require.Equal(t, []string{
		"connect",
		"mtu 185",
		"write /2902 =0100 request",
		"notification fff1 ? =4f4b0a",
		"write fff2 ? =a501 request",
		"write fff2 ? =a502 request",
		"read fff1 ? =",
		"read /2901 =6869",
		"indication 2a05 ? =0100ffff",
		"disconnect #8",
	}, withoutTimes(describe(t, log)))
	require.Contains(t, problems(log), "no_table")
}

func TestAMaskedAddressIsNotAnAddress(t *testing.T) {
	log := open(t, strings.ReplaceAll(android, "C0:00:00", "C0:XX:XX"))
	require.Len(t, log.Devices, 1)
	require.Equal(t, []string{"no-address", "Lamp (2)"}, []string{log.Devices[0].ID, log.Devices[0].Name})
	require.Contains(t, problems(log), "no_address")
}

func TestOddRequestsAndValues(t *testing.T) {
	const notified = "I\t23:59:59.000\tNotification received from <fff1>, value: "
	const writing = "D\t23:59:59.000\tgatt.writeCharacteristic(<fff2>, value=0x0102)\n"
	for _, tc := range []struct {
		name, lines, problem string
		want                 []string
	}{
		{"the same value twice", notified + "(0x) 01\n" + notified + "(0x) 01\n", "",
			[]string{"notification fff1 =01", "notification fff1 =01"}},
		{"wrapped", notified + "(0x) 01-02-\n03\n", "damaged_value", []string{"notification fff1 =0102 truncated"}},
		{"masked", notified + "(0x) 01-XX-03\n", "damaged_value", []string{"notification fff1 =01 truncated"}},
		{"cut in a byte", notified + "(0x) 01-0", "cut_short", []string{"notification fff1 =01 truncated"}},
		{"cut between bytes", "A\t23:59:59.000\t\"1\" sent\n" + notified + "(0x) 01-02", "cut_short",
			[]string{"notification fff1 =0102 truncated"}},
		{"never sent", writing + "E\t23:59:59.001\tException occurred (Writing failed)\n", "", nil},
		{"no outcome", writing, "", []string{"write fff2 =0102"}},
		{"Android's own failure", writing + "E\t23:59:59.100\tError 133 (0x85): GATT ERROR\n", "",
			[]string{"write fff2 =0102"}},
		{"overwritten", writing + "I\t23:59:59.100\tData written to <fff2>, value: (0x) 09\n", "",
			[]string{"write fff2 =0102"}},
	} {
		log := open(t, opening+full(tc.lines))
		require.Equal(t, append([]string{"connect"}, tc.want...), withoutTimes(describe(t, log)), tc.name)
		require.Equal(t, strings.TrimSpace("local_time "+tc.problem), strings.Join(problems(log), " "), tc.name)
	}
}

func TestARepeatedUUIDIsResolvedOnlyByWhatItCanDo(t *testing.T) {
	log := open(t, full(`I 10:00:00.000 Services discovered
V 10:00:00.001 Human Interface Device (0x1812)
- Report [N R] (0x2A4D)
- Report [R W] (0x2A4D)
I 10:00:01.000 Notification received from <2a4d>, value: (0x) 01
I 10:00:02.000 Read Response received from <2a4d>, value: (0x) 02
`))
	require.Equal(t, []string{"01-01 10:00:01.000 notification 2a4d =01", "01-01 10:00:02.000 read 2a4d ? =02"},
		describe(t, log))
	require.Contains(t, problems(log), "repeated_uuid")
}

func TestTwoLogsInOneFileAreTwoDevices(t *testing.T) {
	log := open(t, android+strings.NewReplacer(":01", ":02", "03-31", "05-06").Replace(opening))
	require.Equal(t, []string{"C0:00:00:00:00:01", "C0:00:00:00:00:02"},
		lists.Map(log.Devices, func(d *trace.Device) string { return d.ID }))
	require.Equal(t, "2026-05-06T23:59:58.100Z", ble.Timestamp(log.Devices[1].First))
}

const iOS = `[07:01:05.2940] Normal: Connected.
[07:01:05.6490] Normal: Discovered Device Information and FFE0 Services.
[07:01:05.8320] Normal: Discovered System ID, Model Number String, and PnP ID Characteristics for Service Device Information.
[07:01:05.9480] Normal: Discovered FFF5 and FFF3 Characteristics for Service FFE0.
[07:01:06.0070] Normal: FFF5 has no Descriptors.
[07:01:06.1290] Normal: Discovered Client Characteristic Configuration Descriptors for Characteristic FFF3
[07:02:17.2120] Normal: Updated Value of Characteristic 2A24 to 4C61 6D70 31.
[07:02:17.2120] Application: "Lamp1" value received.
[07:02:20.0000] Application: Setting Boolean true for Notifying Characteristic FFF3
[07:02:21.0000] Normal: Wrote a501 to FFF5 Characteristic
[07:02:21.0500] Normal: Updated Value of Characteristic FFF3 to 5A01.
[07:02:30.0000] Normal: Disconnected.
`

func TestIOSAsTextAndAsCSV(t *testing.T) {
	csv := "Timestamp,Source,Level,Line\n" + regexp.MustCompile(`(?m)^\[(.*?)0\] (\w+): (.*)$`).
		ReplaceAllString(iOS, `"$1","Connected Device","$2","$3"`)
	fromSpreadsheet := strings.NewReplacer(`","`, ";", "\"\n", ";\n", `"`, "").Replace(csv)
	for _, text := range []string{iOS, csv, fromSpreadsheet, strings.ReplaceAll(fromSpreadsheet, ";", "\t")} {
		log := open(t, text)
		require.Equal(t, []string{
			"01-01 07:01:05.294 connect",
			"01-01 07:02:17.212 read 2a24 =4c616d7031",
			"01-01 07:02:21.000 write fff5 =a501 request",
			"01-01 07:02:21.050 notification fff3 =5a01",
			"01-01 07:02:30.000 disconnect",
		}, describe(t, log))
		require.Equal(t, "180a: 2a23[] 2a24[] 2a50[]; ffe0: fff5[] fff3[]/2902; ", tableOf(log.Devices[0]))
		require.Equal(t, []string{"local_time", "no_address", "ios_log"}, problems(log))
	}
}

func TestAnotherProgramsLogIsNotTakenForOne(t *testing.T) {
	require.False(t, nrfconnect.Matches([]byte("I 10:00:00.000 Connected to db\n[10:00:01] INFO: Disconnected.\n")))
}

func FuzzRead(f *testing.F) {
	f.Add(android)
	f.Add(iOS)
	f.Fuzz(func(t *testing.T, text string) {
		read := func(pass *ledger.Pass) error { return nrfconnect.Read(packet.NewInput(strings.NewReader(text)), pass) }
		books, first := ledger.New()
		if read(first) != nil {
			return
		}
		log, err := books.Finish(nil)
		require.NoError(t, err)
		counts := map[*trace.Device]map[trace.Kind]int{}
		for _, d := range log.Devices {
			require.NoError(t, ble.CheckID(d.ID))
			counts[d] = map[trace.Kind]int{}
		}
		require.NoError(t, read(books.Replay(nil, func(e *trace.Event) error {
			counts[e.Device][e.Kind]++
			return nil
		})))
		for d, replayed := range counts {
			require.Equal(t, d.Counts, replayed)
		}
	})
}

func TestALinkIsLostUnlessThePhoneEndedIt(t *testing.T) {
	for status, want := range map[string]bool{"0": false, "22": false, "8": true, "19": true, "133": true} {
		log := open(t, strings.Replace(android, "Error 8 (0x8): GATT CONN TIMEOUT",
			"[Callback] Connection state changed with status: "+status+" and new state: DISCONNECTED (0)", 1))
		var last trace.Event
		require.NoError(t, log.Events(t.Context(), log.Devices[0], func(e *trace.Event) error {
			last = *e
			return nil
		}))
		require.Equal(t, []any{trace.Disconnect, want}, []any{last.Kind, last.Lost}, status)
	}
}
