package profile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

func lockOnlyFiles(t *testing.T) []string {
	paths, err := Files("../../../profiles/locked")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func TestEveryRuleOfALockOnlyProfileLocksAndDrivesNothing(t *testing.T) {
	set := shippedSet(t)
	for _, path := range lockOnlyFiles(t) {
		p, err := Check(path)
		require.NoError(t, err)
		require.Equal(t, p.ID+".yaml", filepath.Base(path))
		require.NotEmpty(t, p.LockOnly(), path)
		require.NotEmpty(t, p.Sources, path)
		for _, e := range example.FromRules(p.spec.Match, p.spec.Endpoints, nil) {
			require.Contains(t, set.Suspects(e.Advertisement(), e.Table()), set.Named(p.ID), e.Name)
			d, err := set.Identify(t.Context(), e.Advertisement(), e.Table(), e.Read)
			require.NoError(t, err)
			require.Nil(t, d, "%s: %s", p.ID, e.Name)
		}
	}
}

func TestNoShortNameLocksByItself(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		for _, rule := range p.spec.Match {
			for _, name := range rule.Names {
				literal := !strings.ContainsAny(name.String(), `*?[\`)
				if literal && match.IsStockName(strings.ToLower(name.String())) && name.String() != "火箭X7" {
					require.Nil(t, set.LockedBy(ble.Advertisement{Name: name.String()}, &ble.Table{}), name.String())
				}
			}
		}
	}
}

func TestNoStockServiceLocksByItself(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		for _, places := range p.spec.Endpoints {
			for _, place := range places {
				if !place.Distinctive() {
					e := having("Unrelated", place.Endpoint())
					require.Nil(t, set.LockedBy(e.Advertisement(), e.Table()), "%s: %s", p.ID, place.Service)
				}
			}
		}
	}
	bike := having("Bike", at("1826", "2ad2"))
	require.Nil(t, set.LockedBy(bike.Advertisement(), bike.Table()), "it has no control point")
}

func TestALockOnlyProfileKeepsALookalikeFromBeingDriven(t *testing.T) {
	set, e := shippedSet(t), having("LVS-S001L", uart)
	require.Equal(t, []string{"lovense"}, ids(set.Candidates(e.Advertisement())))
	d, err := set.Identify(t.Context(), e.Advertisement(), e.Table(), e.Read)
	require.NoError(t, err)
	require.Nil(t, d)
	require.Equal(t, "adrienlastic-legacy", set.LockedBy(e.Advertisement(), e.Table()).ID)
}

func TestALockOnlyProfileHasAClassAndNoFrames(t *testing.T) {
	p, err := parse(gadget + "lock_only: hazard")
	require.NoError(t, err)
	require.True(t, p.Guarded())
	require.False(t, p.Drives())
	for text, message := range map[string]string{
		gadget + "lock_only: benign":           "nothing locks a benign device",
		motor + "lock_only: body":              "sends nothing",
		gadget + "lock_only: body\nstop: A000": "sends nothing",
		gadget + "lock_only: body\nreadings: {name: a, from: control, fields: {name: a}}":                  "no readings",
		strings.Replace(gadget, "match: {name: Gadget}", "match: {endpoint: control}\nlock_only: body", 1): "unrelated devices",
	} {
		_, err := parse(text)
		refusal(t, err, ble.ConfigError, message)
	}
}

func BenchmarkCandidates(b *testing.B) {
	set, adv := shippedSet(b), ble.Advertisement{Name: "Living room lamp"}
	for b.Loop() {
		set.Candidates(adv)
	}
}

func BenchmarkSuspects(b *testing.B) {
	set, e := shippedSet(b), example.Device{Name: "Living room lamp", Endpoints: []program.Endpoint{serialModule, uart}}
	adv, table := e.Advertisement(), e.Table()
	for b.Loop() {
		set.Suspects(adv, table)
	}
}

func TestAnEverydayNameOrAChipsServiceIsOnlyAWeakMatch(t *testing.T) {
	set := shippedSet(t)
	for name, id := range map[string]string{"RANGE": "lovedistance", "GX21": "galaku", "AC695X_1(BLE)": "galaku"} {
		assumed := set.Assumed(ble.Advertisement{Name: name})
		require.NotNil(t, assumed, name)
		require.Equal(t, id, assumed.ID)
	}
	require.Nil(t, set.Assumed(ble.Advertisement{Name: "REACH G"}))
}
