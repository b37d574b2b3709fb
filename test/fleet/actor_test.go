//go:build linux

package fleet

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestACallersNameIsTheSameThroughEitherInstance(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	actorThrough := func(at *instance) any {
		requireOK(t, at.tool(s.agent, "set_strength", vibrateFor60))
		return send(s.owning.address, s.owner, "GET /api/status", nil).at("running", 0, "actor")
	}
	direct := actorThrough(s.owning)
	require.Contains(t, direct, "agent [")
	require.Equal(t, direct, actorThrough(s.other))
}
