// Package cleanjson encodes results as JSON for an agent or a page, without the hidden text that a device may send.
package cleanjson

import (
	"bytes"
	"encoding/json"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Marshal returns the JSON of v, with hidden text removed from every string.
func Marshal(v any) []byte { return cleanStrings(Verbatim(v)) }

// Verbatim returns the JSON of v, with its strings unchanged and nothing escaped for HTML.
func Verbatim(v any) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(v))
	return bytes.TrimSpace(encoded.Bytes())
}

// cleanStrings applies ble.CleanText to every string in a JSON document, so that no
// field, present or future, can carry hidden text from a device to a model. A field named text keeps its lines.
func cleanStrings(document []byte) []byte {
	cleaned := make([]byte, 0, len(document))
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(cleaned, document...)
		}
		end := start + 1
		plain := true
		for ; document[end] != '"'; end++ {
			plain = plain && document[end] != '\\' && document[end] <= '~'
			if document[end] == '\\' {
				end++
			}
		}
		cleaned = append(cleaned, document[:start]...)
		literal := document[start : end+1]
		if !plain {
			var text string
			must(json.Unmarshal(literal, &text))
			clean := ble.CleanText
			if bytes.HasSuffix(cleaned, []byte(`,"text":`)) {
				clean = ble.CleanLines
			}
			literal = Verbatim(clean(text))
		}
		cleaned = append(cleaned, literal...)
		document = document[end+1:]
	}
}

// must is for errors that only a mistake in this program's own types can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
