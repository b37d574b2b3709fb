package profile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
)

func TestEveryShippedOutputsOffFramesCanGoFirst(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		if !p.Drives() {
			continue
		}
		for _, e := range p.Examples() {
			d := identified(t, set, e)
			for _, o := range d.Outputs {
				off := sent(compiled(t, d, steady(o.Name, 0), drive.Limits{}))
				stop := d.StopFirst([]string{o.Name})
				require.True(t, strings.HasPrefix(hexOf(stop), off), "%s %s: %s", p.ID, o.Name, hexOf(stop))
				require.Subset(t, stop, d.Stop(), "%s %s", p.ID, o.Name)
				if o.Undrivable {
					continue
				}
				on := steady(o.Name, 100)
				if o.Steps == 0 {
					on = drive.Request{Output: o.Name, BuiltInMode: true}
				}
				require.Equal(t, stop, compiled(t, d, on, d.Unlimited()).Program.Stop, "%s %s", p.ID, o.Name)
			}
		}
	}
}

func TestAStopOfIndependentOffFramesIsReordered(t *testing.T) {
	const lick, suckSteps, vibrate, suck = "55140000000000", "55090000000000", "55030000000000", "550400000000aa"
	d := shippedDevice(t, st462a)
	stop := d.StopFirst([]string{"suck", "unheard_of", "vibrate", "suck"})
	require.Equal(t, []string{suck, vibrate, lick, suckSteps}, strings.Fields(hexOf(stop)))
	require.Equal(t, d.Stop(), d.StopFirst(nil))

	req := both(0, 20)
	req.Previous = []string{"suck"}
	stop = compiled(t, d, req, defaultCap).Program.Stop
	require.Equal(t, []string{lick, suck, suckSteps, vibrate}, strings.Fields(hexOf(stop)))
}

func TestAStopSequenceStaysWholeBehindTheOffFrame(t *testing.T) {
	d := xhtkj(t, 10)
	require.Equal(
		t,
		"0312f300fc00fe40013c0000fc00fe40013c0000 "+hexOf(d.Stop()),
		hexOf(d.StopFirst([]string{"primary"})),
	)
	require.Equal(t, d.Stop(), d.StopFirst([]string{"modes"}), "the sequence begins with these off frames already")
}

func TestAnOffFrameThatTheStopLacksGoesInFront(t *testing.T) {
	light := "  - {name: light, class: benign, steps: 9, send: \"B0 {light}\"}\nstop:"
	d := deviceFrom(t, strings.Replace(motor, "stop:", light, 1))
	require.Equal(t, "b000 a000", hexOf(d.StopFirst([]string{"light"})))
}
