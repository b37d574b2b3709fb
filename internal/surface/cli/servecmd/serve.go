// Package servecmd has the commands that keep serving, which are mcp, serve, gateway and console, and `token`, which
// makes their credentials.
package servecmd

import (
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth/oidc"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
	"github.com/gattkeeper/gattkeeper/internal/surface/daemon"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
	"github.com/gattkeeper/gattkeeper/internal/surface/setup"
)

// Serve is `gattkeeper serve`.
type Serve struct {
	Host           string   `env:"GATTKEEPER_HOST,MCP_HOST" placeholder:"ADDRESS" help:"The address to listen on; 127.0.0.1 by default, or every address with --domain."`
	Port           string   `env:"GATTKEEPER_PORT,MCP_PORT" placeholder:"N" help:"The port; 8000 by default, or 443 with --domain."`
	Domain         string   `env:"GATTKEEPER_DOMAIN" placeholder:"NAME" help:"Serve HTTPS for this name, with a certificate from Let's Encrypt, whose terms you accept."`
	ACMEDirectory  string   `env:"GATTKEEPER_ACME_DIRECTORY" name:"acme-directory" placeholder:"URL" help:"Another authority for --domain."`
	TLSCert        string   `env:"GATTKEEPER_TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this chain, which is read again when it is renewed."`
	TLSKey         string   `env:"GATTKEEPER_TLS_KEY" name:"tls-key" placeholder:"FILE" help:"Its private key."`
	PublicURL      string   `env:"GATTKEEPER_PUBLIC_URL" placeholder:"URL" help:"The https address of a proxy that terminates TLS for this server."`
	TrustedProxy   []string `env:"GATTKEEPER_TRUSTED_PROXY" placeholder:"CIDR" help:"A proxy whose X-Forwarded-For is believed."`
	AllowFrom      []string `env:"GATTKEEPER_ALLOW_FROM" placeholder:"CIDR" help:"Answer only these addresses."`
	AllowedHosts   []string `env:"GATTKEEPER_ALLOWED_HOSTS,MCP_ALLOWED_HOSTS" placeholder:"HOST" help:"More names to answer to, as host or host:port."`
	AllowedOrigins []string `env:"GATTKEEPER_ALLOWED_ORIGINS,MCP_ALLOWED_ORIGINS" placeholder:"ORIGIN" help:"Other sites whose pages may call the server with a token."`

	OIDCIssuer       string   `env:"GATTKEEPER_OIDC_ISSUER" name:"oidc-issuer" placeholder:"URL" help:"Let people sign in through this OpenID Connect provider."`
	OIDCClientID     string   `env:"GATTKEEPER_OIDC_CLIENT_ID" name:"oidc-client-id" placeholder:"ID" help:"This server's client there."`
	OIDCClientSecret string   `env:"GATTKEEPER_OIDC_CLIENT_SECRET" name:"oidc-client-secret" placeholder:"SECRET" help:"Its secret, which is best kept off the command line."`
	OIDCTenantClaim  string   `env:"GATTKEEPER_OIDC_TENANT_CLAIM" name:"oidc-tenant-claim" default:"sub" help:"The ID token's claim that names the tenant."`
	OIDCScopes       []string `env:"GATTKEEPER_OIDC_SCOPES" name:"oidc-scopes" default:"profile,email" help:"What to ask for beside openid."`

	Access         string   `env:"GATTKEEPER_ACCESS" default:"none" predictor:"level" help:"The level of devices with no grant: none, read, control or write."`
	Tools          []string `env:"GATTKEEPER_TOOLS" default:"devices,control" help:"The toolsets to offer: devices, control, diagnostics, analysis, firmware."`
	EvidenceDir    string   `env:"GATTKEEPER_EVIDENCE_DIR" placeholder:"DIR" help:"Where the file tools get a folder for each tenant; without it they reach nothing."`
	CallsPerSecond float64  `env:"GATTKEEPER_CALLS_PER_SECOND" preset:"calls" help:"Each credential's allowance, of which it may use five seconds' worth at once. A stop is never limited."`

	Redis          string `env:"GATTKEEPER_REDIS" placeholder:"URL" help:"Join other instances through this redis:// server. It needs --database."`
	MetricsAddress string `env:"GATTKEEPER_METRICS_ADDRESS" placeholder:"HOST:PORT" help:"Serve /metrics and /ready here, with no credential."`
	AuditDays      uint16 `env:"GATTKEEPER_AUDIT_DAYS" placeholder:"N" help:"Delete audit entries after this many days; by default they are kept for ever."`
	idleFlag
	logFlags
}

