package yamlfile

import (
	"encoding"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// maxValues and maxText bound the work and the memory that aliases can multiply.
	maxValues = 1_000_000
	maxText   = 32 << 20
	// maxDepth bounds nesting, since an alias can refer to the value that holds it.
	maxDepth = 32
)

// decoder fills Go values from the node tree of one file.
type decoder struct {
	// budget is how many more values the file may expand to.
	budget int
	depth  int
	// textSize is the total length of the scalars so far. A scalar that aliases repeat counts each time.
	textSize int
	// refuseEmpty makes a key with no value an error. See Explicit.
	refuseEmpty bool
}

// entry is one key and value of a mapping.
type entry struct {
	key, value *yaml.Node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func noValue(at *yaml.Node, what string) error {
	return Line(at.Line).Errorf("%s has no value", what).
		WithHint("Give it one, or remove it; text such as #1 or null needs quotes.")
}

// enter counts a node against the limits and returns it, or the node that it refers to if it is an alias. The caller
// must call leave afterwards, even if enter fails.
func (d *decoder) enter(node *yaml.Node) (*yaml.Node, error) {
	d.depth++
	if d.depth > maxDepth {
		return nil, Line(node.Line).Errorf("the file is nested too deeply").
			WithHint("Check for an alias inside its own anchor.")
	}
	d.budget--
	if d.budget < 0 {
		return nil, Line(node.Line).Errorf("the file expands to more than %d values", maxValues).
			WithHint("Use fewer aliases.")
	}
	line := Line(node.Line)
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.textSize += len(node.Value)
	if d.textSize > maxText {
		return nil, line.Errorf("the file expands to more than %d MiB", maxText>>20).WithHint("Use fewer aliases.")
	}
	return node, nil
}

func (d *decoder) leave() { d.depth-- }

func (d *decoder) decode(node *yaml.Node, target reflect.Value) error {
	defer d.leave()
	node, err := d.enter(node)
	if err != nil {
		return err
	}
	if d.refuseEmpty && isNull(node) {
		return noValue(node, "an entry")
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	_, isText := target.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := target.Kind(); {
	case !isText && kind == reflect.Struct:
		err = d.decodeStruct(node, target)
	case !isText && kind == reflect.Map:
		err = d.decodeMap(node, target)
	case !isText && kind == reflect.Slice:
		err = d.decodeList(node, target)
	default:
		err = decodeScalar(node, target)
	}
	if validator, ok := target.Addr().Interface().(Validator); ok && err == nil {
		err = validator.Validate()
	}
	if err != nil {
		return Line(node.Line).Blame(err)
	}
	return nil
}

// decodeList fills a slice. A single value is accepted as a list of one.
func (d *decoder) decodeList(node *yaml.Node, target reflect.Value) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	// The list grows as it is read, so that a long one with a bad item costs little.
	target.Set(reflect.MakeSlice(target.Type(), 0, min(len(items), 1024)))
	for i, item := range items {
		target.Grow(1)
		target.SetLen(i + 1)
		if err := d.decode(item, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// entries returns the entries written in a mapping, and separately those that `<<` merges into it.
func (d *decoder) entries(node *yaml.Node) (own, merged []entry, err error) {
	defer d.leave()
	if node, err = d.enter(node); err != nil {
		return nil, nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, nil, Line(node.Line).Errorf("expected keys and values").
			WithHint("Write `key: value` lines here, and check the indentation.")
	}
	d.budget -= len(node.Content)
	own = make([]entry, 0, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag != "!!merge" {
			own = append(own, entry{pair[0], pair[1]})
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range sources {
			sourceOwn, sourceMerged, err := d.entries(source)
			if err != nil {
				return nil, nil, err
			}
			merged = append(append(merged, sourceOwn...), sourceMerged...)
		}
	}
	return own, merged, nil
}

// eachEntry calls set once for each key of a mapping. parseKey turns a key's node into the value by which keys are
// compared. A key that is written twice is an error, and a key that is written overrides one that is merged in.
func eachEntry[K comparable](
	d *decoder, node *yaml.Node, parseKey func(*yaml.Node) (K, error), set func(K, entry) error,
) error {
	own, merged, err := d.entries(node)
	if err != nil {
		return err
	}
	seen := map[K]bool{}
	for i, e := range append(own, merged...) {
		key, err := parseKey(e.key)
		switch {
		case err != nil:
			return err
		case seen[key] && i < len(own):
			return Line(e.key.Line).Errorf("%s is given twice", ble.Quote(e.key.Value)).WithHint("Remove one of them.")
		case !seen[key] && isNull(e.value) && d.refuseEmpty:
			return noValue(e.key, ble.Quote(e.key.Value))
		case !seen[key] && !isNull(e.value):
			if err := set(key, e); err != nil {
				return err
			}
		}
		seen[key] = true
	}
	return nil
}

func (d *decoder) decodeMap(node *yaml.Node, target reflect.Value) error {
	target.Set(reflect.MakeMap(target.Type()))
	parseKey := func(node *yaml.Node) (any, error) {
		key := reflect.New(target.Type().Key()).Elem()
		err := d.decode(node, key)
		return key.Interface(), err
	}
	return eachEntry(d, node, parseKey, func(key any, e entry) error {
		value := reflect.New(target.Type().Elem()).Elem()
		err := d.decode(e.value, value)
		target.SetMapIndex(reflect.ValueOf(key), value)
		return err
	})
}

func (d *decoder) decodeStruct(node *yaml.Node, target reflect.Value) error {
	l := layoutOf(target.Type())
	if l.lineIndex != nil {
		target.FieldByIndex(l.lineIndex).SetInt(int64(node.Line))
	}
	if l.shorthand != nil && node.Kind != yaml.MappingNode {
		return d.decode(node, target.FieldByIndex(l.shorthand.Index))
	}
	var given Keys
	err := eachEntry(d, node, l.fieldFor, func(field *Field, e entry) error {
		given = append(given, Key{field.Key, Line(e.key.Line)})
		return d.decode(e.value, target.FieldByIndex(field.Index))
	})
	if err != nil {
		return err
	}
	for _, field := range l.fields {
		if field.Required && !given.Has(field.Key) {
			return Line(node.Line).Missing(field.Key)
		}
	}
	if l.keysIndex != nil {
		target.FieldByIndex(l.keysIndex).Set(reflect.ValueOf(given))
	}
	return nil
}
