// Package tosim writes a simulation file that behaves as a capture did.
package tosim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// These limits on notifications keep a simulation small enough for an editor, and the simulator, to open.
const (
	// maxSimulatedValues is for each characteristic.
	maxSimulatedValues = 10_000
	// maxSimulatedBytes is shared equally by the characteristics that notified.
	maxSimulatedBytes = 1 << 20
)

// FromCapture returns the text of a simulation file that behaves as the capture did.
// What was not recorded becomes an error or a comment, never made-up bytes.
func FromCapture(c *evidence.Capture) string {
	heading := fmt.Sprintf("Made from capture %s. A capture holds no writes, so add replies to them yourself.", c.ID)
	return With(c, Behaviour{Source: "capture", Heading: append([]string{heading}, Lacks(c)...)})
}

// Lacks says, in sentences, what the device did in the capture and does not do in the simulation.
func Lacks(c *evidence.Capture) (sentences []string) {
	if len(c.Link.LostSubscriptions) > 0 {
		sentences = append(
			sentences,
			"The device changed its table while it was listened to, and the simulation does not. "+
				"Add `changed_services`, and a reply with `change_services`.",
		)
	}
	if len(c.Link.Incomplete) > 0 {
		sentences = append(
			sentences,
			"The capture lacks some of the device's notifications, so the simulation does too.",
		)
	}
	return sentences
}

// With is FromCapture for a recording that also shows what the device does about writes.
func With(c *evidence.Capture, behaviour Behaviour) string {
	s := &simulation{
		Capture: c, Behaviour: behaviour, reads: c.ReadsByKey(), notified: c.Notifications.IndexesByKey(),
	}
	for _, line := range s.Heading {
		s.line(0, "%s", strings.TrimSpace(comment(line)))
	}
	s.line(0, "devices:")
	s.device()
	s.services()
	return s.text.String()
}

// simulation writes the YAML of a simulation file. It writes text line by line, so that it can add comments.
type simulation struct {
	*evidence.Capture
	Behaviour
	text  strings.Builder
	reads map[evidence.Key]evidence.Read
	// notified has the indexes of each characteristic's notifications.
	notified map[evidence.Key][]int32
}

func (s *simulation) line(indent int, format string, args ...any) {
	fmt.Fprintf(&s.text, "%*s%s\n", indent, "", fmt.Sprintf(format, args...))
}

// comment returns a comment for the end of a line. The text may come from a capture, so anything that could end the
// line is removed.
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

// quoted returns a YAML string. For valid UTF-8, every escape that Go writes is also one of YAML's.
func quoted(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) }

func (s *simulation) device() {
	d := s.Device
	s.line(2, "- id: %s", quoted(cmp.Or(strings.TrimSpace(ble.CleanText(d.Identifier)), evidence.RedactedID)))
	if name := cmp.Or(d.LocalName, d.Name); name != nil {
		s.line(4, "name: %s", quoted(*name))
	}
	if d.RSSI != nil {
		s.line(4, "rssi: %d", *d.RSSI)
	}
	if d.TxPower != nil {
		s.line(4, "tx_power: %d", *d.TxPower)
	}
	services := lists.Map(d.ServiceUUIDs, func(service ble.UUID) string { return quoted(service.Compact()) })
	s.list(4, "service_uuids: [%s]", services)
	s.advertisedData(4, d)
	if s.TookNoConnection() {
		s.line(4, "connectable: false")
	}
	s.advertisementChanges()
	s.mtu()
	if loss := s.Link.Loss; loss != nil {
		after := max(loss.LinkAge, loss.After, time.Millisecond).Round(time.Millisecond)
		s.line(4, "disconnect_after: %v%s", after, comment("in the "+s.Source+", "+loss.Err.Message))
	}
}

func (s *simulation) advertisedData(indent int, d evidence.Device) {
	var manufacturerData, serviceData []string
	for company, data := range d.ManufacturerData {
		manufacturerData = append(manufacturerData, fmt.Sprintf(`"0x%04x": "%x"`, company, data))
	}
	for service, data := range d.ServiceData {
		serviceData = append(serviceData, fmt.Sprintf(`%q: "%x"`, service.Compact(), data))
	}
	s.list(indent, "manufacturer_data: {%s}", manufacturerData)
	s.list(indent, "service_data: {%s}", serviceData)
}

func (s *simulation) advertisementChanges() {
	if len(s.Changes) > 0 {
		s.line(4, "advertisement_changes:")
	}
	var after time.Duration
	for _, change := range s.Changes {
		after = max(change.After, after+time.Millisecond) // the simulator wants each later than the last
		s.line(6, "- after: %s", after)
		s.line(8, "name: %s", quoted(*cmp.Or(change.LocalName, change.Name, new(""))))
		s.advertisedData(8, change.Device)
	}
}

// list writes one line with the items sorted, or nothing if there are none.
func (s *simulation) list(indent int, format string, items []string) {
	if len(items) > 0 {
		s.line(indent, format, strings.Join(slices.Sorted(slices.Values(items)), ", "))
	}
}

func (s *simulation) services() {
	s.line(4, "services:")
	listed := map[evidence.Key]bool{}
	if s.Profile != nil {
		keys := evidence.Keys(s.Profile.Table)
		for _, service := range s.Profile.Table.Services {
			s.service(service.UUID, assigned.ServiceName(service.UUID))
			for _, char := range service.Characteristics {
				listed[keys[char.Ref]] = true
				s.characteristic(keys[char.Ref], char)
			}
		}
	}
	s.standInService(listed)
}

