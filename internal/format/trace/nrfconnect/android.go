package nrfconnect

import (
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
)

// One request takes up to four lines, of which a log that was saved at a higher level lacks the first one or two:
//
//	V  Writing request to characteristic UUID
//	D  gatt.writeCharacteristic(UUID, value=0x0102)
//	I  Data written to UUID, value: (0x) 01-02
//	A  "(0x) 01-02" sent
var (
	// A value that is printable is followed by its text.
	valueLine = pattern(`^(notification received from|indication received from|read response received from|` +
		`data written to)\s+(descr\.\s*)?(UUID),\s*value(?:\s*\(0x\))?:\s*([^,"]*)`)
	requestLine = pattern(`^(reading|writing)\s+(request to|command to|)\s*(characteristic|descriptor)\s+(UUID)`)
	callLine    = pattern(`^gatt\.write(characteristic|descriptor)\((UUID),\s*value=([^,)]*)`)
	// Only this line says which characteristic's descriptor is about to be written.
	subscribeLine = pattern(`^(?:en|dis)abling (?:notifications|indications)\b.* for (UUID)`)
	connectedLine = pattern(`^connected to\b\s*(\S*)`)
	endLine       = pattern(
		`^(?:\[callback\] connection state changed with status: (\d+) and new state: disconnected|` +
			`connection terminated by peer \(status (\d+)\)|error (\d+) \(0x\w+\): gatt conn )`,
	)
	errorLine = pattern(`^error (\d+) \(0x`)
	mtuLine   = pattern(`^mtu changed to:? (\d+)`)
)

var androidMessages = []message{
	{valueLine, (*reader).takeValue},
	{requestLine, (*reader).takeRequest},
	{callLine, (*reader).takeCall},
	{subscribeLine, func(r *reader, found []string) {
		owner := r.of(trace.Notification, found[1], false).Characteristic
		r.ask(r.ofDescriptor(trace.Write, ble.ClientConfiguration, owner))
	}},
	{connectedLine, func(r *reader, found []string) {
		r.setAddress(found[1])
		r.connect()
	}},
	{pattern(`^services discovered`), func(r *reader, _ []string) { r.beginListing() }},
	{mtuLine, func(r *reader, found []string) {
		if mtu, _ := strconv.Atoi(found[1]); mtu >= ble.MinMTU && mtu <= 0xffff {
			r.emit(trace.Event{Kind: trace.MTU, MTU: mtu})
		}
	}},
	{endLine, func(r *reader, found []string) { r.lose(found[1] + found[2] + found[3]) }},
	{errorLine, func(r *reader, found []string) { r.refuse(code(found[1])) }},
	{pattern(`^exception occurred`), func(r *reader, _ []string) { r.withdraw() }},
	{pattern(`^disconnected\b`), func(r *reader, _ []string) { r.disconnect() }},
}

// code reads a status of Android's. It is 0 for one that is Android's own, and so is not what the device sent.
func code(digits string) byte {
	const generalFailure, authenticationFailure = 0x85, 0x89
	status, err := strconv.ParseUint(digits, 10, 8)
	if err != nil || status == generalFailure || status == authenticationFailure {
		return 0
	}
	return byte(status)
}

var kindsByWord = map[string]trace.Kind{
	"notification": trace.Notification, "indication": trace.Indication,
	"read": trace.Read, "reading": trace.Read, "data": trace.Write, "writing": trace.Write,
}

func kindOf(words string) trace.Kind { return kindsByWord[strings.ToLower(strings.Fields(words)[0])] }

func (r *reader) takeValue(found []string) {
	e := r.of(kindOf(found[1]), found[3], found[2] != "")
	hex := strings.TrimSpace(found[4])
	if strings.EqualFold(hex, "0 bytes") || strings.EqualFold(hex, "null") {
		hex = ""
	}
	// Without a line break, only the second line would show that the value is whole.
	r.complete(e, r.value(hex, r.repeatsValues))
}

func (r *reader) takeRequest(found []string) {
	e := r.of(kindOf(found[1]), found[4], strings.EqualFold(found[3], "descriptor"))
	if kindOfWrite := strings.ToLower(found[2]); kindOfWrite != "" {
		e.Response = kindOfWrite == "request to"
	}
	r.ask(e)
}

func (r *reader) takeCall(found []string) {
	e := r.of(trace.Write, found[2], strings.EqualFold(found[1], "descriptor"))
	r.send(e, r.value(found[3], true))
}

// of returns an event of the characteristic or the descriptor with a UUID that a pattern has matched.
func (r *reader) of(kind trace.Kind, uuid string, isDescriptor bool) trace.Event {
	parsed := uuidOf(uuid)
	if isDescriptor {
		return r.ofDescriptor(kind, parsed, nil)
	}
	return r.ofCharacteristic(kind, parsed)
}
