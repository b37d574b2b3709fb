package latch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// memory is a Database.
type memory struct {
	mu    sync.Mutex
	state State
	down  error
}

func (m *memory) Latch(context.Context) (bool, int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state.On, m.state.Generation, m.down
}

func (m *memory) PressLatch(context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down == nil {
		m.state = State{true, m.state.Generation + 1}
	}
	return m.down
}

func (m *memory) ArmLatch(_ context.Context, generation int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state.On = m.state.On && (m.down != nil || generation != m.state.Generation)
	return m.down
}

// onBoth gives a test two processes' views of one latch.
func onBoth(t *testing.T, test func(t *testing.T, one, other Latch)) {
	t.Run("one machine", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "outputs")
		test(t, NewFile(dir), NewFile(dir))
	})
	t.Run("two machines", func(t *testing.T) {
		db := &memory{}
		test(t, NewShared(t.TempDir(), db), NewShared(t.TempDir(), db))
	})
}

func press(t *testing.T, l Latch) {
	_, err := l.Press(func() {})
	require.NoError(t, err)
	require.NoError(t, l.Share(t.Context()))
}

func stateOf(t *testing.T, l Latch) State {
	state, err := l.State(t.Context())
	require.NoError(t, err)
	return state
}

func TestArmLiftsOnlyThePressThatItSaw(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other Latch) {
		require.False(t, stateOf(t, one).On)
		press(t, one)
		seen := stateOf(t, other)
		require.True(t, seen.On)
		press(t, one)
		require.ErrorIs(t, other.Arm(t.Context(), seen.Generation), ErrPressedSince)
		require.True(t, stateOf(t, one).On)

		require.NoError(t, other.Arm(t.Context(), stateOf(t, other).Generation))
		require.False(t, stateOf(t, one).On)
		press(t, one)
		require.ErrorIs(t, other.Arm(t.Context(), seen.Generation), ErrPressedSince)
	})
}

func TestAPressThatRacesWithArmStaysOn(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other Latch) {
		press(t, one)
		for range 200 {
			seen := stateOf(t, other).Generation
			var both sync.WaitGroup
			both.Go(func() { _ = other.Arm(t.Context(), seen) })
			both.Go(func() { press(t, one) })
			both.Wait()
			require.True(t, stateOf(t, other).On)
		}
	})
}

func TestAPressBindsItsProcessBeforeTheDiskHasIt(t *testing.T) {
	l := NewFile(t.TempDir())
	_, err := l.Press(func() {
		require.True(t, stateOf(t, l).On)
		require.ErrorIs(t, l.Arm(t.Context(), stateOf(t, l).Generation), ErrPressedSince)
	})
	require.NoError(t, err)
}

func TestALatchThatCannotBeReadOrWrittenIsOn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "outputs")
	require.NoError(t, os.WriteFile(dir, nil, 0o600))
	l := NewFile(dir)
	state, _ := l.Local()
	// Windows reports a file in place of a folder as an absent path.
	require.Equal(t, runtime.GOOS != "windows", state.On)
	_, err := l.Press(func() {})
	require.Error(t, err)

	require.NoError(t, os.Remove(dir))
	require.True(t, stateOf(t, l).On, "the press outlasts the fault")
	require.NoError(t, l.Arm(t.Context(), stateOf(t, l).Generation))
	require.False(t, stateOf(t, l).On)
}

func TestDeletingTheFilesDoesNotArm(t *testing.T) {
	dir := t.TempDir()
	running := NewFile(dir)
	press(t, NewFile(dir))
	require.True(t, stateOf(t, running).On)
	require.NoError(t, os.RemoveAll(dir))
	require.True(t, stateOf(t, running).On)
	require.True(t, stateOf(t, NewFile(dir)).On)
}

func TestAPressWaitsInTheFilesUntilTheDatabaseIsBack(t *testing.T) {
	db, dir := &memory{down: errors.New("down")}, t.TempDir()
	_, err := NewShared(dir, db).Press(func() {})
	require.NoError(t, err)
	restarted := NewShared(dir, db)
	state, err := restarted.State(t.Context())
	require.Error(t, err)
	require.True(t, state.On)
	require.Error(t, restarted.Arm(t.Context(), state.Generation))

	db.down = nil
	require.ErrorIs(t, restarted.Arm(t.Context(), state.Generation), ErrPressedSince)
	require.True(t, stateOf(t, NewShared(t.TempDir(), db)).On)
}
