// Package yamlfile loads the YAML that people write, strictly. Every error names
// its line, a misspelt key is an error with a suggestion, and a scalar reaches its
// type as typed, so that unquoted hex such as 0100 is not read as a number.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Line is a place in the file. A struct field of this type receives the struct's own.
type Line int

// Validator is a type that checks itself once decoded. Its error is given the
// value's line, unless it came from Line.Blame.
type Validator interface {
	Validate() error
}

// Explicit marks a kind of file in which a key with no value is an error. In others,
// such a key counts as left out.
type Explicit interface {
	RefusesEmptyValues()
}

// Blame attaches the line to err, unless it has a more exact one.
func (l Line) Blame(err error) error {
	blamed := ble.AsError(err)
	if _, ok := blamed.Details["line"]; !ok {
		return blamed.With("line", int(l))
	}
	return blamed
}

// Errorf is a configuration error at the line.
func (l Line) Errorf(format string, args ...any) *ble.Error {
	return ble.Errorf(ble.ConfigError, format, args...).With("line", int(l)).WithHint("Correct that line of the file.")
}

// Missing is the error for the mapping at the line, which lacks a key that it needs.
func (l Line) Missing(key string) *ble.Error {
	return l.Errorf("%q is missing", key).WithHint("Add `%s:` to the entry that begins on that line.", key)
}

// Load decodes the file at path into target.
func Load(folder files.Folder, path string, target any) error {
	file, err := folder.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return files.Error(path, err)
	}
	return Decode(path, data, target)
}

// Decode decodes data into the value that target points to. Field describes
// the tags of its structs. Errors begin with name.
func Decode(name string, data []byte, target any) error {
	if err := checkSize(name, data); err != nil {
		return err
	}
	root, err := parse(data)
	if err == nil {
		_, explicit := target.(Explicit)
		err = (&decoder{budget: maxValues, refuseEmpty: explicit}).decode(root, reflect.ValueOf(target).Elem())
	}
	if err == nil {
		return nil
	}
	located := ble.AsError(err).With("path", name)
	if line, ok := located.Details["line"]; ok {
		name = fmt.Sprintf("%s, line %d", name, line)
	}
	located.Message = name + ": " + located.Message
	return located
}

// parse returns the file's one document. An empty file is an empty mapping.
func parse(data []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, data)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, Line(document.Line).Errorf("a second YAML document begins").WithHint("Join the parts, and remove the --- between them.")
		default:
			root = document.Content[0]
		}
	}
}

var syntaxErrorPattern = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// slips are what editors and web pages do to YAML, and the parser describes poorly.
var slips = []struct {
	pattern       *regexp.Regexp
	problem, hint string
}{
	{regexp.MustCompile("(?m)^```"), "a Markdown fence", "Remove the lines of backticks."},
	{regexp.MustCompile(`(?m)^ *\t+ *[^\s#]`), "a tab in the indentation", "Indent with spaces."},
	{regexp.MustCompile(`(?m)^[\w -]*:?\x{a0}`), "a no-break space", "Type ordinary spaces there."},
}

func syntaxError(err error, data []byte) error {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(data); at != nil {
			line := Line(1 + bytes.Count(data[:at[0]], []byte("\n")))
			return line.Errorf("not valid YAML: there is %s", slip.problem).WithHint("%s", slip.hint)
		}
	}
	parts := syntaxErrorPattern.FindStringSubmatch(err.Error())
	located := ble.Errorf(ble.ConfigError, "not valid YAML: %s", ble.CleanText(parts[2])).
		WithHint("Save the file as UTF-8, indent with spaces, and check quotes and brackets near that line.")
	if line, err := strconv.Atoi(parts[1]); err == nil {
		return located.With("line", line)
	}
	return located
}
