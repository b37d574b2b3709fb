package sniffer_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/ledger"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logfile"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/packet"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/sniffer"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

const (
	advertising, connected = 0x8e89bed6, 0x50654a27
	crcInit                = 0x123456
	interval               = 30 * time.Millisecond

	continuation, start, control = 1, 2, 3
)

func unhex(text string) []byte {
	data, err := ble.ParseHex(text)
	if err != nil {
		panic(err)
	}
	return data
}

// pdu is a data packet before it has its numbers.
type pdu struct {
	contents byte
	payload  string
}

var empty = pdu{contents: continuation}

func att(payload string) pdu {
	return pdu{start, hex.EncodeToString([]byte{byte(len(unhex(payload))), 0, 4, 0}) + payload}
}

// sniffed is one packet, and what the sniffer knows of it.
type sniffed struct {
	at                                     time.Duration
	event                                  uint16
	address                                uint32
	pdu                                    []byte
	fromCentral, damaged, decrypted, noKey bool
}

// air makes up what a sniffer hears of one device.
type air struct {
	packets []*sniffed
	event   uint16
	// acknowledged counts the exchanges that went through.
	acknowledged byte
}

// newAir begins with an advertisement, a connection, and one idle event.
func newAir() *air {
	const device = "0100000000c0"
	a := &air{packets: []*sniffed{
		{address: advertising, pdu: unhex("40 0c" + device + "05094c616d70")},
		{
			address: advertising,
			pdu:     unhex("45 22 aaaaaaaaaaaa" + device + "274a6550 563412 01 0000 1800 0000 6400 ffffffff1f 05"),
		},
	}}
	a.exchange(empty, empty)
	return a
}

// exchange adds a connection event, with one packet of each side.
func (a *air) exchange(ofCentral, ofPeripheral pdu) (central, peripheral *sniffed) {
	a.event++
	bit := a.acknowledged & 1
	add := func(p pdu, expects byte, after time.Duration) *sniffed {
		payload := unhex(p.payload)
		s := &sniffed{
			at: time.Duration(a.event)*interval + after, event: a.event, address: connected, fromCentral: after == 0,
			pdu: append([]byte{p.contents | expects<<2 | bit<<3, byte(len(payload))}, payload...),
		}
		a.packets = append(a.packets, s)
		return s
	}
	a.acknowledged++
	return add(ofCentral, bit, 0), add(ofPeripheral, 1-bit, 300*time.Microsecond)
}

// again adds the last exchange once more, as when the central did not hear its answer.
func (a *air) again(ofCentral, ofPeripheral pdu) (central, peripheral *sniffed) {
	a.acknowledged--
	return a.exchange(ofCentral, ofPeripheral)
}

func (a *air) lose(lost ...*sniffed) {
	a.packets = slices.DeleteFunc(a.packets, func(s *sniffed) bool { return slices.Contains(lost, s) })
}

// crc24 follows the shift register of Core Specification Vol 6, Part B, 3.1.1.
func crc24(register uint32, data []byte) []byte {
	for i := range 8 * len(data) {
		feedback := register>>23&1 ^ uint32(data[i/8]>>(i%8)&1)
		register = register<<1&0xffffff ^ feedback*0x65b
	}
	sent := make([]byte, 3)
	for i := range 24 {
		sent[i/8] |= byte(register>>(23-i)&1) << (i % 8)
	}
	return sent
}

func (s *sniffed) bare() []byte {
	initial := map[uint32]uint32{advertising: 0x555555, connected: crcInit}[s.address]
	data := slices.Concat(binary.LittleEndian.AppendUint32(nil, s.address), s.pdu, crc24(initial, s.pdu))
	if s.damaged {
		data[len(data)-4] ^= 0x10
	}
	return data
}

func flag(isSet bool, bits uint16) uint16 {
	if isSet {
		return bits
	}
	return 0
}

// layout is one sniffer's way of writing a packet.
type layout struct {
	linkType int
	record   func(*sniffed) []byte
}

func radio(knowsMore bool) layout {
	return layout{sniffer.WithRadioHeader, func(s *sniffed) []byte {
		more := 0x0400 | flag(!s.damaged, 0x0800) | flag(s.address == connected, 0x0100|flag(!s.fromCentral, 0x0080))
		flags := 0x0003 | flag(s.decrypted, 0x0008) | flag(knowsMore, more)
		return append(binary.LittleEndian.AppendUint16(unhex("00 c4 80 00 00000000"), flags), s.bare()...)
	}}
}

