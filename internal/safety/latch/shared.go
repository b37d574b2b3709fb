package latch

import (
	"context"
	"errors"
	"sync"
)

// Database holds one owner's latch for several machines.
type Database interface {
	Latch(ctx context.Context) (on bool, generation int64, err error)
	// PressLatch turns the latch on, with a new generation.
	PressLatch(ctx context.Context) error
	// ArmLatch lifts the latch only if it still has this generation.
	ArmLatch(ctx context.Context, generation int64) error
}

// Shared is the latch of machines that share a database. A press goes to its File first, so that it needs no
// database, and is lifted there once the database has it.
type Shared struct {
	*File
	db      Database
	sharing sync.Mutex
}

// NewShared returns a shared latch, without touching the disk or the database.
func NewShared(dir string, db Database) *Shared { return &Shared{File: NewFile(dir), db: db} }

// Share implements Latch.
func (s *Shared) Share(ctx context.Context) error {
	s.sharing.Lock()
	defer s.sharing.Unlock()
	local, err := s.Local()
	if err != nil || !local.On {
		return err
	}
	if err := s.db.PressLatch(ctx); err != nil {
		return err
	}
	if err := s.File.Arm(ctx, local.Generation); !errors.Is(err, ErrPressedSince) {
		return err
	}
	return nil // it has been pressed again, and whoever did that shares the new press
}

// State implements Latch. Its generation is the database's.
func (s *Shared) State(ctx context.Context) (State, error) {
	if err := s.Share(ctx); err != nil {
		return State{On: true}, err
	}
	local, localErr := s.Local()
	on, generation, err := s.db.Latch(ctx)
	return State{On: on || local.On || err != nil, Generation: generation}, errors.Join(localErr, err)
}

// Arm implements Latch.
func (s *Shared) Arm(ctx context.Context, seen int64) error {
	if err := s.Share(ctx); err != nil {
		return err
	}
	if err := s.db.ArmLatch(ctx, seen); err != nil {
		return err
	}
	now, err := s.State(ctx)
	if err == nil && now.On {
		return ErrPressedSince
	}
	return err
}
