package frame

import (
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Scramble changes a frame one byte at a time, from left to right.
type Scramble struct {
	From scalar.Offset    `yaml:"from" jsonschema:"The offset of the first byte that is changed."`
	Key  *expression.Expr `yaml:"key" jsonschema:"Gives the variable key for each byte, from its index and the previous byte as it is sent."`
	Byte *expression.Expr `yaml:"byte,required" jsonschema:"Gives each byte as it is sent, from byte, key, index and previous."`
}

// variables lists the variables that it uses, other than its own. s may be nil.
func (s *Scramble) variables() (names []string) {
	if s == nil {
		return nil
	}
	own := []string{"byte", "index", "previous"}
	for _, e := range []*expression.Expr{s.Key, s.Byte} {
		if e != nil {
			isOwn := func(name string) bool { return slices.Contains(own, name) }
			names = append(names, slices.DeleteFunc(slices.Clone(e.Uses()), isOwn)...)
			own = append(own, "key")
		}
	}
	return names
}

// apply scrambles data in place. s may be nil.
func (s *Scramble) apply(data []byte, given expression.Variables) ([]byte, error) {
	if s == nil {
		return data, nil
	}
	values := expression.Variables{}
	maps.Copy(values, given)
	values["previous"] = 0
	for index, plain := range data {
		if index >= int(s.From) {
			values["byte"], values["index"] = int(plain), index
			scrambled, err := s.next(values)
			if err != nil {
				return nil, err
			}
			data[index] = scrambled
		}
		values["previous"] = int(data[index])
	}
	return data, nil
}

func (s *Scramble) next(values expression.Variables) (byte, error) {
	if s.Key != nil {
		key, err := s.Key.Eval(values)
		if err != nil {
			return 0, err
		}
		values["key"] = int(key)
	}
	n, err := s.Byte.Eval(values)
	if err == nil && (n < 0 || n > 0xff) {
		err = yamlfile.Invalid("scrambling gives %d, which is not a byte", n).
			WithHint("If the device wraps it, end the expression with %% 256.")
	}
	return byte(n), err
}
