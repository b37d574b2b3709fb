package profile

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func sensorFiles(t testing.TB) []string {
	paths, err := Files("../../../profiles/sensors")
	require.NoError(t, err)
	return paths
}

func sensorProfiles(t testing.TB) []*Profile {
	return lists.Map(sensorFiles(t), func(path string) *Profile {
		return shippedSet(t).Named(strings.TrimSuffix(filepath.Base(path), ".yaml"))
	})
}

// advertisingSensors lists the devices in the sensors' tests that advertise data.
func advertisingSensors(t testing.TB) (devices []example.Device) {
	for _, p := range sensorProfiles(t) {
		if len(p.spec.Endpoints) == 0 {
			devices = append(devices, p.Examples()...)
		}
	}
	return devices
}

func formats(values []*decode.Value) []string {
	return lists.Map(values, func(v *decode.Value) string { return v.Format })
}

func TestASensorIsReadByItsOwnProfileAloneAndNeverLocked(t *testing.T) {
	set := shippedSet(t)
	for _, p := range sensorProfiles(t) {
		assert.False(t, p.Guarded() || p.Drives() || len(p.Forbidden()) > 0, p.ID)
		tested := map[string]bool{}
		for _, e := range p.Examples() {
			adv := e.Advertisement()
			own := setOf(p).advertisedReadings(adv, e.Key)
			assert.Equal(t, formats(own), formats(set.advertisedReadings(adv, e.Key)), p.ID)
			assert.Nil(t, set.LockedBy(adv, e.Table()), p.ID)
			for _, value := range own {
				tested[value.Format] = true
			}
		}
		assert.True(t, len(tested) > 0 || len(p.spec.Endpoints) > 0, "%s has no test of an advertisement", p.ID)
	}
}

// cutCopies returns copies of a map in which one entry is cut short, at each length.
func cutCopies[K comparable](whole map[K][]byte) (copies []map[K][]byte) {
	for key, data := range whole {
		for size := range data {
			cut := maps.Clone(whole)
			cut[key] = data[:size]
			copies = append(copies, cut)
		}
	}
	return copies
}

func TestACutAdvertisementGivesNoWrongNumber(t *testing.T) {
	set := shippedSet(t)
	for _, e := range advertisingSensors(t) {
		whole := map[string]decode.Fields{}
		for _, value := range set.advertisedReadings(e.Advertisement(), e.Key) {
			whole[value.Format] = value.Fields
		}
		var cuts []ble.Advertisement
		for _, data := range cutCopies(e.ManufacturerData) {
			cuts = append(cuts, e.Advertisement())
			cuts[len(cuts)-1].ManufacturerData = data
		}
		for _, data := range cutCopies(e.ServiceData) {
			cuts = append(cuts, e.Advertisement())
			cuts[len(cuts)-1].ServiceData = data
		}
		for _, adv := range cuts {
			for _, value := range set.advertisedReadings(adv, e.Key) {
				// Where only the length tells two layouts apart, a cut packet is a whole one of the other layout.
				if want := whole[value.Format]; len(want) > 0 {
					assert.Subset(
						t,
						want,
						value.Fields,
						"%s %x %x",
						value.Format,
						adv.ManufacturerData,
						adv.ServiceData,
					)
				}
			}
		}
	}
}

// hasFields reports whether any of the values has a field.
func hasFields(values []*decode.Value) bool {
	return slices.ContainsFunc(values, func(v *decode.Value) bool { return len(v.Fields) > 0 })
}

func TestAMistypedKeySeldomGivesNumbers(t *testing.T) {
	const tries = 1000
	set, random := shippedSet(t), rand.NewChaCha8([32]byte{})
	for _, e := range advertisingSensors(t) {
		if e.Key == nil {
			continue
		}
		var believed int
		for range tries {
			// The first byte is right, since that is all that some packets can prove.
			key := slices.Clone(e.Key)
			_, _ = random.Read(key[1:])
			if hasFields(set.advertisedReadings(e.Advertisement(), key)) {
				believed++
			}
		}
		assert.LessOrEqual(t, believed, tries/50, "%x %x", e.ManufacturerData, e.ServiceData)
	}
}

func TestPhonesAndTrackersGiveNoReading(t *testing.T) {
	set, random := shippedSet(t), rand.NewChaCha8([32]byte{})
	// Apple, Microsoft, Samsung, Google, Nordic, and the two ids that careless firmware uses.
	companies := []uint16{0x004c, 0x0006, 0x0075, 0x00e0, 0x0059, 0x0000, 0x0001}
	// Fast Pair, Google Nearby, Find My Device, exposure notification, SmartThings, Tile twice, and a stock service.
	services := []uint32{0xfe2c, 0xfef3, 0xfeaa, 0xfd6f, 0xfd5a, 0xfeed, 0xfeec, 0xfff0}
	for _, company := range companies {
		for _, short := range services {
			for size := range 30 * 4 {
				// Half of the packets begin with zeros, as many real ones do.
				data, service := make([]byte, size/4), ble.ShortUUID(short)
				_, _ = random.Read(data[min(size%2*2, len(data)):])
				adv := ble.Advertisement{
					ID: "11:22:33:44:55:66", ServiceUUIDs: []ble.UUID{service},
					ManufacturerData: map[uint16][]byte{company: data}, ServiceData: map[ble.UUID][]byte{service: data},
				}
				require.Empty(t, formats(set.advertisedReadings(adv, nil)), "%04x %04x %x", company, short, data)
			}
		}
	}
}

