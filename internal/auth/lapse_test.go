package auth_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

const day = 24 * time.Hour

// team is a tenant that several people sign in to through a provider.
type team struct {
	*auth.Authority
	t *testing.T
}

func inTeam(t *testing.T, test func(*testing.T, team)) {
	synctest.Test(t, func(t *testing.T) {
		db := store.New(t.TempDir())
		defer db.Close()
		test(t, team{auth.New(db), t})
	})
}

func (tm team) holderOf(secret string) (auth.Holder, error) {
	purpose, _, _ := strings.Cut(secret, "_")
	c, _, err := tm.Find(tm.t.Context(), auth.Purpose(purpose), secret)
	return auth.HolderOf(c), err
}

func (tm team) signIn(user string) auth.Holder {
	browser, err := tm.SignInAs(tm.t.Context(), "team", user, user+"@example.com", "Firefox")
	require.NoError(tm.t, err)
	by, err := tm.holderOf(browser.Cookie)
	require.NoError(tm.t, err)
	return by
}

func (tm team) token(by auth.Holder, role string) string {
	made, err := tm.CreateToken(tm.t.Context(), by, auth.TokenRequest{Role: role})
	require.NoError(tm.t, err)
	return made.Token
}

// descendants makes every kind of credential that can come of a sign-in, and returns each one's secret.
func (tm team) descendants(by auth.Holder) map[string]string {
	ctx := tm.t.Context()
	secrets := map[string]string{}
	for _, role := range []string{auth.Owner, auth.Agent, auth.Bridge} {
		secrets[role] = tm.token(by, role)
	}
	byToken, err := tm.holderOf(secrets[auth.Owner])
	require.NoError(tm.t, err)
	secrets["a token's token"] = tm.token(byToken, auth.Owner)

	app, err := tm.Create(ctx, by.Credential(auth.Agent, auth.OAuth, "app"), 90*day)
	require.NoError(tm.t, err)
	secrets["an app's refresh token"], err = tm.Mint(ctx, app, auth.Refresh, 90*day, "")
	require.NoError(tm.t, err)
	return secrets
}

func (tm team) requireAll(secrets map[string]string, wanted error) {
	tm.t.Helper()
	for name, secret := range secrets {
		_, err := tm.holderOf(secret)
		require.ErrorIs(tm.t, err, wanted, name)
	}
}

func TestWhatASignInMadeLapsesUnlessThatUserSignsInAgain(t *testing.T) {
	inTeam(t, func(t *testing.T, tm team) {
		removed, staying := tm.descendants(tm.signIn("ada")), tm.descendants(tm.signIn("bo"))
		operators := map[string]string{
			"made in a shell": tm.token(auth.Holder{Tenant: "team", User: auth.SoleUser}, auth.Agent),
		}

		time.Sleep(29 * day)
		tm.requireAll(removed, nil)
		tm.signIn("bo")
		// A sign-in with a token is not one that the provider has vouched for.
		browser, err := tm.SignIn(t.Context(), removed[auth.Owner], "Firefox")
		require.NoError(t, err)
		removed["a browser signed in with a token"] = browser.Cookie

		time.Sleep(2 * day)
		tm.requireAll(removed, auth.ErrInvalid)
		tm.requireAll(staying, nil)

		fresh := tm.descendants(tm.signIn("ada"))
		tm.requireAll(fresh, nil)
		tm.requireAll(removed, auth.ErrInvalid)

		time.Sleep(400 * day)
		tm.requireAll(staying, auth.ErrInvalid)
		tm.requireAll(operators, nil)
	})
}
