package decode

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// A vector is bytes in hex and what Value.String gives for them.
type vector struct {
	id         uint16
	data, want string
}

func fromHex(text string) []byte {
	data, err := ble.ParseHex(text)
	if err != nil {
		panic(err)
	}
	return data
}

type decoder func(id uint16, data []byte) *Value

func characteristic(id uint16, data []byte) *Value {
	return Characteristic(ble.ShortUUID(uint32(id)), data)
}

func descriptor(id uint16, data []byte) *Value { return Descriptor(ble.ShortUUID(uint32(id)), data) }

func checkVectors(t *testing.T, decode decoder, vectors []vector) {
	t.Helper()
	for _, v := range vectors {
		value := decode(v.id, fromHex(v.data))
		if got := value.String(); got != v.want {
			t.Errorf("%04x %s\n got %s\nwant %s", v.id, v.data, got, v.want)
		}
		checkContract(t, value)
	}
}

// checkPrefixes requires a cut value to hold only fields of the whole one, and to
// report the cut unless its length may vary.
func checkPrefixes(t *testing.T, decode decoder, vectors []vector) {
	t.Helper()
	for _, v := range vectors {
		data := fromHex(v.data)
		whole := decode(v.id, data)
		for size := range data {
			cut := decode(v.id, data[:size:size])
			if cut == nil || v.id == 0x2ad6 && size == 3 { // half a resistance range is a whole one of the other size
				continue
			}
			checkContract(t, cut)
			if whole.Format == "ruuvi_url" && cut.Format == "eddystone_url" { // only the URL is left
				continue
			}
			if cut.Error == "" && !hasVariableLength(whole) {
				t.Errorf("%04x %x is short, but gives %s", v.id, data[:size], cut)
			}
			for i, field := range cut.Fields {
				if field.Missing != uncertain && (i >= len(whole.Fields) || !isStartOf(field, whole.Fields[i])) {
					t.Errorf("%04x %x invents %+v", v.id, data[:size], field)
				}
			}
		}
	}
}

func hasVariableLength(v *Value) bool {
	formats := []string{"bthome_v2", "eddystone_uid", "ruuvi_url", "fitness_machine_control_point"}
	return slices.Contains(formats, v.Format) || slices.ContainsFunc(v.Fields, runsToTheEnd)
}

func runsToTheEnd(f Field) bool {
	return regexp.MustCompile(`^(rr_intervals|url|description|(model|serial)_number|.*_name|.*ware_revision)$`).
		MatchString(f.Name)
}

func isStartOf(part, whole Field) bool {
	if part.Name == whole.Name && runsToTheEnd(whole) {
		switch value := part.Value.(type) {
		case []float64:
			return slices.Equal(value, whole.Value.([]float64)[:len(value)])
		case string:
			return strings.HasPrefix(whole.Value.(string), value)
		}
	}
	return reflect.DeepEqual(part, whole)
}

// checkContract checks what the package promises of every result.
func checkContract(t *testing.T, v *Value) {
	t.Helper()
	if v == nil {
		return
	}
	var parsed struct{ Fields map[string]map[string]any }
	if text, err := json.Marshal(v); err != nil || json.Unmarshal(text, &parsed) != nil || parsed.Fields == nil {
		t.Fatalf("%+v marshals as %s, %v", *v, text, err)
	}
	if len(parsed.Fields) != len(v.Fields) {
		t.Errorf("%s repeats a name", v)
	}
	if line := v.String(); line != ble.CleanText(line) {
		t.Errorf("%q is not safe to show", line)
	}
	for _, f := range v.Fields {
		if _, has := parsed.Fields[f.Name]["value"]; has == (f.Missing != "") || f.Name == "" ||
			f.Name != assigned.Slug(f.Name) {
			t.Errorf("%s has the malformed field %+v", v.Format, f)
		}
		switch value := f.Value.(type) {
		case nil, bool, string, []float64, []string:
		case float64:
			if value == 0 && math.Signbit(value) {
				t.Errorf("%s is -0", f.Name)
			}
		default:
			t.Errorf("%s is a %T", f.Name, value)
		}
	}
}
