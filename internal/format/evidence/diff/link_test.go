package diff

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// listened is a capture of some length, in which the battery notified at those of the times that are within it.
func listened(length float64, times ...float64) *evidence.Capture {
	c := tag()
	c.Subscriptions = map[evidence.Key]*ble.Error{battery: nil}
	c.Link = evidence.Link{ListenedFrom: time.Unix(1e9, 0), Listened: new(seconds(length))}
	for _, at := range times {
		if at <= length {
			c.Notifications.Add(battery, c.Link.ListenedFrom.Add(seconds(at)), []byte{1})
		}
	}
	return c
}

func every(gap float64, count int) (times []float64) {
	for i := range count {
		times = append(times, gap*float64(i+1))
	}
	return times
}

func kinds(c *Comparison) []string {
	return lists.Map(c.LinkChanges, func(change LinkChange) string { return change.Kind })
}

func TestWhatIsAChangeOfTheLink(t *testing.T) {
	withMTU := func(mtu int) *evidence.Capture {
		c := tag()
		c.Profile.MTU = mtu
		return c
	}
	lostAfter := func(s float64) *evidence.Capture {
		c := listened(s, every(0.1, 999)...)
		c.Link.Loss = &evidence.Loss{After: seconds(s), LinkAge: seconds(s)}
		return c
	}
	steady, refused := listened(10, every(0.1, 999)...), listened(10)
	refused.Subscriptions[battery] = ble.ATTError(0x05)
	for name, each := range map[string]struct {
		a, b *evidence.Capture
		want string
	}{
		"another MTU":                          {withMTU(247), withMTU(23), "mtu"},
		"an unknown MTU":                       {withMTU(247), withMTU(0), ""},
		"a lost link":                          {steady, lostAfter(2), "lost"},
		"a link lost as before":                {lostAfter(2.3), lostAfter(2), ""},
		"a link lost much sooner":              {lostAfter(50), lostAfter(2), "lost"},
		"the same values, ten times as slowly": {listened(6, every(0.1, 5)...), listened(6, every(1, 5)...), "rate"},
		"as many values, in a longer capture":  {listened(0.55, every(0.1, 99)...), listened(5.5, every(1, 99)...), "rate"},
		"so slow that one value came":          {listened(10, every(1, 99)...), listened(10, 9.9), "rate"},
		"a third slower":                       {steady, listened(10, every(0.15, 999)...), "rate"},
		"a tenth slower":                       {steady, listened(10, every(0.11, 999)...), ""},
		"too few to tell":                      {listened(10, every(2.4, 9)...), listened(10, 9), ""},
		"too short to tell":                    {steady, listened(0.05), ""},
		"never a value":                        {steady, listened(3), "silent"},
		"none of a short list":                 {listened(3, every(0.1, 5)...), listened(3), "silent"},
		"silent near the end":                  {steady, listened(10, every(0.1, 85)...), "silent"},
		"a list that ends in both":             {listened(3, every(0.1, 9)...), listened(30, every(0.1, 9)...), ""},
		"a subscription that failed":           {steady, refused, ""},
	} {
		for _, c := range []*Comparison{Compare(each.a, each.b, Options{}), Compare(each.b, each.a, Options{})} {
			if each.want == "" {
				require.Empty(t, c.LinkChanges, name)
			} else {
				require.Equal(t, []string{each.want}, kinds(c), name)
			}
		}
	}
}

func TestWhatTheCapturesCannotShowIsNamed(t *testing.T) {
	few, fewer := listened(10, every(2.4, 9)...), listened(10, 9)
	require.Equal(t, []string{"the rate of Battery Level (2a19) (4 values in 10s, then 1 value in 10s)"},
		Compare(few, fewer, Options{}).NotCompared)
	require.Empty(t, Compare(few, fewer, Options{Ignore: []string{"rate"}}).NotCompared)
	require.Empty(t, Compare(few, few, Options{}).NotCompared)

	few.Link.Loss = &evidence.Loss{After: seconds(10), LinkAge: seconds(10)}
	require.Contains(t, Compare(few, few, Options{}).NotCompared[0], "the link was lost")
}

func TestAChangeOfRateIsApartFromBLEAsCounts(t *testing.T) {
	c := Compare(listened(6, every(0.1, 5)...), listened(6, every(1, 5)...), Options{})
	require.Zero(t, c.Summary.Sum())
	require.Equal(t, []LinkChange{{
		Kind: "rate", Path: "/link/rate/" + batteryUUID, Subject: "Rate of Battery Level (2a19)",
		Before: new(10.0), After: new(1.0), Unit: "Hz",
		BeforeText: "10 a second (5 values in 6s)", AfterText: "1 a second (5 values in 6s)",
	}}, c.LinkChanges)
}

// The device sends bursts on a clock of its own, subscribing takes a while, and each burst may be held up.
func TestJitterAndLengthNeverChangeARateAndATenfoldFallAlwaysDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		gap, burst := []float64{0.02, 0.1, 0.5, 1, 5}[random.IntN(5)], []int{1, 1, 3, 10}[random.IntN(4)]
		record := func(gap, length float64) *evidence.Capture {
			var times []float64
			for due := random.Float64() * (gap + 0.3); due < length; due += gap {
				late := random.Float64() * 0.15
				for range burst {
					times = append(times, due+late)
				}
			}
			return listened(length, times...)
		}
		anyLength := func() float64 { return random.Float64() * min(20, 100*gap) }
		same := Compare(record(gap, anyLength()), record(gap, anyLength()), Options{})
		require.Empty(t, same.LinkChanges, "gap %v, burst %d", gap, burst)

		enough := 3 + 10*gap
		fallen := Compare(record(gap, enough+anyLength()), record(10*gap, enough+anyLength()), Options{})
		require.Len(t, fallen.LinkChanges, 1, "gap %v, burst %d", gap, burst)
	}
}
