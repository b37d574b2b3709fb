package yamlfile

import (
	"encoding"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

func decodeScalar(node *yaml.Node, target reflect.Value) error {
	line, text := Line(node.Line), node.Value
	if node.Kind != yaml.ScalarNode {
		return line.Errorf("expected a single value, not a list or a mapping")
	}
	if value, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return value.UnmarshalText([]byte(text))
	}
	switch kind := target.Kind(); {
	case target.Type() == reflect.TypeFor[time.Duration]():
		length, ok := Duration(text)
		if !ok {
			return line.Errorf("%s is not a length of time", ble.Quote(text)).
				WithHint("Give a number and a unit, such as 100ms or 2s.")
		}
		target.SetInt(int64(length))
	case kind == reflect.Int:
		whole, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return line.Errorf("%s is not a whole number", ble.Quote(text))
		}
		target.SetInt(int64(whole))
	case kind == reflect.Float64:
		number, ok := Number(text)
		if !ok {
			return line.Errorf("%s is not a number", ble.Quote(text)).
				WithHint("Write it with a decimal point and no unit, such as 21.5.")
		}
		target.SetFloat(number)
	case kind == reflect.Bool:
		truth, ok := Bool(text)
		if !ok {
			return line.Errorf("%s is neither true nor false", ble.Quote(text))
		}
		target.SetBool(truth)
	default:
		target.SetString(text)
	}
	return nil
}

// Duration reads a length of time that has a unit and is not negative.
func Duration(text string) (length time.Duration, ok bool) {
	length, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	return length, err == nil && length >= 0
}

// Number reads a finite decimal number, or a whole one in hex after 0x.
func Number(text string) (number float64, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex {
		whole, err := strconv.ParseUint(digits, 16, 53)
		return float64(whole), err == nil
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// Bool reads true and false, and also YAML 1.1's yes, no, on and off.
func Bool(text string) (truth, ok bool) {
	word := strings.ToLower(text)
	truth = slices.Contains([]string{"true", "yes", "on"}, word)
	return truth, truth || slices.Contains([]string{"false", "no", "off"}, word)
}

// OneOf returns the choice that text names. Letter case is ignored, and a space, - or _ in text stands for joiner,
// which is what separates the words of a choice. what names the kind of value in the error.
func OneOf(what, text, joiner string, choices []string) (string, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	for _, separator := range []string{" ", "-", "_"} {
		word = strings.ReplaceAll(word, separator, joiner)
	}
	if !slices.Contains(choices, word) {
		return "", ble.Errorf(ble.ConfigError, "unknown %s %s", what, ble.Quote(text)).
			WithHint("%s", spelling.Hint(word, choices))
	}
	return word, nil
}
