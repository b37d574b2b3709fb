package logfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/hci"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
)

// valuesOf returns the lines of a log that has one device, after its connect, and the problems of that device besides
// its lack of discovery.
func valuesOf(t *testing.T, l *hciLog) (lines, notes []string) {
	log := open(t, l.btsnoop())
	require.Len(t, log.Devices, 1)
	for _, problem := range problems(log.Devices[0].Notes) {
		if problem != "no_discovery" {
			notes = append(notes, problem)
		}
	}
	return linesOf(t, log, nil)[1:], notes
}

func TestATT(t *testing.T) {
	// Packets are split at commas, and events at semicolons.
	for _, c := range []struct{ name, packets, want, note string }{
		{"an indication", "<1d 0300 01,>1e", "indication 3 01", ""},
		{"an empty value", ">52 0300", "write 3", ""},
		{"a signed write", ">d2 0300 0102 aaaaaaaabbbbbbbbbbbbbbbb", "write 3 0102", ""},
		{"several notifications", "<23 0300 0100 aa 0500 0000 0700 0200 bbcc",
			"notification 3 aa;notification 5;notification 7 bbcc", ""},
		{"the device asks for the MTU", "<02 1000,>03 0002", "mtu 23", ""},
		{"a refused write", ">12 0300 01,<01 12 0300 03", "write 3 01 request;error write 3 0x03", ""},
		{"a refused read", ">0a 0300,<01 0a 0300 05", "error read 3 0x05", ""},
		{"both roles at once", ">0a 0300,<0a 0900,>0b 09,<0b 03,<52 0900 01,>1b 0900 02",
			"read host 9 09;read 3 03;write host 9 01;notification host 9 02", ""},
		{"a command between a read and its answer", ">0a 0300,>52 0500 01,>1e,<0b 03", "write 5 01;read 3 03", ""},

		{"a long read", ">0a 0300,<0b 0102,<1b 0500 ff,>0c 0300 0200,<0d 0304,>0c 0300 0400,<0d,<1b 0500 fe",
			"notification 5 ff;read 3 01020304;notification 5 fe", ""},
		{"a read keeps its place", ">0a 0300,<0b 0102,<1b 0500 ff", "read 3 0102;notification 5 ff", ""},
		{"a read that is not long after all", ">0a 0300,<0b 0102,>0c 0300 0200,<01 0c 0300 0b", "read 3 0102", ""},
		{"a long read from offset 0", ">0c 0300 0000,<0d 01,>0c 0300 0100,<0d 02", "read 3 0102", ""},
		{"a long read that fails", ">0a 0300,<0b 01,>0c 0300 0100,<01 0c 0300 0e", "read 3 01 +0;error read 3 0x0e", ""},
		{"a long read with a gap", ">0a 0300,<0b 01,>0c 0300 0200,<0d 03", "read 3 01 +0", "part_of_value"},
		{"a long read with no last answer", ">0a 0300,<0b 01,>0c 0300 0100", "read 3 01 +0", ""},
		{"the middle of a long read", ">0c 0300 1600,<0d 01", "", "part_of_value"},
		{"an answer with no request", "<0b 01", "", "lost_packets"},
		{"a read by UUID", ">08 0100 ffff 192a,<09 03 0300 64 0900 32", "read 3 2a19 64;read 9 2a19 32", ""},
		{"a long read by UUID", ">08 0100 ffff 002a,<09 03 0300 41,>0c 0300 0100,<0d 42", "read 3 2a00 4142", ""},
		{"a read by UUID finds nothing", ">08 0100 ffff 192a,<01 08 0100 0a", "", ""},
		{"several reads with lengths", ">20 0300 0500,<21 0100 aa 0300 bbcc", "read 3 aa;read 5 bbcc +1", ""},
		{"several reads without lengths", ">0e 0300 0500,<0f aabbcc", "", "part_of_value"},

		{"a long write", ">16 0300 0000 0102,<17 0300 0000 0102,>16 0300 0200 03,<17 0300 0200 03,>18 01,<19",
			"write 3 010203 request", ""},
		{"a cancelled write", ">16 0300 0000 01,>18 00,>16 0300 0000 02,>18 01", "write 3 02 request", ""},
		{"a write that is never executed", ">16 0300 0000 01", "", ""},
		{"a reliable write", ">16 0300 0000 01,>16 0500 0000 aa,>16 0300 0100 02,>18 01",
			"write 3 0102 request;write 5 aa request", ""},
		{"a long write with a gap", ">16 0300 0000 01,>16 0300 0200 03,>18 01", "write 3 01 +2 request", "lost_packets"},
		{"a long write with no start", ">16 0300 1200 01,>18 01", "", "part_of_value"},
		{"a refused part", ">16 0300 0000 01,<01 16 0300 09,>18 00", "write 3 01 +0 request;error write 3 0x09", ""},
		{"a refused execution", ">16 0300 0000 01,>18 01,<01 18 0300 0d", "write 3 01 request;error write 3 0x0d", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := &hciLog{}
			l.connect(0x40, lamp).att(strings.Split(c.packets, ",")...)
			lines, notes := valuesOf(t, l)
			require.Equal(t, c.want, strings.Join(lines, ";"))
			require.Equal(t, c.note, strings.Join(notes, ";"))
		})
	}
}

