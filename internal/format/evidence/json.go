package evidence

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
)

// jsonValue is one value in the tree of a line. A nil *jsonValue stands for a key that is absent, and every method
// accepts one, so that calls can be chained.
type jsonValue struct {
	kind jx.Type
	// key is set if the value is a field of an object.
	key []byte
	// content is a string without its quotes and escapes, or a number, true, false or null as it was written.
	content []byte
	// An object's fields, or an array's items, are a linked list from firstChild.
	firstChild, nextSibling *jsonValue
}

// maxDepth is how deeply a line's values may nest. It bounds the recursion of everything that walks a tree.
const maxDepth = 300

// treeBuilder turns lines into trees. The jx library parses the JSON and checks its syntax. The builder only keeps
// what jx finds, because the keys of an event may come in any order. It reuses its memory from line to line.
type treeBuilder struct {
	decoder jx.Decoder
	values  []jsonValue
	// texts is the buffer that the keys and contents of values point into.
	texts []byte
}

// build returns the tree of a line that is one JSON value. The tree is valid until the next call.
func (b *treeBuilder) build(line []byte) (*jsonValue, error) {
	b.decoder.ResetBytes(line)
	b.values, b.texts = b.values[:0], b.texts[:0]
	root := b.newValue()
	if err := b.fill(root, 1); err != nil {
		return nil, err
	}
	if b.decoder.Next() != jx.Invalid || !errors.Is(b.decoder.Skip(), io.EOF) {
		return nil, errors.New("something follows the value")
	}
	return root, nil
}

// fill decodes the next value into v.
func (b *treeBuilder) fill(v *jsonValue, depth int) (err error) {
	if depth > maxDepth {
		return errors.New("the values are nested too deeply")
	}
	var lastChild *jsonValue
	addChild := func(_ *jx.Decoder, key []byte) error {
		child := b.newValue()
		child.key = b.keep(key)
		if lastChild == nil {
			v.firstChild = child
		} else {
			lastChild.nextSibling = child
		}
		lastChild = child
		return b.fill(child, depth+1)
	}

	start := len(b.texts)
	v.kind = b.decoder.Next()
	switch v.kind {
	case jx.Object:
		return b.decoder.ObjBytes(addChild)
	case jx.Array:
		return b.decoder.Arr(func(d *jx.Decoder) error { return addChild(d, nil) })
	case jx.String:
		b.texts, err = b.decoder.StrAppend(b.texts)
	default:
		b.texts, err = b.decoder.RawAppend(b.texts)
	}
	if err == nil {
		v.content = b.texts[start:]
	}
	return err
}

// newValue returns an empty value. If the buffer has to grow, earlier values stay valid in the old one.
func (b *treeBuilder) newValue() *jsonValue {
	b.values = append(b.values, jsonValue{})
	return &b.values[len(b.values)-1]
}

// keep copies text that the decoder may overwrite.
func (b *treeBuilder) keep(text []byte) []byte {
	start := len(b.texts)
	b.texts = append(b.texts, text...)
	return b.texts[start:]
}

func (v *jsonValue) is(kind jx.Type) bool { return v != nil && v.kind == kind }

func (v *jsonValue) isTrue() bool { return v.is(jx.Bool) && string(v.content) == "true" }

func (v *jsonValue) isFalse() bool { return v.is(jx.Bool) && string(v.content) == "false" }

// text is the content of a string, and nil for anything else.
func (v *jsonValue) text() []byte {
	if !v.is(jx.String) {
		return nil
	}
	return v.content
}

// integer returns false unless v is a number that is written without a fraction or an exponent.
func (v *jsonValue) integer() (int, bool) {
	if !v.is(jx.Number) {
		return 0, false
	}
	n, err := strconv.Atoi(string(v.content))
	if err != nil {
		return 0, false
	}
	return n, true
}

// get returns the first field of an object that has the key, or else nil.
func (v *jsonValue) get(key string) *jsonValue {
	for field := range v.fields() {
		if string(field.key) == key {
			return field
		}
	}
	return nil
}

func (v *jsonValue) has(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return v.get(key) == nil })
}

// hasText reports whether the key holds a string that is not empty.
func (v *jsonValue) hasText(key string) bool { return len(v.get(key).text()) > 0 }

// fields yields the fields of an object, and nothing for any other value.
func (v *jsonValue) fields() iter.Seq[*jsonValue] { return v.childrenOf(jx.Object) }

// items yields the items of an array, and nothing for any other value.
func (v *jsonValue) items() iter.Seq[*jsonValue] { return v.childrenOf(jx.Array) }

func (v *jsonValue) childrenOf(kind jx.Type) iter.Seq[*jsonValue] {
	return func(yield func(*jsonValue) bool) {
		if !v.is(kind) {
			return
		}
		for child := v.firstChild; child != nil; child = child.nextSibling {
			if !yield(child) {
				return
			}
		}
	}
}

// json writes a value that is present as JSON again.
func (v *jsonValue) json() []byte {
	var e jx.Encoder
	v.encode(&e)
	return e.Bytes()
}

func (v *jsonValue) encode(e *jx.Encoder) {
	switch v.kind {
	case jx.Object:
		e.ObjStart()
		for field := range v.fields() {
			e.Field(string(field.key), field.encode)
		}
		e.ObjEnd()
	case jx.Array:
		e.ArrStart()
		for item := range v.items() {
			item.encode(e)
		}
		e.ArrEnd()
	case jx.String:
		e.ByteStr(v.content)
	default:
		e.Raw(v.content)
	}
}
