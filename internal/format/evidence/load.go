package evidence

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

const (
	// maxOtherEvents limits the events that are not notifications, because each of those takes far more memory.
	maxOtherEvents = 100_000
	// maxCachedUUIDs limits the memory that a file with many different UUIDs can take.
	maxCachedUUIDs = 4096
)

// Load validates a file, and returns what it recorded. It fails if the capture's device was never found.
func Load(ctx context.Context, folder files.Folder, path string) (*Capture, error) {
	l := &loader{
		Capture:     Capture{Path: folder.Abs(path), Subscriptions: map[Key]*ble.Error{}},
		uuids:       map[string]ble.UUID{},
		alreadyRead: map[Key]bool{},
		firstUnread: map[ble.UUID]int{},
	}
	report, err := readFile(ctx, folder, path, l.add)
	if err != nil {
		return nil, err
	}
	if l.Device.Identifier == "" {
		return nil, atLine(path, wholeFile, violation("device", "the capture holds no device").
			WithHint("It is valid, but its device was never found; make a new capture."))
	}
	l.ID = report.CaptureID
	l.Status = report.Status
	return &l.Capture, nil
}

// loader builds a Capture from events. Its methods return no errors: they keep the first problem, and go on with
// zero values until add returns it.
type loader struct {
	Capture
	problem     error
	otherEvents int
	// uuids caches parsed UUIDs by their text, because every notification repeats one.
	uuids       map[string]ble.UUID
	alreadyRead map[Key]bool
	// firstUnread has, for each UUID, the lowest instance that is not in alreadyRead.
	firstUnread map[ble.UUID]int
	// valueBuffer is reused for the value of each notification.
	valueBuffer []byte
	// profileAt is the time of the table, and lastRequest that of the table or the last read.
	profileAt, lastRequest time.Time
	allSubscriptionsLost   bool
}

// require keeps a violation of the rule named "device", unless the condition holds or there is an earlier problem.
func (l *loader) require(condition bool, format string, args ...any) {
	if !condition && l.problem == nil {
		l.problem = violation("device", format, args...)
	}
}

func (l *loader) add(e event) error {
	if e.kind != kindNotification {
		l.otherEvents++
		l.require(l.otherEvents <= maxOtherEvents,
			"there are more than %d events besides notifications", maxOtherEvents)
	}
	switch e.kind {
	case kindNotification:
		l.valueBuffer = l.appendBytes(l.valueBuffer[:0], e.data.get("value"))
		l.Notifications.Add(l.key(e.data), e.at, l.valueBuffer)
	case kindManifest:
		l.Started = e.at
	case kindAdvertisement:
		l.require(l.Device.Identifier == "", "there is a second advertisement")
		l.Device = l.device(e.root.get("device"))
	case kindProfile:
		l.require(l.Profile == nil, "there is a second profile")
		l.Profile = l.profile(e.data)
		l.profileAt, l.lastRequest = e.at, e.at
	case kindRead:
		l.addReads(e.data)
		l.lastRequest = e.at
	case kindError:
		l.addFailure(e.data, e.at)
	case kindSummary:
		l.addSubscriptions(e.data.get("observation").get("subscriptions"))
		l.addChanges(e.data.get(changesKey))
		l.addLink(e.data)
	}
	return l.problem
}

// addReads adds the read in an event, and those under its other_instances. A read that gives no instance is of the
// first instance that has not been read yet.
func (l *loader) addReads(data *jsonValue) {
	uuid := l.uuid(data.get("characteristic").text())
	for _, item := range slices.AppendSeq([]*jsonValue{data}, data.get("other_instances").items()) {
		read := Read{Key: Key{uuid, l.instance(item)}, Err: l.errorUnlessOK(item)}
		if !item.has("instance") {
			read.Instance = l.firstUnread[uuid]
		}
		l.require(!l.alreadyRead[read.Key], "%s is read twice", read.Key)
		if read.Err == nil {
			read.Value = l.bytes(item.get("value"))
		}
		l.Reads = append(l.Reads, read)
		l.alreadyRead[read.Key] = true
		for l.alreadyRead[Key{uuid, l.firstUnread[uuid]}] {
			l.firstUnread[uuid]++
		}
	}
}

func (l *loader) addFailure(data *jsonValue, at time.Time) {
	f := Failure{Operation: string(data.get("operation").text()), Err: l.recordedError(data.get("error")), At: at}
	if data.hasText("characteristic") {
		f.Key = new(l.key(data))
	} else if details := data.get("error").get("details"); details.hasText("characteristic") {
		f.Key = new(l.key(details))
	}
	if f.Operation == "subscribe" && f.Key != nil {
		l.Subscriptions[*f.Key] = f.Err
	}
	l.Failures = append(l.Failures, f)
}

// addSubscriptions adds the list in the summary. There, an instance is given by a selector such as 2a19#2.
func (l *loader) addSubscriptions(list *jsonValue) {
	for item := range list.items() {
		key := l.key(item)
		if _, number, numbered := strings.Cut(string(item.get("selector").text()), "#"); numbered {
			n, _ := strconv.Atoi(number)
			key.Instance = max(n-1, 0)
		}
		l.Subscriptions[key] = l.errorUnlessOK(item)
	}
}

func (l *loader) uuid(text []byte) ble.UUID {
	if cached, known := l.uuids[string(text)]; known {
		return cached
	}
	parsed, err := ble.ParseUUID(string(text))
	l.require(err == nil, "%v", err)
	if len(l.uuids) < maxCachedUUIDs {
		l.uuids[string(text)] = parsed
	}
	return parsed
}

// key reads the "characteristic" and "instance" fields of v.
func (l *loader) key(v *jsonValue) Key {
	return Key{l.uuid(v.get("characteristic").text()), l.instance(v)}
}

// instance reads the "instance" field of v. A file counts instances from 1, as a selector does, and a Key from 0.
func (l *loader) instance(v *jsonValue) int {
	if !v.has("instance") {
		return 0
	}
	n, _ := v.get("instance").integer()
	l.require(n >= 1, "instance must be a number from 1")
	return n - 1
}

// bytes returns the value of a bytes object. An empty value is not nil.
func (l *loader) bytes(v *jsonValue) []byte { return l.appendBytes([]byte{}, v) }

func (l *loader) appendBytes(to []byte, v *jsonValue) []byte {
	digits := v.get("hex")
	to, err := hex.AppendDecode(to, digits.text())
	l.require(err == nil && digits.is(jx.String), "a value has no hex")
	return to
}

func (l *loader) errorUnlessOK(v *jsonValue) *ble.Error {
	if v.get("ok").isTrue() {
		return nil
	}
	return l.recordedError(v.get("error"))
}

// recordedError returns an error as it was recorded, except for its hint. Agents act on hints, so one is never
// taken from a file.
func (l *loader) recordedError(v *jsonValue) *ble.Error {
	l.require(isError(v), "an error must have reason, message and exit_code")
	recorded := ble.Errorf(ble.Reason(v.get("reason").text()), "%s", v.get("message").text()).
		WithHint("This failure is what the capture recorded; a replay always repeats it.")
	// Whatever the file says, a failure must not exit with 0, which means success.
	if code, _ := v.get("exit_code").integer(); code >= 1 && code <= 255 {
		recorded.ExitCode = code
	} else if recorded.ExitCode == 0 {
		recorded.ExitCode = ble.Errorf(ble.ProtocolError, "").ExitCode
	}
	if details := v.get("details"); details.is(jx.Object) {
		err := json.Unmarshal(details.json(), &recorded.Details)
		l.require(err == nil, "an error's details cannot be read")
	}
	return recorded
}
