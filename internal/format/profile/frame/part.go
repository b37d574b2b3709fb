package frame

import (
	"crypto/md5" //nolint:gosec // some devices sign their frames with it
	"crypto/sha256"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

type partKind int

const (
	literalPart partKind = iota
	// A field is a number in a layout, a number as decimal text, or bytes as hex text. A variable that holds bytes
	// gives those bytes in the first two.
	fieldPart
	decimalPart
	hexTextPart
	counterPart
	lengthPart
	checksumPart
	digestPart
	// framePart stands for some of the frame's own bytes, within the input of a checksum or a digest.
	framePart
)

// part is one piece of a frame. Its kind says which of the other fields count.
type part struct {
	kind    partKind
	literal []byte

	field *expression.Expr
	// number is the layout of a field, a counter, a length or a checksum.
	number scalar.NumberType
	// digits is the exact width of decimal text, or 0 for any.
	digits int

	checksum program.Checksum
	digest   func([]byte) []byte
	// inner is the input of a checksum or a digest. If it is nil, the input is the part of the frame that covers gives.
	inner  []part
	covers span
	// keeps picks the bytes that are used of a digest, or of a variable that holds bytes.
	keeps span
}

var digests = map[string]func([]byte) []byte{
	"md5":    func(data []byte) []byte { sum := md5.Sum(data); return sum[:] }, //nolint:gosec // as above
	"sha256": func(data []byte) []byte { sum := sha256.Sum256(data); return sum[:] },
}

// span is a range of offsets, such as [1:4]. Either end may be nil, and a negative one counts back from the end.
type span struct{ from, to *int }

// within returns the span's offsets in a value of some size. An end that is nil gets the default that is given.
// ok is false if the span does not lie within the value.
func (s span) within(size, defaultFrom, defaultTo int) (from, to int, ok bool) {
	resolve := func(end *int, otherwise int) int {
		switch {
		case end == nil:
			return otherwise
		case *end < 0:
			return size + *end
		}
		return *end
	}
	from, to = resolve(s.from, defaultFrom), resolve(s.to, defaultTo)
	return from, to, from >= 0 && from <= to && to <= size
}
