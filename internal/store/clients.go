package store

import (
	"context"
	"strings"
)

// Client is an OAuth client that has registered itself.
type Client struct {
	ID, Name string
	// RedirectURIs must not contain spaces, which separate them in the database.
	RedirectURIs []string
	// SecretHash is empty for a public client.
	SecretHash string
}

// AddClient stores a client. Anyone can register, so only the newest of the clients that nobody has approved are kept.
func (s *Store) AddClient(ctx context.Context, c Client, mostUnapproved int) error {
	err := s.exec(ctx, `INSERT INTO clients VALUES ($1, $2, $3, $4, $5, 0)`,
		c.ID, c.Name, strings.Join(c.RedirectURIs, " "), c.SecretHash, now())
	if err != nil {
		return err
	}
	return s.exec(ctx, `DELETE FROM clients WHERE approved_at = 0 AND created_at <=
		(SELECT created_at FROM clients WHERE approved_at = 0 ORDER BY created_at DESC LIMIT 1 OFFSET $1)`,
		mostUnapproved)
}

// Client returns a registered client. Its ID is empty if there is none.
func (s *Store) Client(ctx context.Context, id string) (c Client, err error) {
	var redirects string
	err = s.query(ctx, scanInto(&c.ID, &c.Name, &redirects, &c.SecretHash),
		`SELECT id, name, redirect_uris, secret_hash FROM clients WHERE id = $1`, id)
	c.RedirectURIs = strings.Fields(redirects)
	return c, err
}

// ApproveClient marks a client as approved, so that AddClient does not remove it.
func (s *Store) ApproveClient(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE clients SET approved_at = $2 WHERE id = $1`, id, now())
}