func nordic(header string) layout {
	return layout{sniffer.Nordic, func(s *sniffed) []byte {
		flags := flag(!s.damaged, 1) | flag(s.fromCentral, 2) | flag(s.decrypted, 0x0c) | flag(s.noKey, 4)
		fields := []byte{byte(flags), 5, 60, byte(s.event), byte(s.event >> 8), 0, 0, 0, 0}
		return slices.Concat(unhex(header), fields, s.bare())
	}}
}

var layouts = map[string]layout{
	"bare":                {sniffer.Bare, (*sniffed).bare},
	"radio header":        radio(true),
	"plain radio header":  radio(false),
	"Nordic 0":            nordic("beef 06 0000 0000 00"),
	"Nordic 1":            nordic("00 06 00 01 0000 06 0a"),
	"Nordic 2 and onward": nordic("00 0000 03 0000 06 0a"),
}

// read returns the events of the packets in a layout, apart from the first advertisement and the connection, and the
// problems that are noted.
func (a *air) read(t *testing.T, l layout) (log *trace.Log, events, problems []string) {
	var file bytes.Buffer
	w := pcapgo.NewWriter(&file)
	require.NoError(t, w.WriteFileHeader(1000, layers.LinkType(l.linkType)))
	for _, s := range a.packets {
		data := l.record(s)
		info := gopacket.CaptureInfo{
			Timestamp:     time.Unix(1e9, 0).Add(s.at),
			CaptureLength: len(data),
			Length:        len(data),
		}
		require.NoError(t, w.WritePacket(info, data))
	}
	path := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	log, err := logfile.Open(t.Context(), files.Anywhere(), path, logfile.Options{})
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, log.Events(t.Context(), nil, func(e *trace.Event) error {
		marks := map[bool]string{true: " truncated"}[e.Truncated] + map[bool]string{true: " on host"}[e.OnHost]
		switch {
		case e.HasValue():
			events = append(events, fmt.Sprintf("%s %d %x%s", e.Kind, e.Handle, e.Value, marks))
		case e.Kind == trace.Disconnect:
			events = append(events, fmt.Sprint(e.Kind, " ", e.Code, " lost ", e.Lost))
		}
		return nil
	}))
	problems = lists.Map(slices.Concat(log.Notes, log.Devices[0].Notes), func(n trace.Note) string { return n.Problem })
	return log, events, slices.DeleteFunc(
		problems,
		func(p string) bool { return p == "no_direction" || p == "no_discovery" },
	)
}

// expect checks that every layout gives these events, and notes just these problems.
func (a *air) expect(t *testing.T, wantProblems []string, want ...string) {
	t.Helper()
	for name, l := range layouts {
		_, events, problems := a.read(t, l)
		require.Equal(t, want, events, name)
		require.ElementsMatch(t, wantProblems, problems, name)
	}
}

var lost = []string{"lost_packets"}

func TestAConnectionInEveryLayout(t *testing.T) {
	a := newAir()
	a.exchange(att("52 0900 a501"), empty)
	a.exchange(pdu{start, "0700 0400 12 0900 0102"}, att("1b 0b00 5a"))
	a.exchange(pdu{continuation, "0304"}, att("13"))
	a.exchange(att("0a 0300"), empty)
	a.exchange(empty, att("0b 4869"))
	a.exchange(pdu{control, "02 13"}, empty)
	a.again(pdu{control, "02 13"}, empty)
	a.expect(
		t,
		nil,
		"write 9 a501",
		"notification 11 5a",
		"write 9 01020304",
		"read 3 4869",
		"disconnect 19 lost false",
	)

	log, _, _ := a.read(t, radio(true))
	d := log.Devices[0]
	require.Equal(t, []any{"C0:00:00:00:00:01", "Lamp", -60, 1}, []any{d.ID, d.Name, *d.RSSI, d.Counts[trace.Connect]})
}

func TestARepeatIsOneValueAndTheSameValueTwiceIsTwo(t *testing.T) {
	write, notification := att("52 0900 01"), att("1b 0b00 02")
	a := newAir()
	a.exchange(write, notification)
	a.again(write, notification)
	a.exchange(write, notification)
	a.exchange(empty, empty)
	a.exchange(write, empty)
	want := []string{"write 9 01", "notification 11 02", "write 9 01", "notification 11 02", "write 9 01"}
	a.expect(t, nil, want...)

	// People save a log without its empty packets. The last two writes then have the same number.
	a.packets = slices.DeleteFunc(a.packets, func(s *sniffed) bool { return s.pdu[1] == 0 })
	a.expect(t, nil, want...)
}