func TestEnhancedATT(t *testing.T) {
	l := &hciLog{}
	k := l.connect(0x40, lamp)
	// The host receives on 0x40 and 0x41, and the device on 0x50 and 0x51. Its third channel is refused.
	k.on(5, ">17 01 0e00 2700 4000 4000 0100 4000 4100 4200", "<18 01 0e00 4000 4000 0100 0400 5000 5100 0000")
	k.on(0x50, ">0300 0a 0300").on(0x51, ">0300 0a 0500")
	k.on(0x41, "<0200 0b 55").on(0x40, "<0400 0b 31", "<3233")
	k.on(0x50, ">0600 16 0300 0000 01").on(0x51, ">0600 16 0300 0100 02").att(">18 01")
	k.on(5, ">06 02 0400 5000 4000", "<07 02 0400 5000 4000")
	// The same numbers now belong to a channel of another protocol.
	k.on(5, ">17 03 0a00 8000 4000 4000 0100 4000", "<18 03 0a00 4000 4000 0100 0000 5000")
	k.on(0x50, ">0400 52 0300 ee")

	lines, notes := valuesOf(t, l)
	require.Equal(t, []string{"read 5 55", "read 3 313233", "write 3 0102 request"}, lines)
	require.Equal(t, []string{"other_channels"}, notes)
}

func TestAPacketWithLostFragmentsKeepsOnlyItsStart(t *testing.T) {
	packet := l2cap(4, unhex("52 0300 01 02 03"))
	first, second, third := packet[:8], packet[8:9], packet[9:]
	for name, c := range map[string]struct {
		rest    [][]byte
		dropped uint32
	}{
		"the end":                      {[][]byte{second}, 0},
		"the middle":                   {[][]byte{third}, 0},
		"another packet's end follows": {[][]byte{unhex("eeeeee")}, 0},
		"the log admits a loss":        {[][]byte{unhex("eeee")}, 1},
	} {
		l := &hciLog{}
		k := l.connect(0x40, lamp)
		k.fragment(sent, true, first)
		for _, fragment := range c.rest {
			k.fragment(sent, false, fragment)
			l.packets[len(l.packets)-1].dropped = c.dropped
		}
		k.att(">52 0300 04")
		lines, notes := valuesOf(t, l)
		require.Equal(t, []string{"write 3 01 +2", "write 3 04"}, lines, name)
		require.Equal(t, []string{"lost_packets"}, notes, name)
	}
}

