package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

const (
	// These keep a simulation within what an editor, and the simulator, will open.
	maxSimulatedValues = 10_000
	maxSimulatedBytes  = 1 << 20
)

// Simulation returns the text of a simulation file that behaves as the capture did.
// What was not recorded becomes an error or a comment, never made-up bytes.
func (c *Capture) Simulation() string {
	s := &simulation{Capture: c, reads: map[Key]Read{}, sent: map[Key][]int{}}
	for _, read := range c.Reads {
		s.reads[read.Key] = read
	}
	for i := range c.Notifications.Len() {
		key := c.Notifications.Sources[c.Notifications.Source(i)]
		s.sent[key] = append(s.sent[key], i)
	}
	s.line(0, "# Made from capture %s. A capture holds no writes, so add replies to them yourself.", c.ID)
	s.line(0, "devices:")
	s.device()
	s.services()
	return s.text.String()
}

type simulation struct {
	*Capture
	text  strings.Builder
	reads map[Key]Read
	// sent lists each characteristic's notifications.
	sent map[Key][]int
}

func (s *simulation) line(indent int, format string, args ...any) {
	fmt.Fprintf(&s.text, "%*s%s\n", indent, "", fmt.Sprintf(format, args...))
}

// comment is safe for text from a file.
func comment(text string) string {
	if text == "" {
		return ""
	}
	return "  # " + strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, ble.CleanText(text))
}

// Go's escapes are a subset of YAML's, for valid UTF-8.
func quoted(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) }

func (s *simulation) device() {
	d := s.Device
	s.line(2, "- id: %s", quoted(cmp.Or(strings.TrimSpace(ble.CleanText(d.Identifier)), RedactedID)))
	if name := cmp.Or(d.LocalName, d.Name); name != nil {
		s.line(4, "name: %s", quoted(*name))
	}
	if d.RSSI != nil {
		s.line(4, "rssi: %d", *d.RSSI)
	}
	if d.TxPower != nil {
		s.line(4, "tx_power: %d", *d.TxPower)
	}
	var services, manufacturerData, serviceData []string
	for _, service := range d.ServiceUUIDs {
		services = append(services, quoted(service.Compact()))
	}
	for company, data := range d.ManufacturerData {
		manufacturerData = append(manufacturerData, fmt.Sprintf(`"0x%04x": "%x"`, company, data))
	}
	for service, data := range d.ServiceData {
		serviceData = append(serviceData, fmt.Sprintf(`%q: "%x"`, service.Compact(), data))
	}
	s.list("service_uuids: [%s]", services)
	s.list("manufacturer_data: {%s}", manufacturerData)
	s.list("service_data: {%s}", serviceData)
	if s.Profile != nil && s.Profile.MTU >= ble.MinMTU && s.Profile.MTU <= ble.MaxMTU {
		s.line(4, "mtu: %d", s.Profile.MTU)
	}
}

func (s *simulation) list(format string, items []string) {
	if len(items) > 0 {
		s.line(4, format, strings.Join(slices.Sorted(slices.Values(items)), ", "))
	}
}

func (s *simulation) services() {
	s.line(4, "services:")
	listed := map[Key]bool{}
	if s.Profile != nil {
		keys := Keys(s.Profile.Table)
		for _, service := range s.Profile.Table.Services {
			s.service(service.UUID, decode.ServiceName(service.UUID))
			for _, char := range service.Characteristics {
				listed[keys[char.Ref]] = true
				s.characteristic(keys[char.Ref], char)
			}
		}
	}

	unlisted := map[Key]ble.Properties{}
	for key := range s.sent {
		unlisted[key] = ble.Properties{ble.PropNotify}
	}
	for key := range s.reads {
		unlisted[key] = append(unlisted[key], ble.PropRead)
	}
	maps.DeleteFunc(unlisted, func(key Key, _ ble.Properties) bool { return listed[key] })
	if len(unlisted) > 0 {
		s.service(ble.ShortUUID(0), "a stand-in: the capture does not say which service these are in")
	}
	for _, key := range slices.SortedFunc(maps.Keys(unlisted), func(a, b Key) int { return cmp.Compare(a.String(), b.String()) }) {
		s.characteristic(key, &ble.Characteristic{Properties: unlisted[key]})
	}
}

