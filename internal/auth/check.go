package auth

import (
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

const (
	// checkTimeout is the longest that a stop waits for the database.
	checkTimeout = 750 * time.Millisecond
	// maxRemembered bounds each of the two maps of proofs that are kept for an outage.
	maxRemembered = 20_000
	// noteUseEvery keeps a busy credential from costing a write for each request.
	noteUseEvery = time.Minute
)

// Proof is a secret that has been checked.
type Proof struct {
	Credential
	// Terms are those that the secret was minted with.
	Terms string
	// Outage is the database's error, if it could not confirm the secret. The secret is then only known to have been
	// valid earlier, and may be used only to stop things.
	Outage error
}

// Check verifies a secret that is used for many requests. It carries on if ctx ends, because the request may be a stop.
func (a *Authority) Check(ctx context.Context, purpose Purpose, secret string) (Proof, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
	defer cancel()
	c, found, err := a.Find(ctx, purpose, secret)
	if errors.Is(err, ErrInvalid) {
		return Proof{}, err
	}
	key := string(purpose) + Hash(secret)
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		for _, generation := range a.remembered {
			if proof, known := generation[key]; known {
				proof.Outage = err
				return proof, nil
			}
		}
		return Proof{}, errors.Join(err, store.ErrUnavailable) // a timeout's own error does not include this
	}
	if a.remembered[0] == nil || len(a.remembered[0]) >= maxRemembered {
		a.remembered = [2]map[string]Proof{{}, a.remembered[0]}
	}
	proof := Proof{Credential: c, Terms: found.Terms}
	a.remembered[0][key] = proof
	if time.Since(c.UsedAt) > noteUseEvery {
		a.used[c.ID] = c
	}
	return proof, nil
}

// noteUses writes down which credentials have been used. It is separate from Check so that no request waits for a
// write.
func (a *Authority) noteUses(ctx context.Context) {
	a.mu.Lock()
	used := a.used
	a.used = map[string]Credential{}
	a.mu.Unlock()
	for _, c := range used {
		_ = a.store.NoteUse(ctx, c) // the time of last use is only shown to the owner
	}
}
