// Package asciijson writes JSON that is all ASCII. Its strings keep their exact value, but it is safe to print on a
// terminal, and no reader can split one of its lines at a Unicode line break.
package asciijson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"
)

// Line encodes v, and ends it with a newline.
func Line(v any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	line := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r <= '~' {
			line = append(line, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return line, nil
}
