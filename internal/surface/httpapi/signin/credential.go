package signin

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/auth/oauth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// Audience says who may use a route.
type Audience struct {
	// Public routes need no credential.
	Public bool
	// Roles are the roles whose bearer tokens are accepted.
	Roles []string
	// Browsers says that a signed-in browser is accepted.
	Browsers bool
	// MCP says that the callers are MCP clients, so a refusal tells them where to find OAuth.
	MCP bool
}

// Authenticate checks that the caller belongs to the audience, and records the credential in r. isPage says that the
// route is a page for people to read, so a visitor who is not signed in is sent to the sign-in page.
func (s *Service) Authenticate(r *endpoint.Request, audience Audience, isPage bool) (err error) {
	if audience.Public {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasToken := strings.EqualFold(scheme, "Bearer")
	switch {
	case hasToken && audience.Roles != nil:
		err = s.authenticateToken(r, strings.TrimSpace(token))
	case audience.Browsers:
		err = s.authenticateBrowser(r)
	default:
		err = auth.ErrInvalid
	}
	switch {
	case errors.Is(err, auth.ErrInvalid) && isPage && r.Method == http.MethodGet:
		return errSignInFirst
	case errors.Is(err, auth.ErrInvalid):
		return unauthorized(r, audience, hasToken)
	case err != nil:
		return err
	}
	if r.SessionCookie == "" && !slices.Contains(audience.Roles, r.Who.Role) {
		setChallenge(r, audience, "insufficient_scope")
		return ble.Errorf(ble.GuardDenied, "a token with the role %s cannot be used here", r.Who.Role).
			WithHint("Use a token with the role %s.", strings.Join(audience.Roles, " or "))
	}
	return nil
}

func (s *Service) authenticateToken(r *endpoint.Request, token string) (err error) {
	if r.Who, err = s.authority.Check(r.Context(), auth.Bearer, token); err != nil {
		return err
	}
	// A token that was issued for one origin is not valid at another.
	if r.Who.Audience != "" && r.Who.Audience != r.Origin {
		return auth.ErrInvalid
	}
	return nil
}

func (s *Service) authenticateBrowser(r *endpoint.Request) (err error) {
	cookie := cookieValue(r, sessionCookie)
	if r.Who, err = s.authority.Check(r.Context(), auth.Cookie, cookie); err != nil {
		return err
	}
	r.SessionCookie = cookie
	return nil
}

// unauthorized sets the challenge header, and returns the 401 error for a caller without a valid credential.
func unauthorized(r *endpoint.Request, audience Audience, hadToken bool) error {
	errorCode := ""
	message := "this needs a credential"
	if hadToken {
		errorCode = "invalid_token"
		message = "the token is unknown, has expired, was revoked or is for another address"
	}
	setChallenge(r, audience, errorCode)
	return httperror.New(http.StatusUnauthorized, ble.GuardDenied, message,
		"Sign in, or send `Authorization: Bearer` with a token from `gattkeeper token create`.")
}

// setChallenge sets the WWW-Authenticate header, from which an MCP client learns where to start OAuth (RFC 9728, 5.1).
func setChallenge(r *endpoint.Request, audience Audience, errorCode string) {
	challenge := `Bearer realm="gattkeeper"`
	if errorCode != "" {
		challenge += fmt.Sprintf(", error=%q", errorCode)
	}
	if audience.MCP {
		// As OAuth resources, /message is part of /sse, and /mcp/radio is part of /mcp.
		resource := strings.NewReplacer("/message", "/sse", "/radio", "").Replace(strings.TrimSuffix(r.URL.Path, "/"))
		metadataURL := r.Origin + ResourceMetadataPath + resource
		challenge += fmt.Sprintf(", resource_metadata=%q, scope=%q", metadataURL, oauth.Scope)
	}
	r.Writer.Header().Set("WWW-Authenticate", challenge)
}
