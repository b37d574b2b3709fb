package httpapi

import (
	"bytes"
	"time"

	"rsc.io/qr"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

// session tells a caller who they are signed in as.
type session struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Role   string `json:"role"`
	Tenant string `json:"tenant"`
	// Account names the account for people. It is empty for the owner of the machine's own radio.
	Account string `json:"account"`
	// Demo says that the devices near the server are the made-up ones of --radio demo.
	Demo bool `json:"demo,omitempty"`
	// MCPURL is empty if this is the console of a stdio server.
	MCPURL string `json:"mcp_url"`
	// CSRFToken is set only over HTTPS. A browser sends it back in the X-CSRF-Token header.
	CSRFToken string `json:"csrf_token,omitempty"`
}

func (s *Server) showSession(r *endpoint.Request, _ struct{}) (session, error) {
	shown := session{
		ID:        r.Who.ID,
		Name:      r.Who.Name,
		Role:      r.Who.Role,
		Tenant:    r.Who.Tenant,
		Account:   s.signIn.AccountName(r.Context(), r.Who.Credential),
		Demo:      s.showsDemoTo(r),
		CSRFToken: signin.CSRFToken(r),
	}
	if !s.settings.ConsoleOnly {
		shown.MCPURL = r.Origin + "/mcp"
	}
	return shown, nil
}

func (s *Server) signOut(r *endpoint.Request, _ struct{}) (*auth.Listed, error) {
	signin.DeleteSessionCookie(r)
	return s.authority.SignOut(r.Context(), r.Who.Credential)
}

// signInLink is a link that signs one more browser in.
type signInLink struct {
	// ID is the link's id in the list of tokens, by which it can be revoked.
	ID               string  `json:"id"`
	URL              string  `json:"url"`
	ExpiresInSeconds float64 `json:"expires_in_seconds"`
	// SessionEnds is when a browser that used the link now would be signed out.
	SessionEnds string `json:"session_ends"`
	// QR is the URL as a QR code. Each string is a row, with 1 for a dark square and 0 for a light one.
	QR []string `json:"qr"`
}

func (s *Server) createLink(r *endpoint.Request, _ struct{}) (signInLink, error) {
	link, err := s.authority.CreateLink(r.Context(), r.Holder())
	if err != nil {
		return signInLink{}, err
	}
	url := signin.Link(r.Origin, link.Code)
	symbol, err := qr.Encode(url, qr.M)
	if err != nil {
		return signInLink{}, err
	}
	sessionEnds := time.Now().Add(auth.SessionLifetime)
	if !link.SessionEnds.IsZero() && link.SessionEnds.Before(sessionEnds) {
		sessionEnds = link.SessionEnds
	}
	return signInLink{
		ID:               link.ID,
		URL:              url,
		ExpiresInSeconds: time.Until(link.Expires).Round(time.Second).Seconds(),
		SessionEnds:      ble.Timestamp(sessionEnds),
		QR:               rowsOf(symbol),
	}, nil
}

func rowsOf(symbol *qr.Code) (rows []string) {
	for y := range symbol.Size {
		row := bytes.Repeat([]byte("0"), symbol.Size)
		for x := range row {
			if symbol.Black(x, y) {
				row[x] = '1'
			}
		}
		rows = append(rows, string(row))
	}
	return rows
}

func (s *Server) listTokens(r *endpoint.Request, _ struct{}) (*auth.TokenList, error) {
	return s.authority.ListTokens(r.Context(), r.Holder())
}

func (s *Server) createToken(r *endpoint.Request, req auth.TokenRequest) (*auth.NewToken, error) {
	return s.authority.CreateToken(r.Context(), r.Holder(), req)
}

type oneToken struct {
	ID string `json:"id"`
}

func (s *Server) revokeToken(r *endpoint.Request, req oneToken) (*auth.Listed, error) {
	return s.authority.RevokeToken(r.Context(), r.Holder(), req.ID)
}