func TestTruncatedValuesAreMarkedAndNeverUsedForDiscovery(t *testing.T) {
	l := &hciLog{}
	k := l.connect(0x40, lamp).discover(0xffe1)
	k.att(">52 0300 0102030405", ">52 0300 010203", ">d2 0300 01 aaaaaaaabbbbbbbbbbbbbbbb")
	k.att(">16 0300 0000 0102", ">16 0300 0200 0304", ">18 01")
	packet := l2cap(4, unhex("1b 0300 01020304 0506"))
	k.fragment(received, true, packet[:11])
	k.fragment(received, false, packet[11:])
	l.cut(14)

	for _, s := range samplesOf(l) {
		log := open(t, s.content)
		require.Equal(t, []string{
			"connect", "write 3 010203 +2", "write 3 010203", "write 3 01", "write 3 01 +3 request",
			"notification 3 010203 +3",
		}, linesOf(t, log, nil), s.name)
		d := log.Devices[0]
		require.Equal(t, 3, d.Truncated)
		require.Nil(t, d.Table)
		require.Equal(t, []string{"truncated", "no_discovery"}, problems(d.Notes))
		require.Contains(t, d.Notes[0].Hint, "Enable Bluetooth HCI snoop log")
	}
}

func linesByID(t *testing.T, log *trace.Log) map[string][]string {
	all := map[string][]string{}
	for _, d := range log.Devices {
		all[d.ID] = linesOf(t, log, d)
	}
	return all
}

func TestAHandleBelongsToOneDeviceAtATime(t *testing.T) {
	l := &hciLog{}
	k := &testLink{l, 0x40}
	k.att(">52 0300 01").disconnect()
	k.att(">52 0300 02").disconnect()
	l.connect(0x40, lamp).att(">0a 0300", ">16 0300 0000 ee")
	k.fragment(sent, true, l2cap(4, unhex("52 0300 0304"))[:8])
	k.disconnect()
	l.event(0x3e, unhex("0a 00 4000 00 01 %x %x", address(scale), make([]byte, 19)))
	k.fragment(sent, false, unhex("04"))
	k.att("<0b ee", ">18 01", ">52 0300 05")
	l.add(h4Command, sent, unhex("030c 00"))                                  // a reset
	l.event(0x3e, unhex("01 3e 4000 00 01 %x 00000000000000", address(lamp))) // a connection that failed
	l.event(0x3e, unhex("29 00 4000 00 01 %x %x", address(lamp), make([]byte, 22)))
	k.att(">52 0300 06")

	log := open(t, l.btsnoop())
	require.Equal(t, map[string][]string{
		"link-0x0040":   {"write 3 01", "disconnect 0x13"},
		"link-0x0040-2": {"write 3 02", "disconnect 0x13"},
		lamp:            {"connect", "write 3 03 +1", "disconnect 0x13", "connect", "write 3 06"},
		scale:           {"connect", "write 3 05", "disconnect"},
	}, linesByID(t, log))
	require.Equal(t, lamp, log.Devices[0].ID, "the busiest is first")
	require.Equal(t, 2, eventsOf(t, log, log.Devices[0])[4].Link)
}

func TestALogWithNoLESaysSo(t *testing.T) {
	l := &hciLog{}
	require.Equal(t, []string{"no_devices"}, problems(open(t, l.btsnoop()).Notes))

	l.event(0x03, unhex("00 0b00 %x 01 00", address(scale)))
	(&testLink{l, 0x0b}).on(1, ">02 01 0400 0300 4000").on(0x40, ">52 0300 01")
	log := open(t, l.btsnoop())
	require.Equal(t, []string{"classic_only"}, problems(log.Notes))
	require.Empty(t, log.Devices)

	l.connect(0x40, lamp)
	require.Empty(t, open(t, l.btsnoop()).Notes)
}