func TestNoReadingComesTwice(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mine.yaml"), []byte(`
id: mine
name: Mine
match: [{data: &govee {company: 0xec88, length: 6}}, {data: &ruuvi {company: 0x0499, prefix: "05"}}]
readings: {name: mine, advertised: [*govee, *ruuvi], fields: {name: temperature, at: 1}}`), 0o600))
	set, err := Load(dir)
	require.NoError(t, err)
	decoded := func(company uint16, hex string) []string {
		data, err := ble.ParseHex(hex)
		require.NoError(t, err)
		return formats(
			set.DecodeAdvertisement(ble.Advertisement{ManufacturerData: map[uint16][]byte{company: data}}, nil),
		)
	}
	require.Equal(t, []string{"mine"}, decoded(0xec88, "0003215d6400"))
	require.Equal(t, []string{"govee_h5074"}, decoded(0xec88, "0088078c116402"))
	require.Equal(t, []string{"mine"}, decoded(0x0499, "0512fc5394c37c0004fffc040cac364200cdcbb8334c884f"))
	require.Equal(t, []string{"jaalee"}, decoded(0x004c, "0215ebefd08370a247c89837e7b5634df52565823d1acc64"))
	require.Equal(t, []string{"ibeacon", "tilt"}, decoded(0x004c, "0215a495bb10c5b14b44b5121370f02d74de004403f8c5"))
}

// tableRows returns the cells of each row of the Markdown tables on a page that have this heading.
func tableRows(t *testing.T, page, heading string) (rows [][]string) {
	text, err := os.ReadFile("../../../docs/" + page)
	require.NoError(t, err)
	tables := regexp.MustCompile(regexp.QuoteMeta(heading) + `\n\|[-|]+\n((?:\|.*\n)+)`)
	for _, table := range tables.FindAllStringSubmatch(string(text), -1) {
		for row := range strings.Lines(table[1]) {
			rows = append(rows, strings.Split(strings.Trim(row, "| \n"), " | "))
		}
	}
	require.NotEmpty(t, rows, heading)
	return rows
}

func TestAQuantityHasOneNameAndOneUnit(t *testing.T) {
	names := func(cell string) []string {
		quoted := regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(cell, -1)
		return lists.Map(quoted, func(found []string) string { return found[1] })
	}
	units := map[string]string{}
	for _, row := range tableRows(t, "readings.md", "| Unit | Names |") {
		for _, name := range names(row[1]) {
			units[name] = regexp.MustCompile(`^None.*`).ReplaceAllString(row[0], "")
		}
	}
	exceptions := map[[2]string]string{}
	for _, row := range tableRows(t, "readings.md", "| Format | Field | Unit |") {
		for _, format := range names(row[0]) {
			exceptions[[2]string{format, names(row[1])[0]}] = row[2]
		}
	}
	suffix := regexp.MustCompile(`_(probe_\d|outdoor)$`)
	check := func(format, name, unit string) (isListed bool) {
		want, isListed := units[suffix.ReplaceAllString(name, "")]
		if other, ok := exceptions[[2]string{format, name}]; ok {
			want = other
		}
		assert.True(t, !isListed || unit == want, "%s gives %s in %q, not %q", format, name, unit, want)
		return isListed
	}

	// The decode package's own test holds this page to its decoders.
	for _, row := range tableRows(t, "decoding.md", "| Format | Fields and units |") {
		for field := range strings.SplitSeq(row[2], ", ") {
			_, unit, _ := strings.Cut(field, " ")
			check(names(row[1])[0], names(field)[0], unit)
		}
	}
	isSensor := map[*Profile]bool{}
	for _, p := range sensorProfiles(t) {
		isSensor[p] = true
	}
	for _, p := range shippedSet(t).All() {
		for _, r := range p.spec.Readings {
			for _, field := range r.Possible() {
				isListed := check(string(r.Name), field.Name, field.Unit)
				assert.True(t, isListed || !isSensor[p], "docs/readings.md lacks %s, of %s", field.Name, p.ID)
			}
		}
	}
}

func FuzzSensorAdvertisement(f *testing.F) {
	set, devices := shippedSet(f), advertisingSensors(f)
	for i, e := range devices {
		for _, data := range e.ManufacturerData {
			f.Add(uint(i), data)
		}
		for _, data := range e.ServiceData {
			f.Add(uint(i), data)
		}
	}
	f.Fuzz(func(t *testing.T, i uint, data []byte) {
		e := devices[i%uint(len(devices))]
		adv := e.Advertisement()
		adv.ManufacturerData, adv.ServiceData = maps.Clone(adv.ManufacturerData), maps.Clone(adv.ServiceData)
		for company := range adv.ManufacturerData {
			adv.ManufacturerData[company] = data
		}
		for service := range adv.ServiceData {
			adv.ServiceData[service] = data
		}
		for _, value := range set.DecodeAdvertisement(adv, e.Key) {
			require.NotContains(t, value.Error, "cannot work out")
			_, err := value.Fields.MarshalJSON()
			require.NoError(t, err)
		}
	})
}

// BenchmarkDecode2000Advertisers matches and decodes what a scan hears. Three in four are sensors of every shipped
// kind, some of them encrypted. The first scan of a process also parses their profiles.
func BenchmarkDecode2000Advertisers(b *testing.B) {
	sensors := advertisingSensors(b)
	devices := make([]example.Device, 2000)
	for i := range devices {
		devices[i] = sensors[i%len(sensors)]
		if i%4 == 0 {
			nearby := map[uint16][]byte{0x004c: {0x10, 0x05, byte(i), 0x1c, 0, 0, 0}}
			devices[i] = example.Device{Name: fmt.Sprintf("Phone %d", i), ManufacturerData: nearby}
		}
	}
	scan := func(set *Set) {
		for _, e := range devices {
			set.DecodeAdvertisement(e.Advertisement(), e.Key)
		}
	}
	benchmarkScans(b, scan)
}
