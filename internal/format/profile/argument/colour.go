package argument

import (
	_ "embed"
	"encoding/hex"
	"strconv"
	"strings"
)

// cssColours has one line, "name rrggbb", for each named colour of CSS Color Module Level 4.
//
//go:embed colours.txt
var cssColours string

// parseColour reads a CSS name, #rrggbb, #rgb, r,g,b or rgb(r,g,b).
func parseColour(text string) (rgb [3]byte, ok bool) {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	channels := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "rgb("), ")"), ",")
	if len(channels) == len(rgb) {
		for i, channel := range channels {
			n, err := strconv.ParseUint(channel, 10, 8)
			if err != nil {
				return rgb, false
			}
			rgb[i] = byte(n)
		}
		return rgb, true
	}
	digits, marked := strings.CutPrefix(text, "#")
	if marked && len(digits) == len(rgb) {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	for line := range strings.Lines(cssColours) {
		if value, found := strings.CutPrefix(line, text+" "); found {
			digits = strings.TrimSpace(value)
		}
	}
	value, err := hex.DecodeString(digits)
	copy(rgb[:], value)
	return rgb, err == nil && len(value) == len(rgb)
}
