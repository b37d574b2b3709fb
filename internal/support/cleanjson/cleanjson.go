// Package cleanjson encodes results for an agent or a page.
package cleanjson

import (
	"bytes"
	"encoding/json"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Marshal is the JSON of v, with no hidden text in any string.
func Marshal(v any) []byte { return cleanStrings(Verbatim(v)) }

// Verbatim is the JSON of v as it is, with nothing escaped for HTML.
func Verbatim(v any) []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(v))
	return bytes.TrimSpace(encoded.Bytes())
}

// cleanStrings applies ble.CleanText to every string in a JSON document, so that no
// field, present or future, can carry hidden text from a device to a model.
func cleanStrings(document []byte) []byte {
	cleaned := make([]byte, 0, len(document))
	for {
		start := bytes.IndexByte(document, '"')
		if start < 0 {
			return append(cleaned, document...)
		}
		end, plain := start+1, true
		for ; document[end] != '"'; end++ {
			plain = plain && document[end] != '\\' && document[end] <= '~'
			if document[end] == '\\' {
				end++
			}
		}
		literal := document[start : end+1]
		if !plain {
			var text string
			must(json.Unmarshal(literal, &text))
			literal = Verbatim(ble.CleanText(text))
		}
		cleaned, document = append(append(cleaned, document[:start]...), literal...), document[end+1:]
	}
}

// must is for errors that only a mistake in this program's own types can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
