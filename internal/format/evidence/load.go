package evidence

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// maxOtherEvents bounds the events that are not notifications, which cost far more memory.
const maxOtherEvents = 100_000

// Load validates a file, and returns the device that it recorded.
func Load(ctx context.Context, folder files.Folder, path string) (*Capture, error) {
	l := &loader{Capture: Capture{Path: folder.Abs(path), Subscriptions: map[Key]*ble.Error{}}, uuids: map[string]ble.UUID{}, read: map[Key]bool{}}
	report, err := readFile(ctx, folder, path, l.add)
	if err != nil {
		return nil, err
	}
	if l.Device.Identifier == "" {
		return nil, locate(path, 0, broken("device", "the capture holds no device").
			WithHint("It is valid, but its device was never found; make a new capture."))
	}
	l.ID, l.Status = report.CaptureID, report.Status
	return &l.Capture, nil
}

// loader builds a Capture. Its methods note the first problem, and carry on with zero values.
type loader struct {
	Capture
	problem error
	others  int
	uuids   map[string]ble.UUID
	read    map[Key]bool
	scratch []byte
}

func (l *loader) require(met bool, format string, args ...any) {
	if !met && l.problem == nil {
		l.problem = broken("device", format, args...)
	}
}

func (l *loader) add(e event) error {
	if e.kind != kindNotification {
		l.others++
		l.require(l.others <= maxOtherEvents, "there are more than %d events besides notifications", maxOtherEvents)
	}
	switch e.kind {
	case kindNotification:
		l.addNotification(e)
	case kindAdvertisement:
		l.require(l.Device.Identifier == "", "there is a second advertisement")
		l.Device = l.device(e.root.Get("device"))
	case kindProfile:
		l.require(l.Profile == nil, "there is a second profile")
		l.Profile = l.profile(e.data)
	case kindRead:
		l.addReads(e.data)
	case kindError:
		l.addFailure(e.data)
	case kindSummary:
		for _, item := range e.data.GetArray("observation", "subscriptions") {
			key := l.key(item)
			if _, number, numbered := strings.Cut(string(item.GetStringBytes("selector")), "#"); numbered {
				n, _ := strconv.Atoi(number)
				key.Instance = max(n-1, 0)
			}
			l.Subscriptions[key] = l.errorUnlessOK(item)
		}
	}
	return l.problem
}

func (l *loader) addNotification(e event) {
	l.scratch = l.appendBytes(l.scratch[:0], e.data.Get("value"))
	l.Notifications.Add(l.key(e.data), e.at, l.scratch)
}

func (l *loader) uuid(text []byte) ble.UUID {
	const mostRemembered = 4096
	parsed, known := l.uuids[string(text)]
	if !known {
		var err error
		parsed, err = ble.ParseUUID(string(text))
		l.require(err == nil, "%v", err)
		if len(l.uuids) < mostRemembered {
			l.uuids[string(text)] = parsed
		}
	}
	return parsed
}

func (l *loader) key(v *fastjson.Value) Key {
	return Key{l.uuid(v.GetStringBytes("characteristic")), l.instance(v)}
}

// instance is counted from 1 in a file, as in a selector.
func (l *loader) instance(v *fastjson.Value) int {
	if v.Get("instance") == nil {
		return 0
	}
	n, _ := integer(v.Get("instance"))
	l.require(n >= 1, "instance must be a number from 1")
	return n - 1
}

func (l *loader) appendBytes(to []byte, v *fastjson.Value) []byte {
	to, err := hex.AppendDecode(to, v.GetStringBytes("hex"))
	l.require(err == nil && is(v.Get("hex"), fastjson.TypeString), "a value has no hex")
	return to
}

func (l *loader) bytes(v *fastjson.Value) []byte { return l.appendBytes([]byte{}, v) }

func (l *loader) device(v *fastjson.Value) Device {
	text := func(key string) *string {
		if !is(v.Get(key), fastjson.TypeString) {
			return nil
		}
		return new(string(v.GetStringBytes(key)))
	}
	dBm := func(key string) *int {
		if !is(v.Get(key), fastjson.TypeNumber) {
			return nil
		}
		return new(int(math.Round(min(max(v.GetFloat64(key), math.MinInt16), math.MaxInt16))))
	}
	d := Device{
		Identifier: string(v.GetStringBytes("identifier")), Name: text("name"), LocalName: text("local_name"), RSSI: dBm("rssi"), TxPower: dBm("tx_power"),
		ManufacturerData: map[uint16][]byte{}, ServiceData: map[ble.UUID][]byte{},
	}
	for _, item := range v.GetArray("service_uuids") {
		d.ServiceUUIDs = append(d.ServiceUUIDs, l.uuid(item.GetStringBytes()))
	}
	v.GetObject("manufacturer_data").Visit(func(key []byte, data *fastjson.Value) {
		company, err := strconv.ParseUint(string(key), 0, 16)
		isOctal := len(key) > 1 && key[0] == '0' && key[1] <= '9'
		l.require(err == nil && !isOctal, "%s is not a company id such as 0x004c", ble.Quote(string(key)))
		d.ManufacturerData[uint16(company)] = l.bytes(data)
	})
	v.GetObject("service_data").Visit(func(key []byte, data *fastjson.Value) { d.ServiceData[l.uuid(key)] = l.bytes(data) })
	return d
}

