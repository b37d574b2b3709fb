package profiletest

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
)

// Subject is a device from a profile's tests, with what the profile makes of it.
type Subject struct {
	// Name is the profile's id and the number of the test, such as lovense/2.
	Name    string
	Example example.Device
	Device  *profile.Device
	// Repeats is true if an earlier subject has the same variant.
	Repeats bool
}

// Shipped returns a Subject for each test of each shipped profile that drives anything. It fails the test if a variant
// with an output or a command has none, so a test that runs them all has covered the catalogue.
func Shipped(t testing.TB) (subjects []Subject) {
	set, err := profile.Load("")
	require.NoError(t, err)
	for _, p := range set.All() {
		if !p.Drives() {
			continue
		}
		var covered []string
		for n, e := range p.Examples() {
			name := fmt.Sprint(p.ID, "/", n)
			d, err := set.IdentifyExample(t.Context(), e)
			require.NoError(t, err, name)
			require.NotNil(t, d, name)
			require.Equal(t, p.ID, d.Profile.ID, name)
			models := d.Variant().Models
			subjects = append(subjects, Subject{name, e, d, slices.Contains(covered, models)})
			covered = append(covered, models)
		}
		var listed []string
		for _, v := range p.Variants() {
			require.NotContains(t, listed, v.Models, "two variants of %s name the same models", p.ID)
			listed = append(listed, v.Models)
			if len(v.Outputs)+len(v.Commands) > 0 {
				require.Contains(t, covered, v.Models, "no test of %s has a device of this variant", p.ID)
			}
		}
	}
	return subjects
}

// Random returns a generator that depends only on the subject's name and a seed. Adding a profile therefore changes no
// other profile's test.
func (s Subject) Random(seed uint64) *rand.Rand {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(s.Name)) // a hash never fails
	return rand.New(rand.NewPCG(hash.Sum64(), seed))
}

// Drivable lists the outputs that can be turned on.
func (s Subject) Drivable() []drive.Output {
	return slices.DeleteFunc(slices.Clone(s.Device.Outputs), func(o drive.Output) bool { return o.Undrivable })
}

// Unlimited returns limits with no cap, and with nothing locked.
func (s Subject) Unlimited() drive.Limits {
	limits := drive.Limits{MaxPercent: 100}
	for _, o := range s.Device.Outputs {
		limits.Unlocks = append(limits.Unlocks, o.Lock)
	}
	for _, c := range s.Device.Commands {
		limits.Unlocks = append(limits.Unlocks, c.Lock)
	}
	limits.Unlocks = slices.DeleteFunc(limits.Unlocks, func(lock string) bool { return lock == "" })
	slices.Sort(limits.Unlocks)
	limits.Unlocks = slices.Compact(limits.Unlocks)
	return limits
}

// Alone returns the request that holds one output at a step. For an output that has only modes, step 1 is its first
// mode.
func Alone(o drive.Output, step int, reverse bool) drive.Request {
	if o.Steps == 0 && step > 0 {
		return drive.Request{Output: o.Name, BuiltInMode: true}
	}
	return drive.Request{Output: o.Name, Points: []drive.Point{{Primary: percentOf(step, o)}}, Reverse: reverse}
}

// Directions lists the values of a request's Reverse that an output takes.
func Directions(o drive.Output) []bool { return slices.Compact([]bool{false, o.Reversible}) }
