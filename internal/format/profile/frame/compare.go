package frame

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Key identifies a rendered frame by its endpoint and its bytes, with any counter at 0. It can be a map's key.
type Key struct {
	program.Endpoint
	value string
}

// KeyOf returns the frame's Key.
func KeyOf(f program.Frame) Key { return Key{f.Endpoint, string(f.Bytes(0))} }

// Equal reports whether two frames send the same bytes to the same endpoint.
func Equal(a, b program.Frame) bool { return KeyOf(a) == KeyOf(b) }

// Contains reports whether one of frames is Equal to frame.
func Contains(frames []program.Frame, frame program.Frame) bool {
	return slices.ContainsFunc(frames, func(other program.Frame) bool { return Equal(frame, other) })
}

// Describe puts frames into words, for an error message.
func Describe(frames ...program.Frame) string {
	return strings.Join(lists.Map(frames, func(f program.Frame) string {
		return fmt.Sprintf("[% X] to %s", f.Bytes(0), f.Characteristic.Compact())
	}), " and ")
}
