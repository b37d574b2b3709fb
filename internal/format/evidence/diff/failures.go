package diff

import (
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// failureTraits is what two error events must have in common to be paired.
type failureTraits struct {
	operation string
	key       evidence.Key
	reason    ble.Reason
	exitCode  int
}

// operationTraits pairs failures of the same operation on the same characteristic.
func operationTraits(f evidence.Failure) failureTraits {
	traits := failureTraits{operation: f.Operation}
	if f.Key != nil {
		traits.key = *f.Key
	}
	return traits
}

// exactTraits pairs only failures that also have the same error.
func exactTraits(f evidence.Failure) failureTraits {
	traits := operationTraits(f)
	traits.reason = f.Err.Reason
	traits.exitCode = f.Err.ExitCode
	return traits
}

// compareFailures compares the error events. Their order makes no difference.
func (c *Comparison) compareFailures() {
	partners, taken := c.pairFailures()
	for i, f := range c.before.failures {
		if j, paired := partners[i]; paired {
			c.Summary.Unchanged += 2 // the operation and the characteristic
			c.compareErrors(c.before.failurePlace(i), f.Err, c.after.failures[j].Err)
		} else {
			c.record(c.before.failurePlace(i), wholeFailure(f), nil)
		}
	}
	for j, f := range c.after.failures {
		if !taken[j] {
			c.record(c.after.failurePlace(j), nil, wholeFailure(f))
		}
	}
}

// pairFailures first pairs equal failures, and then those of the same operation on the same characteristic. partners
// maps an index in the earlier capture to one in the later, and taken has those later indexes.
func (c *Comparison) pairFailures() (partners map[int]int, taken map[int]bool) {
	partners, taken = map[int]int{}, map[int]bool{}
	for _, traitsOf := range []func(evidence.Failure) failureTraits{exactTraits, operationTraits} {
		unpaired := map[failureTraits][]int{}
		for j, f := range c.after.failures {
			if !taken[j] {
				unpaired[traitsOf(f)] = append(unpaired[traitsOf(f)], j)
			}
		}
		for i, f := range c.before.failures {
			traits := traitsOf(f)
			laterKey, exists := c.counterpart(traits.key)
			traits.key = laterKey
			candidates := unpaired[traits]
			if _, paired := partners[i]; exists && !paired && len(candidates) > 0 {
				partners[i] = candidates[0]
				taken[candidates[0]] = true
				unpaired[traits] = candidates[1:]
			}
		}
	}
	return partners, taken
}

func (s *side) failurePlace(i int) Place {
	f := s.failures[i]
	subject := f.Operation
	if key := f.Key; key != nil {
		subject += ": " + title(s.name(*key), key.UUID.Compact()+instanceSuffix(key.Instance, key.Instance > 0))
	}
	return Place{Errors, "/errors", subject}.below(strconv.Itoa(i))
}

// wholeFailure is the value of a failure that only one capture has.
func wholeFailure(f evidence.Failure) *Value {
	tree := object{"operation": f.Operation, "characteristic": nil, "reason": f.Err.Reason, "exit_code": f.Err.ExitCode}
	if f.Key != nil {
		tree = f.Key.AddTo(tree)
	}
	return described(tree, "%s", failureWords(f.Err))
}
