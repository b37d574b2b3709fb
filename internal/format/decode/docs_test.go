package decode

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// A catalogue collects the fields and units that formats are seen to have.
type catalogue struct {
	rows   []string
	fields map[string][]string
	units  map[[2]string][]string
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (c *catalogue) note(id uint16, v *Value) {
	row := fmt.Sprintf("| `%04x` | `%s` |", id, v.Format)
	c.rows = appendNew(c.rows, row)
	for _, f := range v.Fields {
		c.fields[row] = appendNew(c.fields[row], f.Name)
		key := [2]string{row, f.Name}
		c.units[key] = appendNew(c.units[key], f.Unit)
	}
}

func (c *catalogue) table() string {
	var table strings.Builder
	for _, row := range slices.Sorted(slices.Values(c.rows)) {
		var cells []string
		for _, name := range c.fields[row] {
			cells = append(cells, strings.TrimSpace("`"+name+"` "+strings.Join(c.units[[2]string{row, name}], " or ")))
		}
		fmt.Fprintf(&table, "%s %s |\n", row, strings.Join(cells, ", "))
	}
	return table.String()
}

func catalogueOf(decode decoder, vectors []vector) *catalogue {
	c := &catalogue{fields: map[string][]string{}, units: map[[2]string][]string{}}
	for _, v := range vectors {
		c.note(v.id, decode(v.id, fromHex(v.data)))
	}
	return c
}

func advertisementCatalogue() *catalogue {
	decode := advertisedBy(bthomeAddress, bthomeKey)
	c := catalogueOf(decode, goodAdvertisements)
	for id := range 256 {
		for size := range 5 {
			if v := decode(bthomeService, append([]byte{0x40, byte(id)}, make([]byte, size)...)); v.Error == "" {
				c.note(bthomeService, v)
				break
			}
		}
	}
	return c
}

func TestDocsListEveryField(t *testing.T) {
	const path = "../../../docs/decoding.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := string(page)
	for heading, c := range map[string]*catalogue{
		"Characteristic":     catalogueOf(characteristic, slices.Concat(goodCharacteristics, departures)),
		"Descriptor":         catalogueOf(descriptor, goodDescriptors),
		"Service or company": advertisementCatalogue(),
	} {
		header := "| " + heading + " | Format | Fields and units |\n|---|---|---|\n"
		table := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`)
		if !table.MatchString(want) {
			t.Fatalf("%s has no table headed %s", path, heading)
		}
		want = table.ReplaceAllLiteralString(want, header+c.table())
	}
	testenv.Generated(t, path, want)
}

// The tables come from the vectors, so changing a vector's flags must reveal nothing new.
func TestVectorsShowEveryField(t *testing.T) {
	c := catalogueOf(characteristic, slices.Concat(goodCharacteristics, departures))
	before := c.table()
	random := rand.New(rand.NewPCG(1, 2))
	for _, v := range goodCharacteristics {
		data := append(fromHex(v.data), make([]byte, 40)...)
		for range 200 {
			data[0], data[1] = byte(random.Uint32()), byte(random.Uint32())
			c.note(v.id, characteristic(v.id, data))
		}
	}
	for row := range strings.Lines(c.table()) {
		if !strings.Contains(before, row) {
			t.Errorf("no vector shows all of %s", row)
		}
	}
}
