package network

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestUnsafeAndMistakenSettingsAreRefused(t *testing.T) {
	for message, settings := range map[string]Settings{
		"plain HTTP on \"0.0.0.0\"":    {Host: "0.0.0.0"},
		"plain HTTP on \"::\"":         {Host: "[::]", PublicURL: "http://localhost:8000"},
		"is plain HTTP":                {PublicURL: "http://ble.example"},
		"is not an origin":             {PublicURL: "https://ble.example/prefix"},
		"is not a host":                {AllowedHosts: []string{"*"}},
		"is not an address":            {AllowFrom: []string{"10.0.0.0/33"}},
		"is not a port":                {Port: new(70000)},
		"is not a domain name":         {Domain: "https://ble.example"},
		"both --tls-cert and":          {TLSCert: "a"},
		"cannot use the certificate":   {TLSCert: "a", TLSKey: "b"},
		"see only the proxy's address": {PublicURL: "https://ble.example", AllowFrom: []string{"10.0.0.1"}},
	} {
		_, err := New(settings)
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, message)
	}
	n, err := New(Settings{Domain: "BLE.example", Port: new(8443)})
	require.NoError(t, err)
	require.Equal(t, "https://ble.example:8443", n.origin)
	_, err = New(Settings{Host: "0.0.0.0", PublicURL: "https://ble.example"})
	require.NoError(t, err)
}

func FuzzNetworkSettings(f *testing.F) {
	f.Add("https://example.com:443/")
	f.Add("[::1]:8000")
	f.Add("ble example.com")
	f.Fuzz(func(t *testing.T, text string) {
		for _, settings := range []Settings{
			{PublicURL: text},
			{AllowedHosts: []string{text}},
			{AllowFrom: []string{text}},
			{Domain: text},
		} {
			if _, err := New(settings); err != nil {
				bletest.RequireReason(t, err, ble.ConfigError)
			}
		}
	})
}
