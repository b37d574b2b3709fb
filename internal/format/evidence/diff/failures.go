package diff

import (
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// likeness is what two error events must share to be paired.
type likeness struct {
	operation string
	key       evidence.Key
	reason    ble.Reason
	exitCode  int
}

// compareFailures pairs equal error events in any order, then those of the same operation
// on the same characteristic.
func (c *Comparison) compareFailures() {
	before, after := c.before.failures, c.after.failures
	partners, taken := map[int]int{}, map[int]bool{}
	for _, exactly := range []bool{true, false} {
		waiting := map[likeness][]int{}
		for j, f := range after {
			if !taken[j] {
				waiting[likenessOf(f, exactly)] = append(waiting[likenessOf(f, exactly)], j)
			}
		}
		for i, f := range before {
			like := likenessOf(f, exactly)
			key, exists := c.counterpart(like.key)
			like.key = key
			if _, paired := partners[i]; exists && !paired && len(waiting[like]) > 0 {
				j := waiting[like][0]
				partners[i], taken[j], waiting[like] = j, true, waiting[like][1:]
			}
		}
	}

	for i, f := range before {
		if j, paired := partners[i]; paired {
			c.Summary.Unchanged += 2 // the operation and the characteristic
			c.compareErrors(c.before.failurePlace(i), f.Err, after[j].Err)
		} else {
			c.record(c.before.failurePlace(i), wholeFailure(f), nil)
		}
	}
	for j, f := range after {
		if !taken[j] {
			c.record(c.after.failurePlace(j), nil, wholeFailure(f))
		}
	}
}

func likenessOf(f evidence.Failure, exactly bool) likeness {
	like := likeness{operation: f.Operation}
	if f.Key != nil {
		like.key = *f.Key
	}
	if exactly {
		like.reason, like.exitCode = f.Err.Reason, f.Err.ExitCode
	}
	return like
}

func (s *side) failurePlace(i int) Place {
	f := s.failures[i]
	subject := f.Operation
	if key := f.Key; key != nil {
		subject += ": " + title(s.name(*key), key.UUID.Compact()+instanceSuffix(key.Instance, key.Instance > 0))
	}
	return Place{Errors, "/errors", subject}.below(strconv.Itoa(i))
}

func wholeFailure(f evidence.Failure) *Value {
	tree := object{"operation": f.Operation, "characteristic": nil, "reason": f.Err.Reason, "exit_code": f.Err.ExitCode}
	if f.Key != nil {
		tree = f.Key.AddTo(tree)
	}
	return described(tree, "%s", failureWords(f.Err))
}
