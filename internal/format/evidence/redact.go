package evidence

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// RedactedID replaces the device's identifier in a redacted capture. BLEA uses the same text.
const RedactedID = "redacted:device-1"

// Redactor removes one device's identifier, in every form that it can recognise. Inside a value it puts zeros in the
// identifier's place, so that lengths and layouts do not change. A nil Redactor changes nothing.
type Redactor struct {
	id string
	// binary holds the identifier's bytes in each order and padding that devices use.
	binary [][]byte
	// asText matches the whole identifier in text.
	asText *regexp.Regexp
	// tail matches an address's last three to five bytes in text, as in the name ATC_A1B2C3.
	tail *regexp.Regexp
	// lastPair matches an address's last two bytes in text.
	lastPair *regexp.Regexp
}

// anyAddress matches other devices' addresses in an error's message.
var anyAddress = regexp.MustCompile(`\b[[:xdigit:]]{2}(?::[[:xdigit:]]{2}){5}\b`)

// NewRedactor returns the Redactor for an identifier, which is empty if the device was never found.
func NewRedactor(id string) *Redactor {
	const minIDLength = 6 // a shorter opaque id would match by chance
	r := &Redactor{id: id}
	raw, isAddress := ble.Address(id)
	if uuid, err := ble.ParseUUID(ble.OwnID(id)); !isAddress && err == nil && !uuid.OnBase() {
		raw = uuid[:]
	}
	var spellings []string
	if len(id) >= minIDLength {
		spellings = append(spellings, regexp.QuoteMeta(id))
	}
	if raw != nil {
		r.binary = [][]byte{raw}
	}
	if isAddress {
		// A System ID holds the address in two halves (GATT Specification Supplement, System ID).
		for _, padding := range [][]byte{{0xff, 0xfe}, {0xfe, 0xff}, {0xff, 0xff}, {0, 0}} {
			r.binary = append(r.binary, slices.Concat(raw[:3], padding, raw[3:]))
		}
		// Windows gives an address as one decimal number.
		number := binary.BigEndian.Uint64(append([]byte{0, 0}, raw...))
		spellings = append(spellings, fmt.Sprint(number))
		r.tail = eitherOrder(raw[1:], raw[2:], raw[3:])
		r.lastPair = eitherOrder(raw[4:])
	}
	for _, form := range r.binary {
		r.binary = append(r.binary, reversed(form))
		spellings = append(spellings, hexPattern(form), hexPattern(reversed(form)))
	}
	if spellings != nil {
		r.asText = regexp.MustCompile(`(?i)` + strings.Join(spellings, "|"))
	}
	return r
}

func reversed(value []byte) []byte {
	value = slices.Clone(value)
	slices.Reverse(value)
	return value
}

// eitherOrder matches the values as hex text, forwards or backwards. An earlier value is preferred.
func eitherOrder(values ...[]byte) *regexp.Regexp {
	var spellings []string
	for _, value := range values {
		spellings = append(spellings, hexPattern(value), hexPattern(reversed(value)))
	}
	return regexp.MustCompile(`(?i)` + strings.Join(spellings, "|"))
}

// hexPattern matches value in hex, with any usual separator between its bytes.
func hexPattern(value []byte) string {
	return strings.ReplaceAll(fmt.Sprintf("% x", value), " ", `[-:_., ]{0,2}(?:0x)?`)
}

var alphanumeric = regexp.MustCompile(`(?i)0x|[a-z0-9]`)

// zeroDigits replaces each letter and digit with 0. It keeps separators, and any 0x.
func zeroDigits(spelling []byte) []byte {
	return alphanumeric.ReplaceAllFunc(spelling, func(match []byte) []byte { return append([]byte{'0'}, match[1:]...) })
}

// zeroBinary puts zeros where value has the identifier as bytes.
func (r *Redactor) zeroBinary(value []byte) []byte {
	for _, form := range r.binary {
		value = bytes.ReplaceAll(value, form, make([]byte, len(form)))
	}
	return value
}

// bytes puts zeros where value has the identifier, as bytes or as text.
func (r *Redactor) bytes(value []byte) []byte {
	if r == nil {
		return value
	}
	value = r.zeroBinary(value)
	if r.asText != nil {
		value = r.asText.ReplaceAllFunc(value, zeroDigits)
	}
	if r.tail != nil {
		value = r.zeroTails(value)
	}
	return value
}

// uuidOrTime matches UUIDs and timestamps. They often have an address's last digits by chance, and a capture is
// unusable if they are altered.
var uuidOrTime = regexp.MustCompile(
	`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?`)

