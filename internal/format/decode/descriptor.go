package decode

import (
	"cmp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// Descriptor decodes a descriptor's value, or returns nil if it knows no layout for uuid.
func Descriptor(uuid ble.UUID, data []byte) *Value { return decodeAssigned(descriptors, uuid, data) }

// descriptors holds the layouts of descriptors. Those up to 0x2904 follow the Core Specification, Vol 3, Part G, 3.3.3.
var descriptors = map[uint16]layout{
	0x2900: switches("characteristic_extended_properties", "reliable_write", "writable_auxiliaries"),
	0x2901: {"characteristic_user_description", func(r *reader) { r.text("description", len(r.data)) }},
	0x2902: switches("client_characteristic_configuration", "notifications", "indications"),
	0x2903: switches("server_characteristic_configuration", "broadcasts"),
	0x2904: {"characteristic_presentation_format", readPresentationFormat},
	0x2908: {"report_reference", readReportReference},
	0x2909: oneNumber("number_of_digitals", u8),
}

// switches returns the layout of a 16-bit value whose lowest bits are the named booleans.
func switches(format string, names ...string) layout {
	return layout{format, func(r *reader) {
		f := r.flags(2)
		for bit, name := range names {
			r.add(name, f.has(bit), "")
		}
	}}
}

func readPresentationFormat(r *reader) {
	if code := r.raw("format", 1); isValueFormat(code) {
		r.add("format", valueFormats[code].name, "")
	} else {
		r.addReserved("format", code)
	}
	r.number("exponent", s8)
	r.add("unit", cmp.Or(assigned.UnitSymbol(uint16(r.raw("unit", 2))), "unitless"), "")
	r.number("namespace", u8)
	r.number("description", u16)
}

var reportTypes = []string{1: "input", "output", "feature"}

func readReportReference(r *reader) {
	r.number("report_id", u8)
	r.choice("report_type", reportTypes)
}
