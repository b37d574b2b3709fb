package diff

import (
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Section is a part of a capture.
type Section int

// The sections, in the order in which their changes are listed. Handles are apart from the table, and come late,
// because one new attribute changes the handles of all that follow it.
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

// below returns the place with the segments added to its path. The subject stays the same.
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
	// Run and Offset are set for a notification: the run of changes that it is in, and its index in that run.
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
	// Lines describe, for people, a value that has no bytes. They are empty if another change already says the same.
	Lines []string
}

type object = map[string]any

// described returns a value with one line of description.
func described(json any, format string, args ...any) *Value {
	return &Value{JSON: json, Lines: []string{fmt.Sprintf(format, args...)}}
}

func bytesValue(data []byte, decoded *decode.Value) *Value {
	encoded := new(ble.NewBytes(data))
	return &Value{JSON: encoded, Data: encoded, Decoded: decoded}
}

// title is a name with its number, or only the number if there is no name.
func title(name, number string) string {
	if name == "" {
		return number
	}
	return name + " (" + number + ")"
}

// instanceSuffix is #1, #2 and so on if the UUID is repeated, and otherwise empty. instance counts from 0.
func instanceSuffix(instance int, repeated bool) string {
	if !repeated {
		return ""
	}
	return fmt.Sprintf("#%d", instance+1)
}
