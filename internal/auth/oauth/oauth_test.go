package oauth

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// No address here is dialled.
func TestOnlyPublicAddressesPass(t *testing.T) {
	for _, address := range strings.Fields(`127.0.0.1 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
		::1 :: ::ffff:10.0.0.1 ::10.0.0.1 fd00::1 fe80::1%eth0 fec0::1 64:ff9b::a00:1 2002:a00:1:: 2001::1 ff02::1`) {
		require.False(t, isPublic(netip.MustParseAddr(address)), address)
	}
	for _, address := range []string{"1.1.1.1", "::ffff:1.1.1.1", "2606:4700::1"} {
		require.True(t, isPublic(netip.MustParseAddr(address)), address)
	}
}

func FuzzRedirects(f *testing.F) {
	f.Add("http://localhost/cb", "http://localhost:80/cb")
	f.Add("https://a.example/cb?x", "https://a.example/cb?x")
	f.Fuzz(func(t *testing.T, registered, asked string) {
		if redirectMatches(registered, asked) {
			was, is := parseRedirect(registered), parseRedirect(asked)
			require.Equal(t, was.Scheme+was.Hostname()+was.RequestURI(), is.Scheme+is.Hostname()+is.RequestURI())
			require.True(t, was.Port() == is.Port() || IsLoopback(is.Hostname()))
		}
	})
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"client_id":"https://a.example/c","client_name":"A","redirect_uris":["https://a.example/cb","x:y"]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if client, err := parseDocument("https://a.example/c", []byte(body)); err == nil {
			for _, redirect := range client.RedirectURIs {
				require.NotNil(t, parseRedirect(redirect))
			}
		}
	})
}
