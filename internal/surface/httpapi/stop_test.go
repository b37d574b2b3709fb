package httpapi

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// holdBack sends all of a request but its last byte. finish sends that, and returns the answer.
func (s *site) holdBack(who as, line string, body any) (finish func() answer) {
	conn, err := s.pipes.dial(s.t.Context(), "", "")
	require.NoError(s.t, err)
	encoded, _ := json.Marshal(body)
	_, err = fmt.Fprintf(
		conn,
		"%s HTTP/1.1\r\nHost: 127.0.0.1:8000\r\nAuthorization: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		line,
		who["Authorization"],
		len(encoded)+1,
		encoded,
	)
	require.NoError(s.t, err)
	time.Sleep(time.Second)
	return func() answer {
		defer conn.Close()
		_, err := conn.Write([]byte(" "))
		require.NoError(s.t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(s.t, err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return answer{response.StatusCode, response.Header, string(text)}
	}
}

func TestARequestThatWasHeldBackDoesNotOutrunAStopOrARevocation(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner, leaked := s.role(auth.Agent), s.role(auth.Owner), s.newToken(hub.DefaultTenant, auth.Owner)
		s.startMotor(agent)
		start := s.holdBack(agent, "POST /mcp", toolCall(1, "set_strength", object{"primary_percent": 20}))
		s.tool(agent, "stop_device", nil)
		require.Contains(t, start().text, "stopped after this request was made")
		require.True(t, s.motorIsStopped())

		arm := s.holdBack(owner, "POST /api/arm", object{})
		mint := s.holdBack(bearer(leaked.Token), "POST /api/tokens", object{"role": "owner"})
		s.ok(owner, "POST /api/stop", nil)
		s.ok(owner, "DELETE /api/tokens/"+leaked.ID, nil)
		require.Contains(t, arm().text, "still on")
		require.Equal(t, http.StatusUnauthorized, mint().status)
		require.Equal(t, true, s.ok(owner, "GET /api/status", nil).at("owner_stopped"))
	})
}

func TestWithoutItsDatabaseTheServerOnlyStops(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner, unseen := s.role(auth.Agent), s.role(auth.Owner), s.role(auth.Owner)
		s.startMotor(agent)
		s.ok(owner, "GET /api/status", nil)
		db, err := sql.Open("sqlite", filepath.Join(s.dataDir, "gattkeeper.db"))
		require.NoError(t, err)
		defer db.Close()
		_, err = db.ExecContext(t.Context(), "DROP TABLE secrets")
		require.NoError(t, err)

		require.Equal(
			t,
			"the server cannot reach its database",
			s.tool(agent, "set_strength", object{"primary_percent": 20}).at("message"),
		)
		require.Equal(t, true, s.tool(agent, "stop_device", nil).at("stopped", 0, "confirmed"))
		s.ok(owner, "POST /api/stop", nil)
		for _, line := range []string{
			"POST /api/arm",
			"PUT /api/devices/ble/" + motorID + "/access",
			"POST /api/tokens",
		} {
			require.Equal(t, http.StatusServiceUnavailable, s.do(owner, line, object{}).status)
		}
		require.NotContains(t, s.do(unseen, "POST /api/stop", nil).text, s.dataDir)
	})
}

func TestRevokingStopsWhatARawWriteStarted(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		token, owner := s.newToken(hub.DefaultTenant, auth.Agent), s.role(auth.Owner)
		s.ok(owner, "PUT /api/devices/ble/"+motorID+"/access", object{"access": "write", "unlock": []string{"raw"}})
		require.Equal(
			t,
			true,
			s.tool(bearer(token.Token), "write_bluetooth_device", object{"device": motorID, "characteristic": "ffe1", "value_hex": "55030000010100"}).
				at("ok"),
		)
		s.ok(owner, "DELETE /api/tokens/"+token.ID, nil)
		synctest.Wait()
		require.True(t, s.motorIsStopped())
	})
}

func TestExpiryEndsOutputsToo(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		c, err := s.shell.Create(
			t.Context(),
			auth.Holder{Tenant: hub.DefaultTenant}.Credential(auth.Agent, auth.Token, "brief"),
			time.Minute,
		)
		require.NoError(t, err)
		token, err := s.shell.Mint(t.Context(), c, auth.Bearer, 0, "")
		require.NoError(t, err)
		s.startMotor(bearer(token))
		time.Sleep(62 * time.Second)
		require.True(t, s.motorIsStopped())
	})
}