func TestTheSameValueAfterALostPacketIsNoRepeat(t *testing.T) {
	a := newAir()
	a.exchange(att("52 0900 01"), empty)
	between, _ := a.exchange(empty, empty)
	a.exchange(att("52 0900 01"), empty)
	a.lose(between)
	a.expect(t, lost, "write 9 01", "write 9 01")
}

func TestADamagedPacketIsPassedOver(t *testing.T) {
	a := newAir()
	a.packets = slices.Insert(a.packets, 0, &sniffed{address: advertising, pdu: a.packets[0].pdu, damaged: true})
	damaged, _ := a.exchange(att("52 0900 01"), empty)
	damaged.damaged = true
	a.again(att("52 0900 01"), empty)
	for name, l := range layouts {
		log, events, _ := a.read(t, l)
		require.Equal(t, []string{"write 9 01"}, events, name)
		require.Equal(t, 1, log.Devices[0].Counts[trace.Advertisement], name)
	}
}

func TestFragmentsAreNeverJoinedAcrossAGap(t *testing.T) {
	a := newAir()
	a.exchange(pdu{start, "0500 0400 52 0900 a1"}, empty)
	endOfFirst, firstAnswer := a.exchange(pdu{continuation, "a2"}, empty)
	startOfSecond, secondAnswer := a.exchange(pdu{start, "0500 0400 52 0900 b1"}, empty)
	a.exchange(pdu{continuation, "b2"}, empty)
	a.exchange(att("52 0900 c1"), empty)
	a.expect(t, nil, "write 9 a1a2", "write 9 b1b2", "write 9 c1")

	// The two halves that are left have the right size and the right numbers.
	a.lose(endOfFirst, startOfSecond)
	a.expect(t, lost, "write 9 a1 truncated", "write 9 c1")
	a.lose(firstAnswer, secondAnswer)
	a.expect(t, lost, "write 9 a1 truncated", "write 9 c1")
}

func TestALongValueWhoseLastPartIsLostIsTruncated(t *testing.T) {
	a := newAir()
	a.exchange(att("16 0900 0000 a1"), att("17 0900 0000 a1"))
	lastWritten, _ := a.exchange(att("16 0900 0100 a2"), att("17 0900 0100 a2"))
	a.exchange(att("18 01"), att("19"))
	a.exchange(att("0a 0300"), att("0b b1"))
	lastAsked, _ := a.exchange(att("0c 0300 0100"), att("0d b2"))
	a.exchange(empty, empty)
	a.expect(t, nil, "write 9 a1a2", "read 3 b1b2")
	a.lose(lastWritten, lastAsked)
	a.expect(t, lost, "write 9 a1 truncated", "read 3 b1 truncated")
}

func TestAResponseIsNotGivenToAnEarlierRequest(t *testing.T) {
	a := newAir()
	a.exchange(att("0a 0300"), empty)
	_, response := a.exchange(empty, att("0b a1"))
	request, _ := a.exchange(att("0a 0500"), empty)
	a.exchange(empty, att("0b b1"))
	a.lose(response, request)
	a.expect(t, lost)

	// With two whole events gone, the numbers show nothing.
	a.packets = slices.DeleteFunc(a.packets, func(s *sniffed) bool { return s.event == 3 || s.event == 4 })
	a.expect(t, lost)
}

func TestAShorterIntervalThatIsStillToComeLosesNothing(t *testing.T) {
	a := newAir()
	a.exchange(pdu{control, "00 01 0000 0600 0000 6400 0800"}, empty)
	a.exchange(att("0a 0300"), empty)
	a.exchange(empty, att("0b a1"))
	a.expect(t, nil, "read 3 a1")
}

func TestDirectionIsInferredAfterASideHadNoRoom(t *testing.T) {
	a := newAir()
	turnedAt := len(a.packets) + 1
	for range 3 {
		a.exchange(empty, empty)
	}
	a.exchange(att("52 0900 01"), att("1b 0b00 02"))
	// The peripheral asks for one packet twice, so the central's numbers fall one behind.
	for _, s := range a.packets[turnedAt:] {
		s.pdu[0] ^= map[bool]byte{true: 0x08, false: 0x04}[s.fromCentral]
	}
	a.expect(t, nil, "write 9 01", "notification 11 02")
}

