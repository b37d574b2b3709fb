package catalog

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

func TestEveryRowIsWhole(t *testing.T) {
	names, operations := map[string]bool{}, map[any]bool{}
	claim := func(name string) {
		require.False(t, names[name], "%s is in the table twice", name)
		names[name] = true
	}
	for _, r := range Table {
		about := r.ResultType.String()
		require.False(t, operations[r.operation], "an operation that returns %s has two rows", about)
		operations[r.operation] = true
		require.NotZero(t, r.Effect, "the row of %s needs an effect", about)
		for _, tool := range r.Tools {
			claim(tool.Name)
			require.Contains(t, append(Toolsets(), EveryToolset), tool.Toolset, tool.Name)
		}
		if r.Route.Pattern != "" {
			claim(r.Route.Pattern)
			require.NotEmpty(t, r.Route.Summary, r.Route.Pattern)
		}
		if r.WithServer == OnServer {
			require.True(t, r.Route.Pattern != "" || len(r.Tools) > 0, "%s has no way to a server", about)
		}
	}
}

// A remote radio carries raw writes, to which no cap or timer applies, and the server would know of no output to stop.
func TestNoOutputIsDrivenOrStoppedThroughARemoteRadio(t *testing.T) {
	for _, r := range append(Control.Tools(), OfferedTool{Row: RowOf(hub.Stop)}) {
		require.True(t, r.WithServer != OnRemoteRadio || r.Effect.ReadOnly, r.Name)
	}
	require.Equal(t, OnServer, RowOf(control.SetStrength).WithServer)
}

func TestAnOperationIsLocalUnlessItsRowSaysOtherwise(t *testing.T) {
	unlisted := &hub.Operation[hub.NoParameters, *control.SignalsResult]{}
	require.Equal(t, LocalOnly, RowOf(unlisted).WithServer)
	require.Equal(t, LocalOnly, Row{}.WithServer)
}

func TestEveryNumberThatAnAgentSendsHasAMinimum(t *testing.T) {
	for _, toolset := range Toolsets() {
		for _, tool := range toolset.Tools() {
			for name, parameter := range tool.Input().Properties {
				if parameter.Items != nil {
					parameter = parameter.Items
				}
				isInTheReadingsUnit := name == "above" || name == "below"
				if (parameter.Type == "number" || parameter.Type == "integer") && !isInTheReadingsUnit {
					require.NotNil(t, parameter.Minimum, "%s of %s needs a minimum tag", name, tool.Name)
				}
			}
		}
	}
}
