package config

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// File is a kong.Resolver that gives flags their values from the config file. It reads the file when the parser first
// asks it for a value. The zero value is ready to use.
type File struct {
	// lenient makes it take what it can from a file that has mistakes.
	lenient bool

	path   string
	values map[string][]string
	// keys has the line on which each key stands.
	keys       yamlfile.Keys
	err        error
	oldDataDir string
}

// Err returns the first mistake that was found in the file. Resolve does not return it, because kong would report it
// as a mistake in a flag.
func (f *File) Err() error { return f.err }

// Validate implements kong.Resolver.
func (f *File) Validate(*kong.Application) error { return nil }

// Resolve implements kong.Resolver. The parser calls it for each flag that is not on the command line.
func (f *File) Resolve(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if f.values == nil {
		f.err = f.load(parsed)
	}
	inEnvironment := slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
	if len(flag.Envs) == 0 || len(f.values[flag.Name]) == 0 || inEnvironment {
		return nil, nil
	}
	written := setting{file: f.path, key: flag.Name, value: strings.Join(f.values[flag.Name], ",")}
	f.oldDataDir = cmp.Or(f.oldDataDir, written.oldDataDir())
	value, err := written.resolve()
	err = cmp.Or(err, written.checkWorkingDirectory())
	if err != nil && f.err == nil {
		line := f.keys.Line(flag.Name)
		located := ble.AsError(line.Blame(err)).With("path", f.path)
		located.Message = fmt.Sprintf("%s, line %d: %s", f.path, line, located.Message)
		f.err = located
	}
	return value, nil
}

func (f *File) load(parsed *kong.Context) (err error) {
	f.values = map[string][]string{}
	for _, flag := range parsed.Flags() {
		if flag.Name == "config" {
			f.path = fmt.Sprint(parsed.FlagValue(flag))
		}
	}
	if f.path == "" {
		f.path, err = findFile(defaultDir())
	}
	switch {
	case f.path == "":
	case f.lenient:
		f.values = readLeniently(f.path)
	case err == nil:
		err = f.readStrictly(Keys(parsed.Model))
	}
	return err
}

// readStrictly reads the file, and refuses any key that is not listed. yamlfile checks keys against the fields of a
// struct, so this builds a struct type with one field for each key.
func (f *File) readStrictly(keys []string) error {
	var fields []reflect.StructField
	for i, key := range keys {
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Key", i),
			Type: reflect.TypeFor[[]string](),
			Tag:  reflect.StructTag(fmt.Sprintf("yaml:%q", key)),
		})
	}
	fields = append(fields, reflect.StructField{Name: "Given", Type: reflect.TypeFor[yamlfile.Keys]()})
	content := reflect.New(reflect.StructOf(fields))
	err := yamlfile.Load(files.Anywhere(), f.path, content.Interface())
	for i, key := range keys {
		f.values[key], _ = reflect.TypeAssert[[]string](content.Elem().Field(i))
	}
	f.keys, _ = reflect.TypeAssert[yamlfile.Keys](content.Elem().FieldByName("Given"))
	return err
}

// Keys lists the keys that a config file may have.
func Keys(model *kong.Application) (keys []string) {
	for _, flag := range flagsWithVariables(model) {
		if flag.Name != "config" && !slices.Contains(keys, flag.Name) {
			keys = append(keys, flag.Name)
		}
	}
	return keys
}
