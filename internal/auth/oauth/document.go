package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

const (
	maxDocumentBytes = 16 << 10
	documentTimeout  = 5 * time.Second
	documentLifetime = 5 * time.Minute
	// maxDocuments bounds the cache, which is emptied when it is full.
	maxDocuments = 256
)

// PublicClient returns an HTTP client that reaches only the public internet. It checks the address that is dialled,
// so a name that resolves to a private address is refused too. It uses no proxy, because that would hide the address.
func PublicClient() *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !isPublic(target.Addr()) {
			return errors.New("the address is not public")
		}
		return nil
	}}
	return &http.Client{Transport: &http.Transport{
		DialContext:            dialer.DialContext,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxDocumentBytes,
	}}
}

// special lists the blocks that are not public although netip calls them global: those of IANA's special-purpose
// registries, and those that embed an IPv4 address. 168.63.129.16 is Azure's host agent.
var special = strings.Fields(`0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24
	198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 2001::/23 2001:db8::/32 2002::/16 3fff::/20`)

func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	within := func(block string) bool { return netip.MustParsePrefix(block).Contains(address) }
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		(address.Is4() || within("2000::/3")) && !slices.ContainsFunc(special, within)
}

// documents fetches client ID metadata documents.
type documents struct {
	client *http.Client

	mu    sync.Mutex
	cache map[string]cachedDocument
}

type cachedDocument struct {
	client store.Client
	until  time.Time
}

func isDocumentURL(id string) bool {
	u := parseRedirect(id)
	if u == nil || u.Scheme != "https" {
		return false
	}
	return len(u.Path) >= len("/x") && path.Clean(u.Path) == strings.TrimSuffix(u.Path, "/")
}

func (d *documents) lookUp(ctx context.Context, id string) (store.Client, error) {
	if !isDocumentURL(id) {
		return store.Client{}, refuse("invalid_client",
			"a client id that is a URL must be https, with a path and no dot segments or fragment")
	}
	d.mu.Lock()
	cached := d.cache[id]
	d.mu.Unlock()
	if time.Now().Before(cached.until) {
		return cached.client, nil
	}
	body, lifetime, err := d.fetch(ctx, id)
	if err != nil {
		// The cause stays in the log, so that the answer says nothing of this server's network.
		slog.Warn("a client ID metadata document could not be fetched", "url", id, "error", err)
		return store.Client{}, refuse("invalid_client",
			"the metadata document of the app could not be fetched from a public address")
	}
	client, err := parseDocument(id, body)
	if err != nil {
		return client, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.cache) >= maxDocuments {
		clear(d.cache)
	}
	d.cache[id] = cachedDocument{client, time.Now().Add(lifetime)}
	return client, nil
}

func (d *documents) fetch(ctx context.Context, id string) (body []byte, lifetime time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Accept", "application/json")
	client := *d.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, 0, fmt.Errorf("status %d", response.StatusCode)
	}
	body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDocumentBytes))
	return body, lifetimeOf(response.Header.Get("Cache-Control")), err
}

var shortLived = regexp.MustCompile(`no-store|no-cache|max-age=(\d{1,3})\b`)

// lifetimeOf lets a publisher shorten the time for which its document is kept.
func lifetimeOf(cacheControl string) time.Duration {
	directive := shortLived.FindStringSubmatch(cacheControl)
	if directive == nil {
		return documentLifetime
	}
	seconds, _ := strconv.Atoi(directive[1]) // 0 for no-store and no-cache
	return min(time.Duration(seconds)*time.Second, documentLifetime)
}

func parseDocument(id string, body []byte) (store.Client, error) {
	var document struct {
		Metadata
		ClientID    string   `json:"client_id"`
		Secret      string   `json:"client_secret"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	err := json.Unmarshal(body, &document)
	if err != nil || document.ClientID != id || document.Name == "" {
		return store.Client{}, refuse("invalid_client",
			"the metadata document of the app is not JSON with a client_name, and its own URL as client_id")
	}
	if document.Secret != "" || strings.HasPrefix(document.AuthMethod, "client_secret") {
		return store.Client{}, refuse("invalid_client", "an app with a metadata document cannot have a shared secret")
	}
	// ChatGPT prefers the method private_key_jwt, but also lists the method "none".
	if document.AuthMethod != "" && document.AuthMethod != "none" && !slices.Contains(document.AuthMethods, "none") {
		return store.Client{}, refuse("invalid_client",
			"an app with a metadata document must support the authentication method none")
	}
	return document.client(id)
}
