package catalogue

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

var fixtures = []string{`
id: fans
name: Air-Flow fans
match: {name: ["AF-*", "J-*", Whirl Wind]}
endpoints: {control: {service: ffe0, characteristic: ffe1}}
outputs: {name: fan, class: body, steps: 10, send: "A0 {fan}"}
stop: A0 00
models: [Gale, Zephyr]
left_out:
  - {models: Storm, name: AF-S1, why: Nothing stops it.}
variants:
  - {models: [Breeze, Breeze 3], name: "AF-Z[0-9]*"}
  - {models: Gust}
tests:
  - {device: {name: AF-Z1}, expect: {percent: 50, sends: A0 05}}
  - {device: {name: AF-1}, expect: {percent: 50, sends: A0 05}}
`, `
id: thermometers
name: Acme T5075 and similar
match: {name: "ACT*"}
models: [T5075, T5101]
left_out: {models: T9, why: Its layout is not known.}
readings: {name: acme, advertised: {company: 1}, fields: [{name: sign, hidden: true}, {name: temperature}]}
`, `
id: door
name: Garage door
lock_only: body
match: {name: GDO}
`}

func fixtureProfiles(t testing.TB) []*profile.Profile {
	return lists.Map(fixtures, func(text string) *profile.Profile {
		path := filepath.Join(t.TempDir(), "p.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		p, err := profile.Check(path)
		require.NoError(t, err)
		return p
	})
}

func namesOf(models []profile.Model) string {
	return strings.Join(lists.Map(models, func(m profile.Model) string { return m.Name }), ", ")
}

func TestSearch(t *testing.T) {
	const allFans = "Breeze, Breeze 3, Gust, Gale, Zephyr, Storm"
	profiles := fixtureProfiles(t)
	for query, want := range map[string]string{
		"breeze": "Breeze, Breeze 3", "BREEZE-3": "Breeze 3", "breeze3": "Breeze 3", "bree": "Breeze, Breeze 3",
		"air flow": allFans, "airflow": allFans, "fans": allFans,
		"air flow gale": "Gale", "3 breeze": "Breeze 3",
		"t5075": "T5075", "5075": "T5075", "acme t 5101": "T5101",
		"AF-Z36": "Breeze, Breeze 3", "af z36": "Breeze, Breeze 3", "AF-S1": "Storm", "J-Gale2": "Gale",
		"ACT5075_1A2B": "T5075", "ACT_1A2B": "T5075, T5101, T9", "whirlwind": "Gust, Gale, Zephyr",
		"gdo": "Garage door", "XT5101_77": "T5101",
		"eeze": "", "jabra": "", "breeze 4": "", "": "", "*": "",
	} {
		require.Equal(t, want, namesOf(Search(profiles, query)), query)
	}
}

func TestEachModelSaysWhatIsDoneForIt(t *testing.T) {
	profiles := fixtureProfiles(t)
	for query, want := range map[string]profile.Model{
		"gale":  {Support: profile.Driven, Offers: []string{"fan"}},
		"storm": {Support: profile.Locked, Why: "Nothing stops it."},
		"t5101": {Support: profile.Read, Offers: []string{"temperature"}},
		"t9":    {Support: profile.Unsupported, Why: "Its layout is not known."},
		"door":  {Support: profile.Locked},
	} {
		got := Search(profiles, query)[0]
		require.Equal(t, want, profile.Model{Support: got.Support, Why: got.Why, Offers: got.Offers}, query)
	}
	require.Equal(t, "5 driven, 2 read and 2 only locked", Count(profiles).String())
}

func TestSimilar(t *testing.T) {
	profiles := fixtureProfiles(t)
	for query, want := range map[string]string{
		"breeze 4": "breeze", "zepyhr": "zephyr", "acme t7000": "acme", "t7000": "", "toaster": "", "": "",
	} {
		similar, found := Similar(profiles, query)
		require.Equal(t, want, similar, query)
		require.Equal(t, want != "", len(found) > 0, query)
	}
}

func TestEveryShippedModelIsFoundByItsNameAndEveryAdvertisedNameFindsOne(t *testing.T) {
	set, err := profile.Load("")
	require.NoError(t, err)
	for _, p := range set.All() {
		alone := []*profile.Profile{p}
		for _, m := range p.Models() {
			require.True(t, slices.ContainsFunc(Search(alone, m.Name), m.Is), "%s: %s", p.ID, m.Name)
		}
		for _, name := range p.AdvertisedNames() {
			if _, isWhole := name.Beginning(); isWhole {
				require.NotEmpty(t, Search(alone, name.String()), "%s has no model for %s; is it left out?", p.ID, name)
			}
		}
	}
}

func FuzzSearch(f *testing.F) {
	profiles := fixtureProfiles(f)
	f.Add("AF-Z36 é\xff[")
	f.Fuzz(func(t *testing.T, query string) {
		similar, found := Similar(profiles, query)
		require.Equal(t, namesOf(found), namesOf(Search(profiles, similar)))
	})
}
