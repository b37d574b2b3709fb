package evidence

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/transform"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// shortcut reads a notification, which is nearly every line of a large file, without parsing
// JSON. It picks out the values, writes the line that we or BLEA would write for them, and
// takes the line only if it is that one. So it accepts nothing that the rules would refuse.
type shortcut struct {
	lossy                 transform.Transformer
	value, text, expected []byte
}

func (s *shortcut) take(line []byte, r *rules) (e event, taken bool) {
	const uuidLength = 36
	if r.report.EventCount == 0 || r.report.Status != "" {
		return e, false
	}
	want := append(append(append(s.expected[:0], `{"capture_id":"`...), r.report.CaptureID...), `","data":{"characteristic":"`...)
	rest, found := bytes.CutPrefix(line, want)
	if !found || len(rest) < uuidLength {
		return e, false
	}
	source, uuidErr := uuid.ParseBytes(rest[:uuidLength])
	_, digits, _ := bytes.Cut(rest, []byte(`hex":"`))
	digits, _, _ = bytes.Cut(digits, []byte(`"`))
	value, hexErr := hex.AppendDecode(s.value[:0], digits)
	if s.value = value; uuidErr != nil || hexErr != nil {
		return e, false
	}
	want = append(append(want, rest[:uuidLength]...), `","value":{`...)
	want = s.appendSpellings(want, digits, bytes.HasPrefix(line[min(len(want), len(line)):], []byte(`"base64"`)))
	want = append(want, `}},"kind":"`+kindNotification+`","schema_version":"`+SchemaVersion+`","sequence":`...)
	s.expected = append(strconv.AppendInt(want, int64(r.report.EventCount+1), 10), `,"timestamp":"`...)
	stamp, found := bytes.CutPrefix(line, s.expected)
	if !found || !bytes.HasSuffix(stamp, []byte(`Z"}`)) || e.at.UnmarshalText(stamp[:len(stamp)-len(`"}`)]) != nil {
		return e, false
	}
	r.count(kindNotification)
	e.kind, e.source, e.value = kindNotification, ble.UUID(source), value
	return e, true
}

// appendSpellings writes the keys of a bytes object, sorted as BLEA does or else in our order.
func (s *shortcut) appendSpellings(to, digits []byte, sorted bool) []byte {
	if sorted {
		to = base64.StdEncoding.AppendEncode(append(to, `"base64":"`...), s.value)
		to = append(append(to, `","hex":"`...), digits...)
		to = strconv.AppendInt(append(to, `","length":`...), int64(len(s.value)), 10)
	} else {
		to = strconv.AppendInt(append(to, `"length":`...), int64(len(s.value)), 10)
		to = append(append(to, `,"hex":"`...), digits...)
		to = append(base64.StdEncoding.AppendEncode(append(to, `","base64":"`...), s.value), '"')
	}
	s.text, _, _ = transform.Append(s.lossy, s.text[:0], s.value) // as in ble.LossyText, it never fails
	to = append(to, `,"utf8":"`...)
	for text := s.text; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		to, text = appendEscaped(to, r), text[size:]
	}
	return append(to, '"')
}

// appendEscaped writes one character of a JSON string in ASCII.
func appendEscaped(to []byte, r rune) []byte {
	const digits = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(to, '\\', byte(r))
	case r >= ' ' && r <= '~':
		return append(to, byte(r))
	case r >= '\b' && r <= '\r' && r != '\v':
		return append(to, '\\', "btnvfr"[r-'\b'])
	case r > math.MaxUint16:
		high, low := utf16.EncodeRune(r)
		return appendEscaped(appendEscaped(to, high), low)
	default:
		return append(to, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
	}
}
