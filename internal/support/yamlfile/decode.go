package yamlfile

import (
	"encoding"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

const (
	// maxValues and maxText bound the work and the memory that aliases can multiply.
	maxValues = 1_000_000
	maxText   = 32 << 20
	// maxDepth bounds nesting, since an alias can refer to the value that holds it.
	maxDepth = 32
)

type decoder struct {
	budget, depth int
	// textSize is the length of the scalars so far, each as often as it was used.
	textSize    int
	refuseEmpty bool
}

// entry is one key and value of a mapping.
type entry struct {
	key, value *yaml.Node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func noValue(at *yaml.Node, what string) error {
	return Line(at.Line).Errorf("%s has no value", what).WithHint("Give it one, or remove it; text such as #1 or null needs quotes.")
}

// enter follows an alias, and counts the value against the limits. Pair it with leave.
func (d *decoder) enter(node *yaml.Node) (*yaml.Node, error) {
	if d.depth++; d.depth > maxDepth {
		return nil, Line(node.Line).Errorf("the file is nested too deeply").WithHint("Check for an alias inside its own anchor.")
	}
	if d.budget--; d.budget < 0 {
		return nil, Line(node.Line).Errorf("the file expands to more than %d values", maxValues).WithHint("Use fewer aliases.")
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

// decodeList takes a lone value as a list of one.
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

// entries lists a mapping's own entries, then those that `<<` merges into it.
func (d *decoder) entries(node *yaml.Node) (own, merged []entry, err error) {
	defer d.leave()
	if node, err = d.enter(node); err != nil {
		return nil, nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, nil, Line(node.Line).Errorf("expected keys and values").WithHint("Write `key: value` lines here, and check the indentation.")
	}
	d.budget -= len(node.Content)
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
			first, second, err := d.entries(source)
			if err != nil {
				return nil, nil, err
			}
			merged = append(append(merged, first...), second...)
		}
	}
	return own, merged, nil
}

// eachEntry calls set once for each distinct key, as identify tells them apart.
func (d *decoder) eachEntry(node *yaml.Node, identify func(key *yaml.Node) (any, error), set func(key any, e entry) error) error {
	own, merged, err := d.entries(node)
	if err != nil {
		return err
	}
	seen := map[any]bool{}
	for i, e := range slices.Concat(own, merged) {
		key, err := identify(e.key)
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
	return d.eachEntry(node, func(node *yaml.Node) (any, error) {
		key := reflect.New(target.Type().Key()).Elem()
		err := d.decode(node, key)
		return key.Interface(), err
	}, func(key any, e entry) error {
		value := reflect.New(target.Type().Elem()).Elem()
		err := d.decode(e.value, value)
		target.SetMapIndex(reflect.ValueOf(key), value)
		return err
	})
}

func (d *decoder) decodeStruct(node *yaml.Node, target reflect.Value) error {
	var keys, required []string
	fields := map[any]reflect.Value{}
	for _, field := range Fields(target.Type()) {
		if field.Shorthand && node.Kind != yaml.MappingNode {
			return d.decode(node, target.FieldByIndex(field.Index))
		}
		keys, fields[field.Key] = append(keys, field.Key), target.FieldByIndex(field.Index)
		if field.Required {
			required = append(required, field.Key)
		}
	}
	var given Keys
	err := d.eachEntry(node, func(node *yaml.Node) (any, error) {
		for _, key := range keys {
			if foldKey(key) == foldKey(node.Value) {
				return key, nil
			}
		}
		return nil, Line(node.Line).Errorf("unknown key %s", ble.Quote(node.Value)).WithHint("%s", spelling.Hint(node.Value, keys))
	}, func(key any, e entry) error {
		given = append(given, Key{key.(string), Line(e.key.Line)})
		return d.decode(e.value, fields[key])
	})
	if err != nil {
		return err
	}
	for _, key := range required {
		if !given.Has(key) {
			return Line(node.Line).Missing(key)
		}
	}
	for _, field := range layoutOf(target.Type()).visible {
		switch field.Type {
		case reflect.TypeFor[Line]():
			target.FieldByIndex(field.Index).SetInt(int64(node.Line))
		case reflect.TypeFor[Keys]():
			target.FieldByIndex(field.Index).Set(reflect.ValueOf(given))
		}
	}
	return nil
}

// foldKey ignores letter case, and the difference between - and _.
func foldKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }
