package evidence

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"

	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// bytesChecker checks the rule named "bytes". A bytes object gives one value in four ways, as hex, length, base64
// and utf8, and all four must agree.
type bytesChecker struct {
	// These buffers are reused, because nearly every line has a bytes object.
	fromHex, fromBase64, asText []byte
	// lossyUTF8 is the decoder that ble.LossyText uses. It replaces invalid bytes, and never fails.
	lossyUTF8 transform.Transformer
}

func newBytesChecker() bytesChecker { return bytesChecker{lossyUTF8: unicode.UTF8.NewDecoder()} }

var strictBase64 = base64.StdEncoding.Strict()

// bytesObject is the four fields of a bytes object.
type bytesObject struct{ hex, length, base64, utf8 *jsonValue }

// asBytesObject returns false unless v has all four fields.
func asBytesObject(v *jsonValue) (bytesObject, bool) {
	o := bytesObject{hex: v.get("hex")}
	if o.hex == nil {
		return o, false
	}
	o.length, o.base64, o.utf8 = v.get("length"), v.get("base64"), v.get("utf8")
	return o, o.length != nil && o.base64 != nil && o.utf8 != nil
}

// checkAllWithin checks every bytes object in v, at any depth.
func (c *bytesChecker) checkAllWithin(v *jsonValue) error {
	if fields, ok := asBytesObject(v); ok {
		if problem := c.problem(fields); problem != "" {
			return violation("bytes", "%s", problem).WithHint(
				"To change a value by hand, change all of length, hex, base64 and utf8, or use `gattkeeper to-sim`.")
		}
		return nil
	}
	for child := v.firstChild; child != nil; child = child.nextSibling {
		if err := c.checkAllWithin(child); err != nil {
			return err
		}
	}
	return nil
}

// problem says what is wrong with a bytes object, or returns "".
func (c *bytesChecker) problem(o bytesObject) string {
	var err error
	c.fromHex, err = hex.AppendDecode(c.fromHex[:0], o.hex.text())
	if err != nil || !o.hex.is(jx.String) {
		return "hex is not pairs of hex digits"
	}

	if length, ok := o.length.integer(); !ok || length != len(c.fromHex) {
		return "length is not the number of bytes in hex"
	}

	c.fromBase64, err = strictBase64.AppendDecode(c.fromBase64[:0], o.base64.text())
	if err != nil || !o.base64.is(jx.String) || !bytes.Equal(c.fromBase64, c.fromHex) {
		return "base64 is not the bytes in hex"
	}

	c.asText, _, _ = transform.Append(c.lossyUTF8, c.asText[:0], c.fromHex)
	if !o.utf8.is(jx.String) || !bytes.Equal(o.utf8.text(), c.asText) {
		return "utf8 is not the bytes in hex, with one U+FFFD for each invalid part"
	}
	return ""
}