func TestKeysNeverLeaveTheReader(t *testing.T) {
	const key = "5ec2e75ec2e75ec2e75ec2e75ec2e75e"
	l := &hciLog{}
	k := l.connect(0x40, lamp).discover(0xffe1)
	k.on(6, ">06"+key, "<08"+key, "<0a"+key, ">1b 0300"+key)
	l.add(h4Command, sent, unhex("1920 1c 4000 %x %s", make([]byte, 10), key))   // LE Enable Encryption
	l.add(h4Command, sent, unhex("2720 27 00 %x %s%s", address(lamp), key, key)) // LE Add Device To Resolving List
	l.event(0x18, unhex("%x %s 04", address(lamp), key))                         // Link Key Notification
	k.att(">d2 0300 01" + key[:24])
	// A write is unfinished when a key comes in fragments.
	k.fragment(sent, true, l2cap(4, unhex("52 0300 02%x", make([]byte, 16)))[:8])
	k.fragment(sent, true, l2cap(6, unhex("06%s", key))[:5])
	k.fragment(sent, false, unhex(key))
	k.on(0x40, "<1300 1b 0300"+key)

	for _, s := range samplesOf(l) {
		log := open(t, s.content)
		require.Equal(t, []string{"connect", "write 3 ffe1 01", "write 3 ffe1 02 +16"}, linesOf(t, log, nil), s.name)
		d := log.Devices[0]
		everything, err := json.Marshal([]any{log.Notes, d.Notes, d.Advertisement, d.Table.Services})
		require.NoError(t, err)
		require.NotContains(t, strings.ToLower(string(everything)), key[:6])
	}
}

func TestAdvertisements(t *testing.T) {
	l := &hciLog{}
	extended := func(id string, kind, set int, data string) {
		l.event(0x3e, unhex("0d 01 %x 01 %x 01 00 %02x 04 b0 0000 00 000000000000 %02x %s",
			u16(kind), address(id), set, len(unhex("%s", data)), data))
	}
	const moreToCome, truncated = 0x20, 0x40
	l.advertise(lamp, 0, "02 01 06 03 03 e0ff 05 ff 3412 0102")
	l.advertise(lamp, 4, "05 09 4c616d70 04 16 0f18 64")
	l.advertise(lamp, 0, "03 08 4c61 05 ff 3412 0304")
	extended(scale, moreToCome, 1, "06 09 5363")
	extended(scale, 0, 2, "02 0a f8")
	extended(scale, 0, 1, "616c65")
	extended(scale, truncated, 1, "09 ff 3412 01")
	l.event(0x3e, unhex("02 02 00 01 %x 00 7f 00 01 %x 02 0100 7f", address(lamp), address(lamp)))

	log := open(t, l.btsnoop())
	require.Equal(t, ble.Advertisement{
		ID:           lamp,
		Name:         "Lamp",
		RSSI:         new(-60),
		ServiceUUIDs: []ble.UUID{ble.ShortUUID(0xffe0)},
		ManufacturerData: map[uint16][]byte{
			0x1234: {3, 4},
		},
		ServiceData: map[ble.UUID][]byte{ble.ShortUUID(0x180f): {100}},
	}, log.Devices[0].Advertisement)
	events := eventsOf(t, log, log.Devices[0])
	require.Len(t, events, 5)
	require.Equal(t, map[uint16][]byte{0x1234: {1, 2}}, events[0].Advertised.ManufacturerData)

	require.Equal(
		t,
		ble.Advertisement{ID: scale, Name: "Scale", RSSI: new(-80), TxPower: new(4)},
		log.Devices[1].Advertisement,
	)
	require.Equal(t, []string{"advertisement 020af8", "advertisement 06095363616c65", "advertisement 09ff341201 +0"},
		linesOf(t, log, log.Devices[1]))
}