// encrypt starts encryption, and returns its three packets.
func (a *air) encrypt() []*sniffed {
	request, response := a.exchange(pdu{control, "03" + hex.EncodeToString(make([]byte, 22))},
		pdu{control, "04" + hex.EncodeToString(make([]byte, 12))})
	_, started := a.exchange(empty, pdu{control, "05"})
	return []*sniffed{request, response, started}
}

func TestCiphertextIsNeverReadAsATT(t *testing.T) {
	for kept := range 3 {
		a := newAir()
		a.exchange(att("52 0900 01"), empty)
		a.lose(slices.Delete(a.encrypt(), kept, kept+1)...)
		a.exchange(att("52 0900 02"), pdu{control, "02 13 9a8b7c6d"}) // ciphertext can look like anything
		for name, l := range layouts {
			_, events, problems := a.read(t, l)
			require.Equal(t, []string{"write 9 01"}, events, name)
			require.Contains(t, problems, "encrypted", name)
		}
	}
}

func TestALogThatBeginsAfterEncryptionSaysSo(t *testing.T) {
	a := &air{}
	a.exchange(pdu{start, "9a8b7c6d5e4f3a2b"}, pdu{start, "1a2b3c4d5e6f7a8b"})
	a.exchange(att("52 0900 02"), empty)
	a.expect(t, []string{"no_address", "encrypted"})
}

func TestWhatWasDecryptedIsRead(t *testing.T) {
	a := newAir()
	a.encrypt()
	first, second := a.exchange(pdu{control, "06"}, pdu{control, "06"})
	third, _ := a.exchange(att("52 0900 01"), empty)
	a.expect(t, nil, "write 9 01") // as crackle leaves it

	first.decrypted, second.decrypted, third.decrypted = true, true, true
	a.exchange(att("52 0900 02"), empty) // the sniffer has lost its place, and marks nothing
	failed, _ := a.exchange(att("52 0900 03"), empty)
	failed.noKey = true
	for _, name := range []string{"radio header", "Nordic 2 and onward"} {
		_, events, problems := a.read(t, layouts[name])
		require.Equal(t, []string{"write 9 01"}, events, name)
		require.Equal(t, []string{"encrypted"}, problems, name)
	}
}

func TestARefusedEncryptionLeavesTheLinkPlain(t *testing.T) {
	a := newAir()
	refusal := a.encrypt()[2]
	refusal.pdu = append(refusal.pdu[:1], unhex("03 11 03 06")...)
	a.exchange(att("52 0900 01"), empty)
	a.expect(t, nil, "write 9 01")
}

func TestExtendedAdvertisements(t *testing.T) {
	a := &air{packets: []*sniffed{
		{address: advertising, pdu: unhex("07 07 06 18 9103 422120")},
		{address: advertising, pdu: unhex("07 10 09 09 0100000000c0 9103 05094c616d70")},
	}}
	log, _, _ := a.read(t, layouts["bare"])
	require.Len(t, log.Devices, 1)
	require.Equal(t, []string{"C0:00:00:00:00:01", "Lamp"}, []string{log.Devices[0].ID, log.Devices[0].Name})
}

// FuzzPackets takes records that each follow their length.
func FuzzPackets(f *testing.F) {
	a := newAir()
	a.exchange(pdu{start, "0500 0400 52 0900 a1"}, att("1b 0b00 02"))
	a.exchange(pdu{continuation, "a2"}, empty)
	a.encrypt()
	for _, l := range layouts {
		var records []byte
		for _, s := range a.packets {
			records = append(append(records, byte(len(l.record(s)))), l.record(s)...)
		}
		f.Add(l.linkType, records)
	}
	f.Fuzz(func(t *testing.T, linkType int, records []byte) {
		read := func(pass *ledger.Pass) {
			d := sniffer.NewDecoder(pass)
			for rest := records; len(rest) > 0; {
				end := min(1+int(rest[0]), len(rest))
				at := time.UnixMicro(int64(len(records)-len(rest)) * 100)
				pass.Record(at)
				d.Packet(&packet.Packet{Time: at, LinkType: linkType, Data: rest[1:end:end]})
				rest = rest[end:]
			}
			d.Close()
		}
		books, first := ledger.New()
		read(first)
		log, err := books.Finish(nil)
		require.NoError(t, err)
		uncounted := 0
		read(books.Replay(nil, func(*trace.Event) error {
			uncounted++
			return nil
		}))
		for _, d := range log.Devices {
			for _, count := range d.Counts {
				uncounted -= count
			}
		}
		require.Zero(t, uncounted)
	})
}
