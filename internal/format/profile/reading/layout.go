package reading

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/unseal"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Layout says what a value's bytes mean. In order, a value has a header, fields and records, any of which may be left
// out. What follows the header may be encrypted.
type Layout struct {
	Prefix    ble.Hex          `yaml:"prefix" jsonschema:"What the value must begin with. Any other value gives nothing."`
	When      *expression.Expr `yaml:"when" jsonschema:"A condition on its header, its fields and its length. A value that fails it gives nothing."`
	Header    []*Field         `yaml:"header" jsonschema:"Fields at the start of the value. The offsets of the other fields count from where these end."`
	Encrypted *Encryption      `yaml:"encrypted" jsonschema:"How what follows the header is encrypted."`
	Fields    []*Field         `yaml:"fields" jsonschema:"Its parts."`
	Records   *Records         `yaml:"records" jsonschema:"A run of records after the fields, each with an id and a length."`

	possible decode.Fields
	// whenAfter is the last field that When uses, or nil. When is tested as soon as that has been read, so that a
	// foreign value is turned down early, and is not decrypted if the header is enough to tell.
	whenAfter *Field
}

// Validate implements yamlfile.Validator. It must be called before the layout is used, so a type that embeds a Layout
// and has a Validate of its own must call this one.
func (l *Layout) Validate() error {
	if l.Fields == nil && l.Records == nil {
		return yamlfile.Invalid(`"fields" is missing`).WithHint("Add `fields:` to the entry that begins on that line.")
	}
	header, err := scope{}.with(l.Header)
	if err != nil {
		return err
	}
	if l.Encrypted != nil {
		if err := header.use(l.Encrypted.When); err != nil {
			return l.Encrypted.Line.Blame(err)
		}
	}
	all, err := header.with(l.Fields)
	if err != nil {
		return err
	}
	if l.Encrypted != nil {
		if err := all.use(l.Encrypted.Check); err != nil {
			return l.Encrypted.Line.Blame(err)
		}
	}
	l.whenAfter = all.lastUsedBy(l.When)
	l.possible = withNew(possible(l.Header), possible(l.Fields))
	if l.Records != nil {
		for _, kind := range l.Records.Kinds {
			if _, err := all.with(kind.Fields); err != nil {
				return err
			}
			l.possible = withNew(l.possible, possible(kind.Fields))
		}
	}
	l.possible = slices.Clip(l.possible)
	return all.use(l.When)
}

// Possible lists every field that a value may have, each with a made-up value of its kind. Do not modify the list.
func (l *Layout) Possible() decode.Fields { return l.possible }

// DecodeAs returns the fields in data, as a value of the named format. It returns nil if data lacks the prefix, fails
// the condition, is not the text that a field asks for, or has no field to show.
func (l *Layout) DecodeAs(format string, data []byte) *decode.Value {
	return l.decode(format, Sender{}, data)
}

func (l *Layout) decode(format string, sender Sender, data []byte) *decode.Value {
	if !bytes.HasPrefix(data, l.Prefix) {
		return nil
	}
	d := decodings.Get().(*decoding)
	defer d.release()
	d.layout, d.value.Format, d.length = l, format, len(data)
	if l.whenAfter == nil && !d.holds(l.When) {
		return nil
	}
	headerSize := d.read(l.Header, data)
	if d.isForeign {
		return nil
	}
	body := data[headerSize:]
	isEncrypted := l.Encrypted != nil && !d.failed() && d.holds(l.Encrypted.When)
	if isEncrypted {
		var err error
		if body, err = l.Encrypted.open(sender, data, body); err != nil {
			return &decode.Value{Format: format, Error: err.Error()}
		}
	}
	fieldsSize := d.read(l.Fields, body)
	if d.isForeign {
		return nil
	}
	if isEncrypted && !d.holds(l.Encrypted.Check) {
		return &decode.Value{Format: format, Error: cmp.Or(d.value.Error, unseal.ErrWrongKey.Error())}
	}
	if l.Records != nil {
		l.Records.read(d, body[fieldsSize:])
	}
	if len(d.value.Fields) > 0 {
		d.value.Possible = l.possible
	} else if !d.failed() {
		return nil
	}
	return d.result()
}

func possible(fields []*Field) (all decode.Fields) {
	for _, f := range fields {
		if !f.Hidden {
			all = withNew(all, decode.Fields{f.madeUp()})
		}
	}
	return all
}

// withNew adds to a list the fields whose names it lacks.
func withNew(list, more decode.Fields) decode.Fields {
	for _, field := range more {
		if list.Named(field.Name) == nil {
			list = append(list, field)
		}
	}
	return list
}

// A scope lists the fields that an expression can use as variables, which are those before it.
type scope []*Field

// with checks a list of fields, and returns the scope that follows them.
func (s scope) with(fields []*Field) (scope, error) {
	s = slices.Clip(s)
	for _, f := range fields {
		err := cmp.Or(s.checkName(f), s.use(f.When), s.use(f.Value, rawVariable), s.use(f.Available, rawVariable))
		if err != nil {
			return nil, f.Line.Blame(err)
		}
		s = append(s, f)
	}
	return s, nil
}

func (s scope) checkName(f *Field) error {
	if slices.ContainsFunc(s, func(earlier *Field) bool { return earlier.Name == f.Name && earlier.When == nil }) {
		return yamlfile.Invalid("the field name %s is used twice", f.Name).
			WithHint("Rename one of them, or give the first a `when:`.")
	}
	return nil
}

// lastUsedBy returns the last field that an expression uses, or nil. The expression may be nil.
func (s scope) lastUsedBy(e *expression.Expr) (last *Field) {
	for _, f := range s {
		if e != nil && slices.Contains(e.Uses(), string(f.Name)) {
			last = f
		}
	}
	return last
}

// use checks the variables of an expression, which may be nil, and marks the fields that it needs.
func (s scope) use(e *expression.Expr, extra ...string) error {
	if e == nil {
		return nil
	}
	declared := append([]string{lengthVariable}, extra...)
	for _, f := range s {
		name := string(f.Name)
		if name != rawVariable && name != lengthVariable {
			declared = append(declared, name)
			f.isVariable = f.isVariable || slices.Contains(e.Uses(), name)
		}
	}
	return scalar.CheckDeclared("variable", declared, e.Uses()...)
}
