package profile

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/index"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
	"github.com/gattkeeper/gattkeeper/profiles"
)

// The shipped profiles are read here without the index, so that this can mend one that is damaged.
func TestIndexIsCurrent(t *testing.T) {
	file := index.File{}
	for _, name := range shippedFiles() {
		p, err := loadEmbedded(name)
		require.NoError(t, err)
		require.Equal(t, p.ID+".yaml", path.Base(name), "a shipped profile's file is named after its id")
		file[name] = p.indexKeys()
	}
	t.Log("To mend the index, run: " + index.UpdateCommand)
	testenv.Generated(t, "../../../profiles/index.txt", file.String())
}

func TestAProfileThatTheIndexLacksStillLocks(t *testing.T) {
	set, err := loadShipped("")
	require.NoError(t, err)
	require.Equal(t, "svakom-st462a", set.Recognise(ble.Advertisement{Name: "ST462A"}).ID)
}

func TestNoTwoShippedProfilesHaveOneID(t *testing.T) {
	all := ids(shippedSet(t).All())
	require.Equal(t, all, slices.Compact(slices.Clone(all)))
}

func TestOnlyTheProfilesNearADeviceAreParsed(t *testing.T) {
	set, err := loadShipped(profiles.Index)
	require.NoError(t, err)
	parsed := map[string]bool{}
	for i, e := range set.entries {
		set.entries[i].profile = func() *Profile {
			parsed[e.id] = true
			return e.profile()
		}
	}
	require.Contains(t, set.Services(), ble.ShortUUID(0xff10))
	require.Empty(t, parsed)

	e := having("Hannes NEO", at("ffe0", "ffe1"))
	require.Equal(t, "svakom-v3", identified(t, set, e).Profile.ID)
	require.Equal(t, "svakom-v3", set.LockedBy(e.Advertisement(), e.Table()).ID)
	require.Less(t, len(parsed), 8, parsed)
}

func TestTheIndexHasEveryProfilesServices(t *testing.T) {
	set := shippedSet(t)
	want := map[ble.UUID]bool{}
	for _, p := range set.All() {
		for _, service := range p.Services() {
			want[service] = true
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), set.Services())
}

// oddRules are an owner's profiles with kinds of rule that few shipped ones have. One replaces a shipped profile.
var oddRules = map[string]string{
	"odd.yaml": `id: odd
name: Odd
lock_only: body
match:
  - name: ["*tail", "?ne two", "[a-c]bc", 'x\[1\]*', "a/b*", " Éclair ", "É*é"]
  - {service: "1234", data: {company: 0x1234, prefix: "01"}}
  - {service: 12345678-0000-1000-8000-00805f9b34fb}
  - {endpoint: control}
endpoints:
  control: {service: 0d000001-0000-0000-0000-000000000000, characteristic: "0002"}
`,
	"motor.yaml":    motor,
	"replaces.yaml": strings.Replace(motor, "id: motor", "id: svakom-v3", 1),
}

// knownDevices returns a device for every rule and every test of the set's profiles.
func knownDevices(set *Set) (devices []example.Device) {
	wildcard := regexp.MustCompile(`\\.|\[[^\]]*\]|[*?]`)
	fill := func(part string) string {
		if len(part) == 1 {
			return "7"
		}
		return part[1:2] // the escaped character, or the first of the set
	}
	for _, p := range slices.Concat(set.All(), set.replaced) {
		devices = append(devices, p.Examples()...)
		for _, rule := range p.spec.Match {
			unnamed := *rule
			unnamed.Names = nil
			e := example.FromRules(match.Rules{&unnamed}, p.spec.Endpoints, nil)[0]
			devices = append(devices, e)
			for _, name := range rule.Names {
				e.Name = wildcard.ReplaceAllStringFunc(name.String(), fill)
				devices = append(devices, e)
			}
		}
	}
	return devices
}

