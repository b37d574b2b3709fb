package jsonfield

import (
	"encoding/json"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Each decodes the fields of an object in their order, which a map would lose.
func Each[T any](object []byte, take func(name string, value T)) error {
	return jx.DecodeBytes(object).Obj(func(field *jx.Decoder, name string) error {
		raw, err := field.Raw()
		if err != nil {
			return err
		}
		var value T
		if err := json.Unmarshal(raw, &value); err != nil {
			return err
		}
		take(name, value)
		return nil
	})
}

// Typed turns a list that was decoded from JSON into a []float64, or else a []string. It leaves other values as they are.
func Typed(value any) any {
	list, isList := value.([]any)
	if !isList {
		return value
	}
	numbers := make([]float64, len(list))
	for i, item := range list {
		number, isNumber := item.(float64)
		if !isNumber {
			return lists.Map(list, func(item any) string { return fmt.Sprint(item) })
		}
		numbers[i] = number
	}
	return numbers
}
