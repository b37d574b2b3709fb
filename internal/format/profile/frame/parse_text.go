package frame

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

var (
	textToken    = scalar.LazyRegexp(`^(?:\{\{|\}\}|\{[^{}]*\}|[^{}]+)`)
	digitsFormat = scalar.LazyRegexp(`^([1-9]) digits?$`)
)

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
			piece, err := parseTextField(token)
			if err != nil {
				return err
			}
			*t = append(*t, piece)
		}
	}
	return nil
}

func parseTextField(token string) (part, error) {
	piece, format, err := parseField(token)
	piece.kind = decimalPart
	if format == "hex" {
		piece.kind = hexTextPart
	} else if width := digitsFormat().FindStringSubmatch(format); width != nil {
		piece.digits = int(width[1][0] - '0')
	} else if err == nil && format != "" {
		err = yamlfile.Invalid("unknown format %s", ble.Quote(format)).
			WithHint("In text, write a width such as {level as 3 digits}, or {nonce as hex}.")
	}
	return piece, err
}