// mixedDevice takes each part of a device from one known device, from another, or from neither.
func mixedDevice(random *rand.Rand, known []example.Device) (ble.Advertisement, *ble.Table) {
	one, other := known[random.IntN(len(known))], known[random.IntN(len(known))]
	pick := func() example.Device { return []example.Device{one, one, other, {}}[random.IntN(4)] }
	name := pick().Name
	names := []string{name, name, strings.ToUpper(name), " " + name + "\x00", name + "9", name[:len(name)/2]}
	adv := ble.Advertisement{
		Name:             names[random.IntN(len(names))],
		ServiceUUIDs:     slices.Concat(pick().ServiceUUIDs, pick().ServiceUUIDs),
		ManufacturerData: pick().ManufacturerData,
		ServiceData:      pick().ServiceData,
	}
	if random.IntN(4) == 0 {
		adv.SystemName = pick().Name
	}
	return adv, example.Device{Endpoints: slices.Concat(pick().Endpoints, pick().Endpoints)}.Table()
}

// answers returns all that a set says of a device by way of its index.
func answers(set *Set, adv ble.Advertisement, table *ble.Table) map[string]any {
	return map[string]any{
		"candidates":       ids(set.Candidates(adv)),
		"suspects":         ids(set.Suspects(adv, table)),
		"without a table":  ids(set.Suspects(adv, nil)),
		"with no services": ids(set.Suspects(adv, &ble.Table{})),
		"matches":          lists.Map(set.matches(adv, table), func(m profileMatch) string { return m.profile.ID }),
		"lock-only rank":   set.lockOnlyRank(match.Prepare(adv), table),
		"readings":         set.DecodeAdvertisement(adv, nil),
	}
}

func TestTheIndexGivesTheSameAnswersAsTryingEveryProfile(t *testing.T) {
	indexed, err := Load(folderOf(t, oddRules))
	require.NoError(t, err)
	exhaustive := newSet(lists.Map(indexed.entries, func(e entry) entry {
		e.keys = []index.Key{index.Always}
		return e
	}))
	exhaustive.replaced = indexed.replaced
	locked := 0
	compare := func(adv ble.Advertisement, table *ble.Table) {
		require.Equal(t, answers(exhaustive, adv, table), answers(indexed, adv, table),
			"%+v; if the index is stale, run: %s", adv, index.UpdateCommand)
		if indexed.LockedBy(adv, table) != nil {
			locked++
		}
	}
	known := knownDevices(indexed)
	for _, e := range known {
		compare(e.Advertisement(), e.Table())
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		compare(mixedDevice(random, known))
	}
	require.Greater(t, locked, 1000, "the devices must be ones that profiles fit")
}

// BenchmarkMatch2000Advertisers does what a scan does for each advertiser. Half are devices that a profile knows. The
// first scan of a process also parses every profile that one of them is near, which here is nearly all.
func BenchmarkMatch2000Advertisers(b *testing.B) {
	known := knownDevices(shippedSet(b))
	random := rand.New(rand.NewPCG(1, 2))
	var advertisers []ble.Advertisement
	for i := range 1000 {
		stranger := ble.Advertisement{
			Name:             fmt.Sprintf("Speaker %d", i),
			ServiceUUIDs:     []ble.UUID{ble.ShortUUID(0x180f)},
			ManufacturerData: map[uint16][]byte{0x004c: {0x10, 0x05, byte(i), 0x1c, 0, 0, 0}},
		}
		advertisers = append(advertisers, stranger, known[random.IntN(len(known))].Advertisement())
	}
	scan := func(set *Set) {
		for _, adv := range advertisers {
			set.DecodeAdvertisement(adv, nil)
			set.Candidates(adv)
			set.Recognise(adv)
		}
	}
	benchmarkScans(b, scan)
}

// benchmarkScans times a scan as the first of its process, which parses profiles, and as a later one.
func benchmarkScans(b *testing.B, scan func(*Set)) {
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			set, err := loadShipped(profiles.Index)
			require.NoError(b, err)
			scan(set)
		}
	})
	b.Run("later", func(b *testing.B) {
		for b.Loop() {
			scan(shippedSet(b))
		}
	})
}