// Help returns the end of the command's help.
func (*Serve) Help() string {
	return "Everything needs a credential, on this machine too. " +
		"On its first run it prints a link that signs you in.\n\n" +
		app.Examples(
			"serve --radio demo",
			"serve --domain ble.example.com",
			"serve --public-url https://ble.example.com",
		)
}

// Run serves until the process is told to end.
func (c *Serve) Run(a *app.App) error {
	c.startLogging()
	settings, err := c.settings(a.DataPath())
	if err != nil {
		return err
	}
	settings.LinkCommand = commandOnSameData(a, "token link")
	if c.Redis != "" {
		if a.Radio != "auto" && a.Radio != app.NoRadio {
			return ble.Errorf(ble.ConfigError, "one of several instances cannot have a radio of its own").
				WithHint("Offer it with `gattkeeper gateway` instead.")
		}
		a.Radio = app.NoRadio
	}
	err = a.OpenForAgents(c.Access, c.SessionIdleSeconds, hub.Settings{Serving: true, BatchAudit: true})
	if err != nil {
		return err
	}
	listening := false
	err = daemon.ServeHTTP(a.Ctx, a.Hub, a.Store(), settings, func(origin string, firstRun bool) error {
		listening = true
		return c.welcome(a, origin, firstRun)
	})
	if listening {
		a.TreatSignalAsSuccess()
	}
	return err
}

// welcome prints where the server is. A server's output is often kept as a log, so it includes a sign-in link only on
// a terminal, or on the first run of a server that has no OpenID Connect provider.
func (c *Serve) welcome(a *app.App, origin string, firstRun bool) (err error) {
	link := ""
	if a.Out.IsTerminal() || firstRun && c.OIDCIssuer == "" {
		if link, err = daemon.SignInLink(a.Ctx, a.Store(), hub.DefaultTenant, origin); err != nil {
			return err
		}
	}
	a.Out.Serving(origin, link, commandOnSameData(a, "token link"))
	return nil
}

// commandOnSameData returns a command line that reaches this process's database from another shell.
func commandOnSameData(a *app.App, command string) string {
	words := append([]string{"gattkeeper"}, strings.Fields(command)...)
	if a.DataDir != "" {
		words = append(words, "--data-dir", a.DataPath())
	}
	if a.Database != "" {
		words = append(words, "--database", "URL") // the URL itself may hold a password
	}
	return setup.CommandLine(words)
}

// settings checks the flags, and turns them into the HTTP server's settings.
func (c *Serve) settings(dataDir string) (settings httpapi.Settings, err error) {
	settings = httpapi.Settings{
		Network: network.Settings{
			Host:           c.Host,
			PublicURL:      c.PublicURL,
			Domain:         c.Domain,
			ACMEDirectory:  c.ACMEDirectory,
			CertificateDir: filepath.Join(dataDir, "certificates"),
			TLSCert:        c.TLSCert,
			TLSKey:         c.TLSKey,
			AllowedHosts:   c.AllowedHosts,
			AllowedOrigins: c.AllowedOrigins,
			AllowFrom:      c.AllowFrom,
			TrustedProxies: c.TrustedProxy,
		},
		OIDC: oidc.Settings{
			Issuer:       c.OIDCIssuer,
			ClientID:     c.OIDCClientID,
			ClientSecret: c.OIDCClientSecret,
			TenantClaim:  c.OIDCTenantClaim,
			Scopes:       c.OIDCScopes,
		},
		Tools:           c.Tools,
		EvidenceDir:     c.EvidenceDir,
		CallsPerSecond:  c.CallsPerSecond,
		Redis:           c.Redis,
		OperatorAddress: c.MetricsAddress,
		AuditDays:       int(c.AuditDays),
	}
	if text := strings.TrimSpace(c.Port); text != "" {
		port, err := strconv.Atoi(text)
		if err != nil {
			return settings, config.OutOfRange("port", text, "a number from 0 to 65535")
		}
		settings.Network.Port = &port
	}
	if inRange := c.CallsPerSecond > 0 && c.CallsPerSecond <= 1e6; !inRange { // NaN is not in range
		text := strconv.FormatFloat(c.CallsPerSecond, 'g', -1, 64)
		return settings, config.OutOfRange("calls-per-second", text, "above 0 and at most a million")
	}
	if c.EvidenceDir != "" {
		_, err = os.ReadDir(c.EvidenceDir)
	}
	return settings, files.Error(c.EvidenceDir, err)
}

type logFlags struct {
	LogLevel slog.Level `env:"GATTKEEPER_LOG_LEVEL" default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogJSON  bool       `env:"GATTKEEPER_LOG_JSON" name:"log-json" help:"Log a JSON object a line."`
}

func (f logFlags) startLogging() {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if f.LogJSON {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}