// standInService holds the characteristics that were read or that notified, but are not listed in the table.
func (s *simulation) standInService(listed map[evidence.Key]bool) {
	unlisted := map[evidence.Key]ble.Properties{}
	for key := range s.notified {
		unlisted[key] = ble.Properties{ble.PropNotify}
	}
	for key := range s.reads {
		unlisted[key] = append(unlisted[key], ble.PropRead)
	}
	maps.Copy(unlisted, s.Unlisted)
	maps.DeleteFunc(unlisted, func(key evidence.Key, _ ble.Properties) bool { return listed[key] })
	if len(unlisted) > 0 {
		s.service(ble.ShortUUID(0), "a stand-in: the "+s.Source+" does not say which service these are in")
	}
	byText := func(a, b evidence.Key) int { return cmp.Compare(a.String(), b.String()) }
	for _, key := range slices.SortedFunc(maps.Keys(unlisted), byText) {
		s.characteristic(key, &ble.Characteristic{Properties: unlisted[key]})
	}
}

func (s *simulation) service(uuid ble.UUID, remark string) {
	s.line(6, "- uuid: %q%s", uuid.Compact(), comment(remark))
	s.line(8, "characteristics:")
}

func (s *simulation) characteristic(key evidence.Key, char *ble.Characteristic) {
	s.line(10, "- uuid: %q%s", key.UUID.Compact(), comment(assigned.CharacteristicName(key.UUID)))
	var properties []string
	for _, property := range char.Properties {
		if slices.Contains(ble.KnownProperties, string(property)) {
			properties = append(properties, string(property))
		}
	}
	s.line(12, "properties: [%s]", strings.Join(properties, ", "))

	switch read, recorded := s.reads[key]; {
	case recorded && read.Err != nil && !evidence.ShowsLoss(read.Err):
		s.attError("read_error", read.Err)
	case recorded && read.Err == nil && len(read.Value) <= ble.MaxValueLength:
		s.line(12, "%s%s", valueField(read.Value), comment(decode.Characteristic(key.UUID, read.Value).String()))
	case char.Readable():
		s.line(12, "read_error: 0x0e  # its value was not recorded; put `hex:` in place of this")
	}
	if failure := s.Subscriptions[key]; failure != nil && (s.Link.Loss == nil || !evidence.ShowsLoss(failure)) {
		s.attError("subscribe_error", failure)
	}
	if char.Subscribable() {
		s.notifications(s.notified[key])
	}
	if len(char.Descriptors) > 0 {
		s.line(12, "descriptors:")
	}
	for _, d := range char.Descriptors {
		if value, recorded := s.Profile.Descriptors[d.Ref]; recorded && len(value) <= ble.MaxValueLength {
			s.line(14, "- {uuid: %q, %s}", d.UUID.Compact(), valueField(value))
		} else {
			s.line(14, "- {uuid: %q}  # its value was not recorded", d.UUID.Compact())
		}
	}
	if char.Writable() {
		s.replies(key)
	}
}

// attError writes a field with the ATT error code that was recorded, or else with one that gives the same reason.
func (s *simulation) attError(field string, err *ble.Error) {
	const insufficientAuthentication, unlikelyError = 0x05, 0x0e
	code := unlikelyError
	if recorded, found := err.ATTCode(); found {
		code = int(recorded)
	} else if err.Reason == ble.PermissionDenied {
		code = insufficientAuthentication
	}
	s.line(12, "%s: 0x%02x%s", field, code, comment(err.Message))
}

// valueField returns a text field for a value that is printable ASCII, which is easier to edit, and else a hex field.
func valueField(value []byte) string {
	const shortestText = 3
	unprintable := func(b byte) bool { return b < ' ' || b > '~' }
	if len(value) >= shortestText && !slices.ContainsFunc(value, unprintable) {
		return "text: " + quoted(string(value))
	}
	return fmt.Sprintf(`hex: "%x"`, value)
}

// notifications writes the values in order, at their average pace, because the simulator has only even gaps.
func (s *simulation) notifications(indexes []int32) {
	// lineCost is what a value counts against maxSimulatedBytes besides its own length.
	const lineCost = 10
	if len(indexes) == 0 {
		return
	}
	s.line(12, "notify:")
	if every := s.pace(indexes); every > 0 {
		s.line(14, "every: %v", every)
	}
	s.line(14, "hex:")
	room := maxSimulatedBytes / len(s.notified)
	for written, index := range indexes {
		value := s.Notifications.Value(int(index))
		room -= len(value) + lineCost
		outOfRoom := room < 0 && written > 0 // the first value is always written
		if outOfRoom || written == maxSimulatedValues {
			s.line(16, "# The %s has %d more.", s.Source, len(indexes)-written)
			return
		}
		s.line(16, `- "%x"`, value)
	}
}

// pace returns the pause before each value: their average gap, or how long a single one took to come.
func (s *simulation) pace(indexes []int32) time.Duration {
	const resolution = 100 * time.Microsecond
	count := time.Duration(len(indexes))
	first, last := s.Notifications.Time(int(indexes[0])), s.Notifications.Time(int(indexes[count-1]))
	var every time.Duration
	if count > 1 {
		every = max((last.Sub(first) / (count - 1)).Round(resolution), resolution)
	} else if !s.Link.ListenedFrom.IsZero() {
		every = first.Sub(s.Link.ListenedFrom).Round(resolution)
	}
	// The simulator pauses before the first value too, which must not push the last one past the loss.
	if loss := s.Link.Loss; loss != nil && loss.After > 0 && !last.After(s.Link.ListenedFrom.Add(loss.After)) {
		every = min(every, ((loss.After - time.Millisecond) / count).Truncate(resolution))
	}
	return every
}
