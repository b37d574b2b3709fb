package profile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

// demand is what a frame asks of one motor or heater, as a share of its usable range.
type demand struct {
	percent float64
	lock    string
}

// meter reads a frame as the sources say that the device does. It shares nothing with the profiles.
type meter func(e Example, productID int, frame []byte) []demand

func shares(top int, values ...byte) []demand {
	return mapped(values, func(v byte) demand { return demand{percent: float64(v) * 100 / float64(top)} })
}

func byteAt(offset, top int) meter {
	return func(_ Example, _ int, f []byte) []demand { return shares(top, f[offset]) }
}

var meters = map[string]meter{
	"svakom-v1": byteAt(5, 19), "svakom-v2": byteAt(5, 10), "mizzzee": byteAt(5, 68), "magic-motion-1": byteAt(9, 100),
	"mizzzee-v2":     func(_ Example, _ int, f []byte) []demand { return shares(68, f[4], f[6]) },
	"magic-motion-2": func(_ Example, _ int, f []byte) []demand { return shares(100, f[9], f[14]) },
	"satisfyer":      func(_ Example, _ int, f []byte) []demand { return shares(100, f...) },
	"wevibe":         func(_ Example, _ int, f []byte) []demand { return shares(15, f[3]>>4, f[3]&15) },
	"wevibe-8bit": func(e Example, _ int, f []byte) []demand {
		return shares(map[string]int{"Moxie": 12, "Vector": 12, "Melt": 22, "Bond": 27, "Nova 2": 27}[e.Name], max(f[3], 3)-3, max(f[4], 3)-3)
	},
	"kiiroo-v21": func(e Example, _ int, f []byte) []demand {
		if e.Name == "Pulse Interactive" {
			return shares(6, f[1])
		}
		return shares(100, f[1])
	},
	"svakom-v3": func(_ Example, _ int, f []byte) []demand {
		return map[byte][]demand{0x03: shares(10, f[5]), 0x08: shares(1, f[4]), 0x09: shares(1, f[5])}[f[1]]
	},
	"hismith": func(_ Example, _ int, f []byte) []demand {
		return map[byte][]demand{0x04: shares(100, f[2]), 0x06: shares(1, f[2]%0xf0)}[f[1]]
	},
	"joyhub": func(_ Example, _ int, f []byte) []demand {
		return map[byte][]demand{0x03: shares(255, f[2:6]...), 0x07: shares(4, f[4]), 0x0d: shares(9, f[4]), 0x04: {{100 * float64(f[2]), "heat"}}}[f[1]]
	},
	st462a: func(_ Example, _ int, f []byte) []demand {
		return map[byte][]demand{0x03: shares(5, f[5]), 0x14: shares(5, f[5]), 0x04: shares(255, f[5]), 0x09: {{float64(f[4]) * 100 / 3, "suck_steps"}}}[f[1]]
	},
	"lovense": func(_ Example, _ int, f []byte) []demand {
		var level byte
		if _, err := fmt.Sscanf(string(f[strings.LastIndexByte(string(f), ':'):]), ":%d;", &level); err != nil {
			return nil
		}
		if f[0] == 'A' {
			return shares(3, level)
		}
		return shares(20, level)
	},
	"xhtkj": meterXHTKJ,
}

func meterXHTKJ(_ Example, id int, f []byte) []demand {
	above := func(offset int, floor, span float64, lock string) demand {
		raw := float64(binary.LittleEndian.Uint16(f[offset:])>>6) / 1023
		if raw > 0 {
			return demand{max((raw-floor)/span*100, lowestStep), lock}
		}
		return demand{}
	}
	floor := map[int]float64{1: 0.4, 3: 0.4, 4: 0.2}[id]
	if floor == 0 {
		floor = 0.3
	}
	motor := func(offset int) demand { return above(offset, floor, 1-floor, "") }
	switch {
	case f[2] == 0 || f[2] == 0xf0 || f[2] == 0xf4:
		return []demand{{}}
	case f[2] <= 10:
		return []demand{{lowestStep, "modes"}}
	case id>>12 == 1 || id == 1:
		return []demand{above(3, 0, 1, "heat"), motor(17)}
	case (id == 87 || id == 4) && string(f[15:19]) != "\x00\x19\x3f\x00":
		return []demand{{math.Inf(1), "electrical"}}
	case id == 87 || id == 4:
		return []demand{motor(7)}
	case id == 3 || id == 94:
		return []demand{motor(7), above(15, 0.3, 0.4, "impact")}
	}
	return []demand{motor(9), motor(17)}
}

