package frame

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// part is one piece of a frame. Exactly one of literal, field, counter and checksum is set.
type part struct {
	literal []byte

	field *expression.Expr
	// A field is written in the layout of number, unless decimal is set. Then it is written as decimal text
	// of exactly digits characters, or of any length if digits is 0.
	number  scalar.NumberType
	decimal bool
	digits  int

	counter bool
	// checksum gets its At when the frame is rendered. A To of -1 means that it covers the bytes up to itself.
	checksum *program.Checksum
}

// hexTemplate is a frame written as hex, such as `55 {level} {speed as u16le} 00*4 counter sum[1:]`.
type hexTemplate []part

var (
	hexToken      = scalar.LazyRegexp(`^(\{[^{}]*\}|[^\s{}*]+)(?:\*(\d+))?\s*`)
	checksumToken = scalar.LazyRegexp(`^(sum|negated_sum|xor)(?:\[(\d{0,3}):(\d{0,3})\])?$`)
	textToken     = scalar.LazyRegexp(`^(?:\{\{|\}\}|\{[^{}]*\}|[^{}]+)`)
	digitsFormat  = scalar.LazyRegexp(`^([1-9]) digits?$`)
)

func (t *hexTemplate) UnmarshalText(text []byte) error {
	for rest := strings.TrimSpace(string(text)); rest != ""; {
		token := hexToken().FindStringSubmatch(rest)
		if token == nil {
			return yamlfile.Invalid("cannot read the frame from %s", ble.Quote(rest)).
				WithHint("Close each { with }, and write a repeat as 00*4.")
		}
		rest = rest[len(token[0]):]
		piece, err := parseHexPart(token[1])
		if err != nil {
			return err
		}
		times, err := strconv.Atoi(cmp.Or(token[2], "1"))
		mostTimes := (ble.MaxValueLength - len(*t)) / max(len(piece.literal), 1)
		if err != nil || times < 1 || times > mostTimes {
			return yamlfile.Invalid("the frame must have 1 to %d bytes, and a repeat at least 1", ble.MaxValueLength)
		}
		for range times {
			*t = append(*t, piece)
		}
	}
	return nil
}

func parseHexPart(token string) (piece part, err error) {
	switch {
	case token[0] == '{':
		piece, format, err := parseField(token)
		if err == nil && format != "" {
			err = piece.number.UnmarshalText([]byte(format))
		}
		return piece, err
	case token == "counter":
		return part{counter: true}, nil
	}
	if span := checksumToken().FindStringSubmatch(token); span != nil {
		from, _ := strconv.Atoi(cmp.Or(span[2], "0"))
		to, _ := strconv.Atoi(cmp.Or(span[3], "-1"))
		return part{checksum: &program.Checksum{Kind: program.ChecksumKind(span[1]), From: from, To: to}}, nil
	}
	piece.literal, err = ble.ParseHex(token)
	if err != nil || len(piece.literal) == 0 {
		return piece, yamlfile.Invalid("%s in the frame is not hex", ble.Quote(token)).
			WithHint("Write two digits for each byte, a variable in braces such as {level}, " +
				"or counter, sum, negated_sum or xor.")
	}
	return piece, nil
}

// parseField reads `{expression}` or `{expression as format}`.
func parseField(token string) (piece part, format string, err error) {
	source, format, _ := strings.Cut(token[1:len(token)-1], " as ")
	piece.field = &expression.Expr{}
	return piece, strings.TrimSpace(format), piece.field.UnmarshalText([]byte(source))
}

// textTemplate is a frame written as text, such as `Speed:{level as 2 digits};`.
type textTemplate []part

func (t *textTemplate) UnmarshalText(text []byte) error {
	for rest := string(text); rest != ""; {
		token := textToken().FindString(rest)
		rest = rest[len(token):]
		switch {
		case token == "":
			return yamlfile.Invalid("cannot read the frame from %s", ble.Quote(rest)).
				WithHint("Close each { with }, and write a brace itself as {{ or }}.")
		case token == "{{" || token == "}}":
			*t = append(*t, part{literal: []byte(token[:1])})
		case token[0] != '{':
			*t = append(*t, part{literal: []byte(token)})
		default:
			piece, err := parseDecimalField(token)
			if err != nil {
				return err
			}
			*t = append(*t, piece)
		}
	}
	return nil
}

func parseDecimalField(token string) (part, error) {
	piece, format, err := parseField(token)
	piece.decimal = true
	if width := digitsFormat().FindStringSubmatch(format); width != nil {
		piece.digits = int(width[1][0] - '0')
	} else if err == nil && format != "" {
		err = yamlfile.Invalid("unknown format %s", ble.Quote(format)).
			WithHint("In text, write a width such as {level as 3 digits}.")
	}
	return piece, err
}
