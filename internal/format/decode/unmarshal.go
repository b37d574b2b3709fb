package decode

import (
	"encoding/json"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// UnmarshalJSON implements json.Unmarshaler, for a result that a server has sent. It keeps the fields' order.
func (fields *Fields) UnmarshalJSON(data []byte) error {
	*fields = nil
	return jx.DecodeBytes(data).Obj(func(object *jx.Decoder, name string) error {
		raw, err := object.Raw()
		if err != nil {
			return err
		}
		field := Field{Name: name}
		if err := json.Unmarshal(raw, &field); err != nil {
			return err
		}
		if list, isList := field.Value.([]any); isList {
			field.Value = typedList(list)
		}
		*fields = append(*fields, field)
		return nil
	})
}

// typedList converts a list from JSON to the type that Field.Value has for it.
func typedList(list []any) any {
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
