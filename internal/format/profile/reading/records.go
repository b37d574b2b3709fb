package reading

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Records is a run of records that lasts to the end of a value. Each has an id, a length, and that many bytes.
type Records struct {
	IDType scalar.NumberType `yaml:"id_type" jsonschema:"The type of a record's id; u8 by default. One byte of length follows the id."`
	Kinds  []*RecordKind     `yaml:"kinds,required" jsonschema:"The records that are known. Any other is skipped."`
}

// RecordKind is the layout of the records that have an id.
type RecordKind struct {
	IDs    []scalar.Code  `yaml:"id,required" jsonschema:"Its id, or several that share the layout."`
	Length *scalar.Offset `yaml:"length" jsonschema:"How many bytes it must have after the length. A record of another length is an error."`
	Fields []*Field       `yaml:"fields,required" jsonschema:"Its parts. Offsets count from the byte after the length."`
}

// Validate implements yamlfile.Validator.
func (r *Records) Validate() error {
	if r.IDType.IsFloat() {
		return yamlfile.Invalid("a record's id cannot be a float")
	}
	lowest, highest := r.IDType.Bounds()
	seen := map[scalar.Code]bool{}
	for _, kind := range r.Kinds {
		for _, id := range kind.IDs {
			if seen[id] || int64(id) < lowest || int64(id) > highest {
				return yamlfile.Invalid("the record id %#x is given twice, or does not fit `id_type:`", int64(id))
			}
			seen[id] = true
		}
	}
	return nil
}

func (r *Records) read(d *decoding, data []byte) {
	idSize := r.IDType.Size()
	for len(data) > 0 && !d.failed() {
		if len(data) <= idSize || len(data) <= idSize+int(data[idSize]) {
			// Some devices pad a packet with zeros.
			if slices.Max(data) != 0 {
				d.failf("the last record is cut short")
			}
			break
		}
		id, size := scalar.Code(r.IDType.Value(data[:idSize])), int(data[idSize])
		r.readOne(d, id, data[idSize+1:][:size])
		data = data[idSize+1+size:]
	}
	decode.NumberRepeats(d.value.Fields)
}

func (r *Records) readOne(d *decoding, id scalar.Code, content []byte) {
	i := slices.IndexFunc(r.Kinds, func(kind *RecordKind) bool { return slices.Contains(kind.IDs, id) })
	if i < 0 {
		return
	}
	kind := r.Kinds[i]
	if kind.Length != nil && int(*kind.Length) != len(content) {
		d.failf("record %#x has a length of %d, and should have %d", int64(id), len(content), *kind.Length)
		return
	}
	d.read(kind.Fields, content)
	for _, f := range kind.Fields {
		delete(d.variables, string(f.Name))
	}
}