// zeroTails removes the address's last bytes from text, even where they directly follow a word, as in BandB2C3.
func (r *Redactor) zeroTails(value []byte) []byte {
	// Every longer tail contains the last pair, so this one check passes over most values.
	if !r.lastPair.Match(value) {
		return value
	}
	clean := r.tail.ReplaceAllFunc(value, zeroDigits)
	for _, match := range r.lastPair.FindAllIndex(clean, -1) {
		start, end := match[0], match[1]
		if !matchesByChance(clean, start, end) {
			copy(clean[start:], zeroDigits(clean[start:end]))
		}
	}
	// Put back any UUID or timestamp that was altered.
	for _, match := range uuidOrTime.FindAllIndex(value, -1) {
		copy(clean[match[0]:], value[match[0]:match[1]])
	}
	return clean
}

// matchesByChance reports whether the match from start to end is only the middle of a word or of a number.
func matchesByChance(text []byte, start, end int) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	if start == 0 || end == len(text) {
		return false
	}
	withNeighbours := text[start-1 : end+1]
	madeOf := func(characters string) bool { return len(bytes.Trim(withNeighbours, characters)) == 0 }
	inWord := madeOf(letters+"_") && strings.Contains(letters, string(text[end]))
	inNumber := madeOf(digits + ".")
	return inWord || inNumber
}

// uuid puts zeros where a UUID has the address. Time-based UUIDs end in it, and so do some vendors' own.
func (r *Redactor) uuid(u ble.UUID) ble.UUID {
	if r == nil || u.OnBase() {
		return u
	}
	return ble.UUID(r.zeroBinary(u[:]))
}

// text returns RedactedID for the identifier itself, or for a selector of it. In other text it puts zeros for the
// identifier, and for any address.
func (r *Redactor) text(text string) string {
	const uuidLength = 36
	prefix, rest := "", text
	if strings.HasPrefix(strings.ToLower(text), "id:") {
		prefix, rest = "id:", text[len("id:"):]
	}
	isID := r.id != "" && ble.CanonicalID(rest) == ble.CanonicalID(r.id)
	// A very short identifier has no pattern. It is only replaced after "id:", where it cannot be there by chance.
	if isID && (r.asText != nil || prefix != "") {
		return prefix + RedactedID
	}
	if u, err := ble.ParseUUID(text); err == nil && len(text) == uuidLength {
		return r.uuid(u).String()
	}
	return string(r.bytes([]byte(anyAddress.ReplaceAllString(text, "00:00:00:00:00:00"))))
}

// Advertisement returns adv without the identifier.
func (r *Redactor) Advertisement(adv ble.Advertisement) ble.Advertisement {
	if r == nil {
		return adv
	}
	clean := adv
	clean.ID = RedactedID
	clean.Name = r.text(adv.Name)
	clean.SystemName = r.text(adv.SystemName)
	clean.ServiceUUIDs = nil
	clean.ManufacturerData = map[uint16][]byte{}
	clean.ServiceData = map[ble.UUID][]byte{}
	for _, service := range adv.ServiceUUIDs {
		clean.ServiceUUIDs = append(clean.ServiceUUIDs, r.uuid(service))
	}
	for company, data := range adv.ManufacturerData {
		// Some devices put the address where the company id belongs.
		whole := r.bytes(append(binary.LittleEndian.AppendUint16(nil, company), data...))
		clean.ManufacturerData[binary.LittleEndian.Uint16(whole)] = whole[2:]
	}
	for service, data := range adv.ServiceData {
		clean.ServiceData[r.uuid(service)] = r.bytes(data)
	}
	return clean
}

// tree redacts a value of any type. It works on the value's JSON, so that no field can be forgotten.
func (r *Redactor) tree(v any) any {
	if r == nil {
		return v
	}
	var generic any
	copyThroughJSON(v, &generic)
	return r.walk(generic)
}

// walk redacts decoded JSON.
func (r *Redactor) walk(v any) any {
	switch v := v.(type) {
	case string:
		return r.text(v)
	case []any:
		for i := range v {
			v[i] = r.walk(v[i])
		}
	case object:
		if digits, isBytes := v["hex"].(string); isBytes && v["base64"] != nil {
			value, _ := hex.DecodeString(digits) // it was written by ble.NewBytes
			return ble.NewBytes(r.bytes(value))
		}
		clean := object{}
		for key, value := range v {
			if key != "observed" { // the list of other devices in range is left out
				clean[r.text(key)] = r.walk(value)
			}
		}
		return clean
	}
	return v
}

// Redacted returns a copy of v without the identifier. It is for the parts of a result, which all encode as JSON.
func Redacted[T any](r *Redactor, v T) (clean T) {
	if r == nil {
		return v
	}
	copyThroughJSON(r.tree(v), &clean)
	return clean
}

// copyThroughJSON is only given our own plain types, so a failure is a bug, and it panics.
func copyThroughJSON(from, to any) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, to)
	}
	if err != nil {
		panic(err)
	}
}