func (l *loader) profile(v *fastjson.Value) *Profile {
	p := &Profile{Table: &ble.Table{Partial: v.GetBool("partial")}, SyntheticHandles: v.GetBool("synthetic_handles"), MTU: max(v.GetInt("mtu"), 0), Descriptors: map[ble.Ref][]byte{}}
	for _, s := range l.attributes(v, "services", p) {
		service := &ble.Service{UUID: s.uuid, Handle: s.handle}
		p.Table.Services = append(p.Table.Services, service)
		for _, c := range l.attributes(s.Value, "characteristics", p) {
			char := &ble.Characteristic{Ref: ble.NewRef(), UUID: c.uuid, Service: s.uuid, Handle: c.handle, Properties: ble.Properties{}}
			service.Characteristics = append(service.Characteristics, char)
			for _, property := range c.GetArray("properties") {
				char.Properties = append(char.Properties, ble.Property(strings.ToLower(string(property.GetStringBytes()))))
			}
			slices.Sort(char.Properties)
			char.Properties = slices.Compact(char.Properties)
			for _, d := range l.attributes(c.Value, "descriptors", p) {
				descriptor := &ble.Descriptor{Ref: ble.NewRef(), UUID: d.uuid, Handle: d.handle}
				char.Descriptors = append(char.Descriptors, descriptor)
				if d.Exists("value") {
					p.Descriptors[descriptor.Ref] = l.bytes(d.Get("value"))
				}
			}
		}
	}
	return p
}

type attribute struct {
	*fastjson.Value
	uuid   ble.UUID
	handle int
}

// attributes returns one list of a table, in handle order. A table that leaves
// handles out is one whose handles mean nothing.
func (l *loader) attributes(parent *fastjson.Value, key string, p *Profile) []attribute {
	var list []attribute
	for _, item := range parent.GetArray(key) {
		handle, isInteger := integer(item.Get("handle"))
		l.require(isInteger || !item.Exists("handle"), "a handle is not a whole number")
		p.SyntheticHandles = p.SyntheticHandles || !isInteger
		list = append(list, attribute{item, l.uuid(item.GetStringBytes("uuid")), handle})
	}
	slices.SortStableFunc(list, func(a, b attribute) int { return cmp.Compare(a.handle, b.handle) })
	return list
}

// addReads takes a UUID that is read again, with no instance, as its next instance.
func (l *loader) addReads(data *fastjson.Value) {
	uuid := l.uuid(data.GetStringBytes("characteristic"))
	for _, item := range append([]*fastjson.Value{data}, data.GetArray("other_instances")...) {
		r := Read{Key: Key{uuid, l.instance(item)}, Err: l.errorUnlessOK(item)}
		for l.read[r.Key] && !item.Exists("instance") {
			r.Instance++
		}
		l.require(!l.read[r.Key], "%s is read twice", r.Key)
		if r.Err == nil {
			r.Value = l.bytes(item.Get("value"))
		}
		l.read[r.Key], l.Reads = true, append(l.Reads, r)
	}
}

func (l *loader) addFailure(data *fastjson.Value) {
	f := Failure{Operation: string(data.GetStringBytes("operation")), Err: l.recordedError(data.Get("error"))}
	if hasText(data, "characteristic") {
		f.Key = new(l.key(data))
	} else if details := data.Get("error", "details"); hasText(details, "characteristic") {
		f.Key = new(l.key(details))
	}
	if f.Operation == "subscribe" && f.Key != nil {
		l.Subscriptions[*f.Key] = f.Err
	}
	l.Failures = append(l.Failures, f)
}

func (l *loader) errorUnlessOK(v *fastjson.Value) *ble.Error {
	if v.GetBool("ok") {
		return nil
	}
	return l.recordedError(v.Get("error"))
}

// recordedError gives an error as it was, with a hint of ours: a file cannot advise an agent.
func (l *loader) recordedError(v *fastjson.Value) *ble.Error {
	l.require(isError(v), "an error must have reason, message and exit_code")
	err := ble.Errorf(ble.Reason(v.GetStringBytes("reason")), "%s", v.GetStringBytes("message")).
		WithHint("This failure is what the capture recorded; a replay always repeats it.")
	// No file may make a failure exit as a success.
	if code := v.GetInt("exit_code"); code >= 1 && code <= 255 {
		err.ExitCode = code
	} else if err.ExitCode == 0 {
		err.ExitCode = ble.Errorf(ble.ProtocolError, "").ExitCode
	}
	if details := v.Get("details"); is(details, fastjson.TypeObject) {
		l.require(json.Unmarshal(details.MarshalTo(nil), &err.Details) == nil, "an error's details cannot be read")
	}
	return err
}
