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

// RedactedID stands for the device's identifier, as in BLEA.
const RedactedID = "redacted:device-1"

// Redactor removes one device's identifier wherever it is spelt. Inside a value it
// puts zeros in its place, so that lengths and layouts stay. A nil Redactor changes nothing.
type Redactor struct {
	id string
	// binary holds the identifier's bytes in each order and padding that devices use.
	binary [][]byte
	// spelt matches it as text. tail matches an address's last three to five bytes, which names such as
	// ATC_A1B2C3 end in, and lastPair its last two.
	spelt, tail, lastPair *regexp.Regexp
}

// anyAddress catches other devices' addresses in an error's message.
var anyAddress = regexp.MustCompile(`\b[[:xdigit:]]{2}(?::[[:xdigit:]]{2}){5}\b`)

// NewRedactor takes an identifier, which may be empty if the device was never found.
func NewRedactor(id string) *Redactor {
	const shortestTelling = 6 // a shorter opaque id would match by chance
	r := &Redactor{id: id}
	raw, isAddress := ble.Address(id)
	if uuid, err := ble.ParseUUID(ble.OwnID(id)); !isAddress && err == nil && !uuid.OnBase() {
		raw = uuid[:]
	}
	var spellings []string
	if len(id) >= shortestTelling {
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
		spellings = append(spellings, fmt.Sprint(binary.BigEndian.Uint64(append([]byte{0, 0}, raw...)))) // as Windows has it
		r.tail, r.lastPair = eitherOrder(raw[1:], raw[2:], raw[3:]), eitherOrder(raw[4:])
	}
	for _, form := range r.binary {
		r.binary = append(r.binary, reversed(form))
		spellings = append(spellings, hexPattern(form), hexPattern(reversed(form)))
	}
	if spellings != nil {
		r.spelt = regexp.MustCompile(`(?i)` + strings.Join(spellings, "|"))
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

func zeroDigits(spelling []byte) []byte {
	return alphanumeric.ReplaceAllFunc(spelling, func(digit []byte) []byte { return append([]byte{'0'}, digit[1:]...) })
}

func (r *Redactor) bytes(value []byte) []byte {
	if r == nil {
		return value
	}
	for _, form := range r.binary {
		value = bytes.ReplaceAll(value, form, make([]byte, len(form)))
	}
	if r.spelt != nil {
		value = r.spelt.ReplaceAllFunc(value, zeroDigits)
	}
	if r.tail != nil {
		value = r.zeroTails(value)
	}
	return value
}

// uuidOrTime matches text that is full of hex digits, and that a capture needs whole.
var uuidOrTime = regexp.MustCompile(
	`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?`)

// zeroTails removes the address's last bytes from text, even where they run on from a word, as in BandB2C3.
func (r *Redactor) zeroTails(value []byte) []byte {
	// Every longer tail holds the last pair, and most values have neither.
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
	for _, match := range uuidOrTime.FindAllIndex(value, -1) {
		copy(clean[match[0]:], value[match[0]:match[1]])
	}
	return clean
}

// matchesByChance reports whether two bytes' worth of digits are only the middle of a word or of a number.
func matchesByChance(text []byte, start, end int) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	if start == 0 || end == len(text) {
		return false
	}
	withNeighbours := text[start-1 : end+1]
	return len(bytes.Trim(withNeighbours, letters+"_")) == 0 && strings.Contains(letters, string(text[end])) ||
		len(bytes.Trim(withNeighbours, digits+".")) == 0
}

// uuid covers time-based UUIDs, and some vendors' own, which end in the address.
func (r *Redactor) uuid(u ble.UUID) ble.UUID {
	if r == nil || u.OnBase() {
		return u
	}
	value := u[:]
	for _, form := range r.binary {
		value = bytes.ReplaceAll(value, form, make([]byte, len(form)))
	}
	return ble.UUID(value)
}

func (r *Redactor) text(text string) string {
	const uuidLength = 36
	prefix, rest := "", text
	if strings.HasPrefix(strings.ToLower(text), "id:") {
		prefix, rest = "id:", text[len("id:"):]
	}
	if r.id != "" && ble.CanonicalID(rest) == ble.CanonicalID(r.id) && (r.spelt != nil || prefix != "") {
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
	clean.ID, clean.Name, clean.SystemName = RedactedID, r.text(adv.Name), r.text(adv.SystemName)
	clean.ServiceUUIDs, clean.ManufacturerData, clean.ServiceData = nil, map[uint16][]byte{}, map[ble.UUID][]byte{}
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

// tree redacts any value by way of its JSON, so that no field can be forgotten.
func (r *Redactor) tree(v any) any {
	if r == nil {
		return v
	}
	var generic any
	recode(v, &generic)
	return r.walk(generic)
}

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
			if key != "observed" { // other devices
				clean[r.text(key)] = r.walk(value)
			}
		}
		return clean
	}
	return v
}

// Redacted returns a copy of a part of a result, without the identifier.
func Redacted[T any](r *Redactor, v T) (clean T) {
	if r == nil {
		return v
	}
	recode(r.tree(v), &clean)
	return clean
}

// recode is for our own plain types, which always encode.
func recode(from, to any) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, to)
	}
	if err != nil {
		panic(err)
	}
}
