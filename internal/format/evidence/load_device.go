package evidence

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// device reads the "device" field of an advertisement event.
func (l *loader) device(v *jsonValue) Device {
	d := Device{
		Identifier:       string(v.get("identifier").text()),
		Name:             optionalText(v.get("name")),
		LocalName:        optionalText(v.get("local_name")),
		RSSI:             optionalDBM(v.get("rssi")),
		TxPower:          optionalDBM(v.get("tx_power")),
		ManufacturerData: map[uint16][]byte{},
		ServiceData:      map[ble.UUID][]byte{},
	}
	for item := range v.get("service_uuids").items() {
		d.ServiceUUIDs = append(d.ServiceUUIDs, l.uuid(item.text()))
	}
	for field := range v.get("manufacturer_data").fields() {
		d.ManufacturerData[l.companyID(string(field.key))] = l.bytes(field)
	}
	for field := range v.get("service_data").fields() {
		d.ServiceData[l.uuid(field.key)] = l.bytes(field)
	}
	return d
}

func optionalText(v *jsonValue) *string {
	if !v.is(jx.String) {
		return nil
	}
	return new(string(v.text()))
}

// optionalDBM rounds a signal strength to a whole number, within 16 bits.
func optionalDBM(v *jsonValue) *int {
	if !v.is(jx.Number) {
		return nil
	}
	dBm, _ := strconv.ParseFloat(string(v.content), 64) // a number that is too large gives an infinity
	return new(int(math.Round(min(max(dBm, math.MinInt16), math.MaxInt16))))
}

// companyID reads hex such as 0x004c, or decimal. It refuses 0076, which Go would read as octal.
func (l *loader) companyID(text string) uint16 {
	id, err := strconv.ParseUint(text, 0, 16)
	isOctal := len(text) > 1 && text[0] == '0' && text[1] <= '9'
	l.require(err == nil && !isOctal, "%s is not a company id such as 0x004c", ble.Quote(text))
	return uint16(id)
}

// profile reads the data of a profile event.
func (l *loader) profile(v *jsonValue) *Profile {
	mtu, _ := v.get("mtu").integer()
	p := &Profile{
		Table:            &ble.Table{Partial: v.get("partial").isTrue()},
		SyntheticHandles: v.get("synthetic_handles").isTrue(),
		MTU:              max(mtu, 0),
		Descriptors:      map[ble.Ref][]byte{},
	}
	for _, s := range l.attributes(p, v.get("services")) {
		service := &ble.Service{UUID: s.uuid, Handle: s.handle}
		for _, c := range l.attributes(p, s.get("characteristics")) {
			service.Characteristics = append(service.Characteristics, l.characteristic(p, s.uuid, c))
		}
		p.Table.Services = append(p.Table.Services, service)
	}
	return p
}

// characteristic reads one characteristic of a table. It adds its descriptors' values to p.
func (l *loader) characteristic(p *Profile, service ble.UUID, c attribute) *ble.Characteristic {
	properties := ble.Properties{}
	for property := range c.get("properties").items() {
		properties = append(properties, ble.Property(strings.ToLower(string(property.text()))))
	}
	slices.Sort(properties)
	char := &ble.Characteristic{
		Ref:        ble.NewRef(),
		UUID:       c.uuid,
		Service:    service,
		Handle:     c.handle,
		Properties: slices.Compact(properties),
	}
	for _, d := range l.attributes(p, c.get("descriptors")) {
		descriptor := &ble.Descriptor{Ref: ble.NewRef(), UUID: d.uuid, Handle: d.handle}
		char.Descriptors = append(char.Descriptors, descriptor)
		if d.has("value") {
			p.Descriptors[descriptor.Ref] = l.bytes(d.get("value"))
		}
	}
	return char
}

// attribute is a service, a characteristic or a descriptor in a file, with its UUID and handle already read.
type attribute struct {
	*jsonValue
	uuid   ble.UUID
	handle int
}

// attributes returns the items of one list in a table, in handle order. If an item has no handle, it marks all the
// handles of p as synthetic.
func (l *loader) attributes(p *Profile, list *jsonValue) []attribute {
	var attributes []attribute
	for item := range list.items() {
		handle, isInteger := item.get("handle").integer()
		l.require(isInteger || !item.has("handle"), "a handle is not a whole number")
		if !isInteger {
			p.SyntheticHandles = true
		}
		attributes = append(attributes, attribute{item, l.uuid(item.get("uuid").text()), handle})
	}
	slices.SortStableFunc(attributes, func(a, b attribute) int { return cmp.Compare(a.handle, b.handle) })
	return attributes
}