func TestADeviceThatConnectsIsKeptAmongTooManyAdvertisers(t *testing.T) {
	l := &hciLog{}
	for i := range ledger.MaxAdvertisers + 5 {
		l.advertise(fmt.Sprintf("D0000000%04x", i), 0, "")
	}
	l.advertise(lamp, 0, "02 09 41")
	for i := range 300 {
		l.advertise(fmt.Sprintf("E0000000%04x", i), 0, "")
	}
	l.connect(0x40, lamp).att(">52 0300 01")
	log := open(t, l.btsnoop())
	require.Len(t, log.Devices, ledger.MaxAdvertisers+1)
	require.Equal(t, "A", log.Devices[0].Name)
	require.Equal(t, []string{"too_many_devices"}, problems(log.Notes))
	require.Equal(t, []string{"connect", "write 3 01"}, linesOf(t, log, log.Devices[0]))
}

func TestOpenLinksAreBounded(t *testing.T) {
	l := &hciLog{}
	for handle := range hci.MaxLinks + 1 {
		(&testLink{l, handle}).att(">52 0300 01")
	}
	log := open(t, l.btsnoop())
	require.Len(t, log.Devices, hci.MaxLinks)
	require.Equal(t, []string{"too_many_links"}, problems(log.Notes))
}

// Four links on two adapters send in both directions at once, in fragments of any size and in any order.
func TestRandomFragmentsOfInterleavedLinksAreJoined(t *testing.T) {
	type sender struct {
		id        string
		adapter   int
		link      *testLink
		received  bool
		fragments [][]byte
		// starts says that the first of fragments is yet to be sent, and line is the event that the last will make.
		starts bool
		line   string
	}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		l := &hciLog{}
		var senders []*sender
		want := map[string][]string{}
		for i := range 4 {
			id := fmt.Sprintf("C0:00:00:00:00:%02X", i)
			l.adapter = i % 2
			k := l.connect(0x40+i/2, id)
			want[id] = []string{"connect"}
			senders = append(
				senders,
				&sender{
					id:      id,
					adapter: l.adapter,
					link:    k,
				},
				&sender{id: id, adapter: l.adapter, link: k, received: true},
			)
		}
		send := func(s *sender) {
			l.adapter = s.adapter
			s.link.fragment(s.received, s.starts, s.fragments[0])
			s.starts, s.fragments = false, s.fragments[1:]
			if len(s.fragments) == 0 {
				want[s.id] = append(want[s.id], s.line)
			}
		}
		for range 400 {
			s := senders[random.IntN(len(senders))]
			if len(s.fragments) == 0 {
				e := trace.Event{
					Kind:   trace.Write,
					Handle: 1 + random.IntN(0xffff),
					Value:  make([]byte, random.IntN(100)),
				}
				for i := range e.Value {
					e.Value[i] = byte(random.Uint32())
				}
				opcode := byte(0x52)
				if s.received {
					e.Kind, opcode = trace.Notification, 0x1b
				}
				packet := l2cap(4, slices.Concat([]byte{opcode}, u16(e.Handle), e.Value))
				s.fragments, s.starts, s.line = slices.Collect(
					slices.Chunk(packet, 1+random.IntN(40)),
				), true, describe(
					e,
				)
			}
			send(s)
		}
		for _, s := range senders {
			for len(s.fragments) > 0 {
				send(s)
			}
		}
		for _, content := range [][]byte{l.btsnoopOf(2001), l.pcapng(254)} {
			log, err := openBytes(t, content)
			require.NoError(t, err)
			require.Equal(t, want, linesByID(t, log), "seed %d", seed)
		}
	}
}

func TestALinkIsLostUnlessTheHostEndedIt(t *testing.T) {
	l := &hciLog{}
	for _, reason := range []string{"08", "13", "16"} {
		l.connect(0x40, lamp)
		l.event(0x05, unhex("00 4000 %s", reason))
	}
	k := l.connect(0x40, lamp)
	l.add(h4Command, sent, unhex("0604 03 4000 13"))
	k.disconnect()

	log := open(t, l.btsnoop())
	var lost []bool
	for _, e := range eventsOf(t, log, log.Devices[0]) {
		if e.Kind == trace.Disconnect {
			lost = append(lost, e.Lost)
		}
	}
	require.Equal(t, []bool{true, true, false, false}, lost)
}
