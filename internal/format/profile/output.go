package profile

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const (
	maxSteps = 1000
	maxModes = 255
)

// hubLocks open other things. An output that took one of these names would open with them.
var hubLocks = []identifier{"raw", "firmware"}

type outputSpec struct {
	Line       yamlfile.Line
	Name       identifier     `yaml:"name,required" jsonschema:"What requests call it, and the variable that holds its value in frames."`
	Class      Class          `yaml:"class,required" jsonschema:"benign for lights; body for anything worn or moving; hazard for heat, impact, electrical outputs and modes with no level."`
	Steps      int            `yaml:"steps" jsonschema:"How many levels it has above zero, up to 1000."`
	Modes      int            `yaml:"modes" jsonschema:"How many modes it has, up to 255. Frames get the mode, from 1, in the variable mode."`
	Value      *expression    `yaml:"value" jsonschema:"Turns level, from 0 to steps, into the value for frames. By default they are the same."`
	Send       []*frameSpec   `yaml:"send" jsonschema:"The frames that set it."`
	Off        []*frameSpec   `yaml:"off" jsonschema:"The frames for when it, and all that share its frames, are at zero. By default, those of send."`
	Shares     identifier     `yaml:"shares" jsonschema:"The output whose frames carry this one too."`
	Keepalive  *time.Duration `yaml:"keepalive" jsonschema:"In place of the profile's keepalive; 0 for none."`
	Lock       identifier     `yaml:"lock" jsonschema:"The name that unlocks a hazard; by default its own."`
	Undrivable bool           `yaml:"undrivable" jsonschema:"Report it, but refuse to drive it. The frames that it shares must hold it off."`
	Note       string         `yaml:"note" jsonschema:"What an agent or an owner should know about it."`
}

// Validate implements yamlfile.Validator.
func (o *outputSpec) Validate() error {
	switch {
	case o.Name == modeVariable || o.Name == productVariable:
		return yamlfile.Invalid("an output cannot be named %s, which is a variable already", o.Name)
	case o.Steps < 0 || o.Steps > maxSteps || o.Modes < 0 || o.Modes > maxModes:
		return yamlfile.Invalid("an output has up to %d steps and %d modes", maxSteps, maxModes).WithHint("For a wider range, scale the level with `value:`.")
	case o.Undrivable && (o.Steps+o.Modes > 0 || o.Shares == ""):
		return yamlfile.Invalid("an undrivable output has no steps or modes, and shares another's frames")
	case !o.Undrivable && o.Steps+o.Modes == 0:
		return yamlfile.Invalid("the output %s has neither steps nor modes", o.Name).WithHint("Add `steps:`, the number of levels above zero.")
	case (o.Shares == "") == (len(o.Send) == 0):
		return yamlfile.Invalid("the output %s needs either `send:` or `shares:`", o.Name)
	case o.Shares != "" && (o.Modes > 0 || o.Off != nil || o.Keepalive != nil):
		return yamlfile.Invalid("modes, off and keepalive belong to %s, whose frames this output shares", o.Shares)
	case o.modeOnly() && o.Class == Body:
		return yamlfile.Invalid("no cap can bound %s, which has modes but no level", o.Name).WithHint("Give it the class hazard.")
	case o.modeOnly() && len(o.Off) == 0:
		return yamlfile.Invalid("the output %s has no level, so it needs `off:`", o.Name)
	}
	return settleLock(&o.Lock, o.Name, o.Class)
}

// settleLock gives a hazard its default lock.
func settleLock(lock *identifier, name identifier, class Class) error {
	if class == Hazard {
		*lock = cmp.Or(*lock, name)
	} else if *lock != "" {
		return yamlfile.Invalid("only a hazard has a lock").WithHint("Make its class hazard, or remove `lock:`.")
	}
	if slices.Contains(hubLocks, *lock) {
		return yamlfile.Invalid("the lock name %s is taken", *lock).WithHint("Give another with `lock:`.")
	}
	return nil
}

func (o *outputSpec) modeOnly() bool { return o.Steps == 0 && o.Modes > 0 }

func (o *outputSpec) public() Output {
	return Output{string(o.Name), o.Class, o.Steps, o.Modes, string(o.Lock), o.Note, o.Undrivable}
}

func (b *behaviour) output(name identifier) *outputSpec {
	return first(b.Outputs, func(o *outputSpec) bool { return o.Name == name })
}

// carrier is the output whose frames set o.
func (b *behaviour) carrier(o *outputSpec) *outputSpec { return b.output(cmp.Or(o.Shares, o.Name)) }

// carried lists the outputs that have a level in carrier's frames.
func (b *behaviour) carried(carrier *outputSpec) (outputs []*outputSpec) {
	for _, o := range b.Outputs {
		if o.Steps > 0 && (o == carrier || o.Shares == carrier.Name) {
			outputs = append(outputs, o)
		}
	}
	return outputs
}

func first[T any](list []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(list, fits); i >= 0 {
		return list[i]
	}
	return nil
}

// Reachable is the highest step that the cap allows. A benign output has no cap.
func (o Output) Reachable(capPercent float64) int {
	if o.Class == Benign {
		return o.Steps
	}
	return stepAt(capPercent, o.Steps)
}

func percentOf(step, steps int) float64 { return float64(step) * 100 / float64(steps) }

// stepAt is the highest step whose percentOf is at most percent. It searches with
// percentOf itself, since the inverse formula can be out by one in floating point.
func stepAt(percent float64, steps int) int {
	return sort.Search(steps, func(below int) bool { return !(percentOf(below+1, steps) <= percent) })
}
