package diff

import (
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Section is a part of a capture.
type Section int

// The sections, most telling first. Handles stand apart from the table because one new
// attribute moves all that follow it.
const (
	Advertisement Section = iota
	Table
	Reads
	Errors
	Handles
	Notifications
)

// Place is where a change is.
type Place struct {
	Section Section
	// Path is a JSON Pointer into BLEA's tree of a capture.
	Path string
	// Subject names the place for people, as in "Battery Level (2a19)".
	Subject string
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// below goes further along the path, and keeps the subject.
func (p Place) below(segments ...string) Place {
	for _, segment := range segments {
		p.Path += "/" + pointerEscapes.Replace(segment)
	}
	return p
}

// Change is one difference.
type Change struct {
	Place
	// Before is nil for an addition, and After for a removal.
	Before, After *Value
	// Run is the run that a notification's change is in, and Offset its place there.
	Run    *Run
	Offset int
}

// Value is one side of a change.
type Value struct {
	// JSON is the value in BLEA's tree.
	JSON any
	// Data is the bytes, if it has any, and Decoded their meaning, if that is known.
	Data    *ble.Bytes
	Decoded *decode.Value
	// Lines describe a value without bytes. There are none if another change says it all.
	Lines []string
}

type object = map[string]any

func described(json any, format string, args ...any) *Value {
	return &Value{JSON: json, Lines: []string{fmt.Sprintf(format, args...)}}
}

func bytesValue(data []byte, decoded *decode.Value) *Value {
	spelt := new(ble.NewBytes(data))
	return &Value{JSON: spelt, Data: spelt, Decoded: decoded}
}

// title is a name with its number, or only the number if there is no name.
func title(name, number string) string {
	if name == "" {
		return number
	}
	return name + " (" + number + ")"
}

// instanceSuffix tells apart the things that share a UUID. It counts from 1.
func instanceSuffix(instance int, repeated bool) string {
	if !repeated {
		return ""
	}
	return fmt.Sprintf("#%d", instance+1)
}
