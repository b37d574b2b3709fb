package httpapi

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func TestALapseEndsWhatItsCredentialsHaveOpen(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		// This sign-in is a minute from its lapse, since a server that polls cannot be run through thirty days.
		signIn := store.SignIn{Tenant: "team", User: "ada", At: time.Now(), LapsesAt: time.Now().Add(time.Minute)}
		require.NoError(t, s.store.NoteSignIn(t.Context(), signIn))
		made, err := s.shell.CreateToken(
			t.Context(),
			auth.Holder{Tenant: "team", User: "ada"},
			auth.TokenRequest{Role: auth.Agent},
		)
		require.NoError(t, err)
		stream := s.linger(rawRequest("GET /sse", bearer(made.Token), "Connection: close\r\n\r\n"))

		time.Sleep(59 * time.Second)
		require.False(t, stream.closed.Load())
		time.Sleep(3 * time.Second)
		require.True(t, stream.closed.Load())
		require.Equal(t, http.StatusUnauthorized, s.do(bearer(made.Token), "GET /sse", nil).status)
	})
}

func TestTheOperatorFindsSomeoneByEmailAndEndsAllThatIsTheirs(t *testing.T) {
	p := newProvider(t)
	s := p.site(t, "org")
	ada := s.sessionFrom(p.signIn(s, object{"org": "team", "sub": "user-1", "email": "Ada@example.com"}))
	teammate := s.sessionFrom(p.signIn(s, object{"org": "team", "sub": "user-2", "email": "bo@example.com"}))
	made := s.ok(ada, "POST /api/tokens", object{"role": auth.Owner})
	require.NotNil(t, made.at("lapses"), "its maker is told")
	owner := bearer(made.at("token").(string))
	bridge := bearer(s.ok(owner, "POST /api/tokens", object{"role": auth.Bridge}).at("token").(string))
	a := s.newApp()
	a.owner = ada
	agent := bearer(a.connect().at("access_token").(string))

	found, err := s.shell.FindPeople(t.Context(), "ada@example.com")
	require.NoError(t, err)
	require.Len(t, found.People, 1)
	require.Equal(t, 4, found.People[0].Credentials)
	_, err = s.shell.RevokeAll(t.Context(), auth.Holder{Tenant: found.People[0].Tenant}, found.People[0].User)
	require.NoError(t, err)
	for _, who := range []as{ada, owner, bridge, agent} {
		require.Equal(t, http.StatusUnauthorized, s.do(who, "GET /api/status", nil).status)
	}
	s.ok(teammate, "GET /api/status", nil)
}