func (s *simulation) service(uuid ble.UUID, remark string) {
	s.line(6, "- uuid: %q%s", uuid.Compact(), comment(remark))
	s.line(8, "characteristics:")
}

func (s *simulation) characteristic(key Key, char *ble.Characteristic) {
	s.line(10, "- uuid: %q%s", key.UUID.Compact(), comment(decode.CharacteristicName(key.UUID)))
	var properties []string
	for _, property := range char.Properties {
		if slices.Contains(ble.KnownProperties, string(property)) {
			properties = append(properties, string(property))
		}
	}
	s.line(12, "properties: [%s]", strings.Join(properties, ", "))

	switch read, recorded := s.reads[key]; {
	case recorded && read.Err != nil:
		s.refusal("read_error", read.Err)
	case recorded && len(read.Value) <= ble.MaxValueLength:
		s.line(12, "%s%s", spelled(read.Value), comment(decode.Characteristic(key.UUID, read.Value).String()))
	case char.Readable():
		s.line(12, "read_error: 0x0e  # its value was not recorded; put `hex:` in place of this")
	}
	if failure := s.Subscriptions[key]; failure != nil {
		s.refusal("subscribe_error", failure)
	}
	if char.Subscribable() {
		s.notifications(s.sent[key])
	}
	if len(char.Descriptors) > 0 {
		s.line(12, "descriptors:")
	}
	for _, d := range char.Descriptors {
		if value, recorded := s.Profile.Descriptors[d.Ref]; recorded && len(value) <= ble.MaxValueLength {
			s.line(14, "- {uuid: %q, %s}", d.UUID.Compact(), spelled(value))
		} else {
			s.line(14, "- {uuid: %q}  # its value was not recorded", d.UUID.Compact())
		}
	}
	if char.Writable() {
		s.line(12, "# replies:")
		s.line(12, `#   - {when: {hex: "COMMAND"}, hex: "REPLY", characteristic: "UUID THAT NOTIFIES"}`)
	}
}

// refusal gives the recorded ATT code, or else one that fails for the same reason.
func (s *simulation) refusal(key string, err *ble.Error) {
	const insufficientAuthentication, unlikelyError = 0x05, 0x0e
	code := unlikelyError
	if recorded, _ := err.Details["att_error"].(float64); recorded >= 1 && recorded <= 0xff {
		code = int(recorded)
	} else if err.Reason == ble.PermissionDenied {
		code = insufficientAuthentication
	}
	s.line(12, "%s: 0x%02x%s", key, code, comment(err.Message))
}

// spelled is text where a person would rather edit that.
func spelled(value []byte) string {
	const shortestText = 3
	if text := string(value); len(text) >= shortestText && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "text: " + quoted(text)
	}
	return fmt.Sprintf(`hex: "%x"`, value)
}

// notifications keeps the order and the average pace. The simulator has no uneven gaps.
func (s *simulation) notifications(places []int) {
	if len(places) == 0 {
		return
	}
	values := &s.Notifications
	s.line(12, "notify:")
	if gaps := len(places) - 1; gaps > 0 {
		every := values.Time(places[gaps]).Sub(values.Time(places[0])) / time.Duration(gaps)
		s.line(14, "every: %v", max(every.Round(100*time.Microsecond), 100*time.Microsecond))
	}
	s.line(14, "hex:")
	room := maxSimulatedBytes / len(s.sent)
	for n, i := range places {
		value := values.Value(i)
		if room -= len(value) + 10; n == maxSimulatedValues || room < 0 && n > 0 {
			s.line(16, "# The capture has %d more.", len(places)-n)
			return
		}
		s.line(16, `- "%x"`, value)
	}
}
