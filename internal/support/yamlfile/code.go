package yamlfile

import (
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Code reads an unsigned number of up to the given bits, in hex or decimal. It refuses digits such as 0499, which could
// be either. what names the kind of value in errors.
func Code(what, text string, bits int) (uint64, error) {
	digits, isHex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	base := 10
	if isHex || strings.ContainsAny(digits, "abcdef") {
		base = 16
	} else if digits != "" && digits[0] == '0' && len(strings.TrimLeft(digits, "0")) > 1 {
		return 0, Invalid("the %s %s could be hex or decimal", what, ble.Quote(text)).
			WithHint("Put 0x before hex, and no zero before decimal.")
	}
	n, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		return 0, Invalid("%s is not a valid %s", ble.Quote(text), what).WithHint("Give a number up to %#x.", 1<<bits-1)
	}
	return n, nil
}

// CompanyID is a company identifier assigned by the Bluetooth SIG.
type CompanyID uint16

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *CompanyID) UnmarshalText(text []byte) error {
	n, err := Code("company id", string(text), 16)
	*c = CompanyID(n)
	return err
}