func randomRequest(r *rand.Rand, d *Device) (Request, Limits) {
	limits := Limits{MaxPercent: []float64{0, 20, 100, float64(r.IntN(101)), 100 * r.Float64(), math.Nextafter(20, 0)}[r.IntN(6)]}
	percent := func() float64 {
		within := limits.MaxPercent * r.Float64()
		return []float64{0, within, within, within, within / 100, limits.MaxPercent, limits.MaxPercent, math.Nextafter(limits.MaxPercent, 200), 100 * r.Float64()}[r.IntN(9)]
	}
	req := Request{BuiltInMode: r.IntN(6) == 0}
	for _, o := range d.Outputs {
		if r.IntN(2) == 0 {
			limits.Unlocks = append(limits.Unlocks, o.Lock)
		}
		if r.IntN(2) == 0 {
			req.Previous = append(req.Previous, o.Name)
		}
		if r.IntN(3) == 0 {
			req.Output, req.Mode = o.Name, r.IntN(o.Modes+1)
		}
	}
	for range r.IntN(4) {
		point := Point{Primary: percent()}
		if r.IntN(3) == 0 {
			point.Secondary = new(percent())
		}
		req.Points = append(req.Points, point)
	}
	return req, limits
}

func TestNoCompiledFrameExceedsTheCap(t *testing.T) {
	set := shippedSet(t)
	for _, p := range set.All() {
		for n, e := range p.Examples() {
			d := identified(t, set, e)
			if len(d.Outputs) > 0 && p.Guarded() {
				t.Run(fmt.Sprint(p.ID, "/", n), func(t *testing.T) { checkRandomRequests(t, d, e, rand.New(rand.NewPCG(462, uint64(n)))) })
			}
		}
	}
}

func checkRandomRequests(t *testing.T, d *Device, e Example, r *rand.Rand) {
	require.Contains(t, meters, d.Profile.ID, "a guarded profile needs a meter")
	within := func(frames []program.Frame, limits Limits) (moved bool) {
		for _, frame := range frames {
			demands := meters[d.Profile.ID](e, productNumber(d.ProductID), frame.Bytes(0))
			require.NotEmpty(t, demands, "unknown frame %x", frame.Value)
			for _, asked := range demands {
				locked := asked.lock != "" && !slices.Contains(limits.Unlocks, asked.lock)
				if asked.percent > limits.MaxPercent || locked && asked.percent > 0 {
					t.Fatalf("%x asks for %+v under %+v", frame.Value, asked, limits)
				}
				moved = moved || asked.percent > 0
			}
		}
		return moved
	}
	running := 0
	for range 2000 {
		req, limits := randomRequest(r, d)
		plan, err := d.Compile(req, limits)
		if err != nil {
			require.Contains(t, []ble.Reason{ble.GuardDenied, ble.ConfigError}, ble.AsError(err).Reason)
			continue
		}
		within(slices.Concat(plan.Program.Prelude, plan.Program.Stop), Limits{})
		moved := false
		for _, step := range plan.Program.Steps {
			moved = within(step.Frames, limits) || moved
		}
		require.Equal(t, !moved, plan.Off, "%+v", req)
		for _, applied := range plan.Applied {
			require.LessOrEqual(t, applied.PeakPercent, limits.MaxPercent)
		}
		if moved {
			running++
		}
	}
	require.Greater(t, running, 100)
}
