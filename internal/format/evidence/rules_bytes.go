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

// checkAllWithin checks every bytes object in v, at any depth.
func (c *bytesChecker) checkAllWithin(v *jsonValue) error {
	if v.has("hex", "length", "base64", "utf8") {
		if problem := c.problem(v); problem != "" {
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
func (c *bytesChecker) problem(v *jsonValue) string {
	var err error
	hexField := v.get("hex")
	c.fromHex, err = hex.AppendDecode(c.fromHex[:0], hexField.text())
	if err != nil || !hexField.is(jx.String) {
		return "hex is not pairs of hex digits"
	}

	if length, ok := v.get("length").integer(); !ok || length != len(c.fromHex) {
		return "length is not the number of bytes in hex"
	}

	base64Field := v.get("base64")
	c.fromBase64, err = strictBase64.AppendDecode(c.fromBase64[:0], base64Field.text())
	if err != nil || !base64Field.is(jx.String) || !bytes.Equal(c.fromBase64, c.fromHex) {
		return "base64 is not the bytes in hex"
	}

	c.asText, _, _ = transform.Append(c.lossyUTF8, c.asText[:0], c.fromHex)
	utf8Field := v.get("utf8")
	if !utf8Field.is(jx.String) || !bytes.Equal(utf8Field.text(), c.asText) {
		return "utf8 is not the bytes in hex, with one U+FFFD for each invalid part"
	}
	return ""
}
