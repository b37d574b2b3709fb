// Package hub is the only route to a device. A Hub holds one tenant's parts together, and runs operations: it gives
// each a Call, through which it finds a guarded device, and logs how it ended. The parts are the packages under this
// one, each with its own state and lock. docs/architecture.md has the overview.
package hub

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/installed"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/audit"
	"github.com/gattkeeper/gattkeeper/internal/hub/follow"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/jobs"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/radios"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/record"
	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/safety/guardian"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lifetime"
)

// DefaultTenant owns the devices of a machine's own radio.
const DefaultTenant = access.DefaultTenant

// Settings are the owner's choices for one process.
type Settings struct {
	// DefaultAccess is the level of a device with no grant.
	DefaultAccess access.Level
	// IdleTimeout is how long an unused connection is kept. Zero keeps it for ever.
	IdleTimeout time.Duration
	// DeviceKeys holds encryption keys by canonical device id.
	DeviceKeys map[string][]byte
	access.OutputLimits

	// OnRemoteRadio says that the radio is a server's, which applies the locks itself.
	OnRemoteRadio bool
	// Serving says that this process is a server: bridges attach to it, and the owner answers requests for access in
	// the web console.
	Serving bool
	// OffersRadio says that this process is a gateway. The gateway keeps the radio's links, so the hub keeps none.
	OffersRadio bool
	// BatchAudit lets the entries of agents' reads and refusals wait a moment, to be written together.
	BatchAudit bool
	// Recorder is given the traffic of the default tenant's devices. It may be nil.
	Recorder *record.Recorder
	// PromptOwner opens the console, and reports whether it is open in the owner's browser. It may be nil.
	PromptOwner func(access.ConsolePrompt) bool

	// Radio is the setting by which another process can open this hub's radio. OpenRadio opens the radio of another
	// process, to stop what that process left running.
	Radio     string
	OpenRadio guardian.RadioOpener
	// Guardian is nil only where nothing could outlive the process, as in a test.
	Guardian Guardian
	// OnStop is called each time that something which was on is stopped, whoever asked for it. It may be nil.
	OnStop func(results.StopReport)
	// OtherDataDirs lists this user's other data directories, which the owner's Stop covers too. It may be nil.
	OtherDataDirs func() ([]datadirs.Dir, error)
	// Unlisted is nil if processes in those directories can find this one. Otherwise it says why not.
	Unlisted error
}

// Guardian stops what the process leaves running. After Close it deals with whatever has not been released.
type Guardian interface {
	output.Guardian
	Close()
}

// Hub serves one tenant's devices. It is safe for concurrent use, and has no lock of its own.
type Hub struct {
	tenant   string
	settings Settings
	store    *store.Store
	// life counts the calls in progress and the parts' goroutines.
	life *lifetime.Group

	log       *audit.Log
	signals   signals.Board
	stops     *stops.Keeper
	followers *follow.Registry
	jobs      *jobs.Registry
	// parts has the radios, grants, sessions, streams and outputs.
	parts *guarded.Parts

	// stopSearches counts the stops that are scanning for their device.
	stopSearches atomic.Int32
	// following is true while bridgeHost.followOtherProcesses is running.
	following atomic.Bool
}

// New returns a hub. It takes ownership of the radio and the store, and Close closes them.
func New(radio ble.Radio, db *store.Store, tenant string, settings Settings) *Hub {
	return assemble(radio, db, tenant, settings, installed.NewFolder(ProfilesDir(db.Dir())), new(atomic.Bool))
}

// assemble makes the parts, and connects each to those that it needs. Tenants share profiles and cutOff.
func assemble(
	radio ble.Radio, db *store.Store, tenant string, settings Settings, profiles *installed.Folder, cutOff *atomic.Bool,
) *Hub {
	h := &Hub{tenant: tenant, settings: settings, store: db, life: lifetime.New()}
	bridges := relay.NewRadio(bridgeHost{h})
	allRadios := &radios.Set{Local: radio, Bridges: bridges, Serving: settings.Serving, History: &history.Book{}}
	allRadios.Recorder = settings.Recorder
	explainer := results.Explainer{Profiles: profiles, DeviceKeys: settings.DeviceKeys}
	streams := stream.NewRegistry(h.life)
	bell := signals.NewBell(tenant == DefaultTenant)
	h.log = &audit.Log{Store: db, Tenant: tenant, Batches: settings.BatchAudit, Changed: bridges.Changed, Bell: bell}
	h.signals = signals.Board{Store: db, Tenant: tenant, Bell: bell}
	h.jobs = &jobs.Registry{Life: h.life}
	h.followers = follow.NewRegistry(h.life, explainer, allRadios.History)

	stopping := stops.Config{
		Life:          h.life,
		Store:         db,
		Tenant:        tenant,
		Radios:        allRadios,
		Log:           h.log,
		Guardian:      settings.Guardian,
		RadioSetting:  settings.Radio,
		OpenRadio:     settings.OpenRadio,
		OtherDataDirs: settings.OtherDataDirs,
		OnStop:        settings.OnStop,
	}
	if !settings.OffersRadio {
		stopping.ConnectInSession = func(ctx context.Context, radio ble.Radio, record output.Record) error {
			return h.parts.Sessions.ConnectForStop(ctx, radio, record)
		}
	}
	h.stops = stops.Open(stopping)
	outputs := h.stops.Outputs()

	grants := access.NewGrants(access.Config{
		Store:         db,
		Tenant:        tenant,
		Profiles:      profiles,
		DefaultLevel:  settings.DefaultAccess,
		Limits:        settings.OutputLimits,
		BridgeLimits:  bridges.LimitsOf,
		IsRecording:   func(id string) bool { return allRadios.Recording(id) != nil },
		Serving:       settings.Serving,
		OnRemoteRadio: settings.OnRemoteRadio,
		PromptOwner:   settings.PromptOwner,
		// If this fails, running outputs still notice at their next check.
		TellOtherProcesses: func() { _ = outputs.Journal().NoteGrantsChanged() },
	})
	sessions := session.NewPool(session.Config{
		Life:        h.life,
		Store:       db,
		Tenant:      tenant,
		Grants:      grants,
		Outputs:     outputs,
		Log:         h.log,
		History:     allRadios.History,
		IdleTimeout: settings.IdleTimeout,
		Explainer:   explainer,
		Changed:     bridges.Changed,
		Revoked:     streams.DiscardAgents,
	})
	h.parts = &guarded.Parts{
		Finder:        &locate.Finder{Radios: allRadios, Sessions: sessions, Grants: grants, Explainer: explainer},
		Streams:       streams,
		Outputs:       outputs,
		RadioSetting:  settings.Radio,
		OnRemoteRadio: settings.OnRemoteRadio,
		Unlisted:      settings.Unlisted,
		CutOff:        cutOff,
	}
	return h
}

// ProfilesDir is where the owner installs profiles.
func ProfilesDir(dataDir string) string { return filepath.Join(dataDir, "profiles") }

// Ready reports a database or an owner's profile that cannot be used, which would otherwise show only on first use.
func (h *Hub) Ready(ctx context.Context) error {
	return cmp.Or(h.store.Open(ctx), h.parts.Explainer.Profiles.Check())
}

// Stops returns the stop keeper, through which the program that runs the hub takes over other processes' owed stops.
func (h *Hub) Stops() *stops.Keeper { return h.stops }

// Bridges returns the radio to which a server attaches the tenant's browser tabs and gateways.
func (h *Hub) Bridges() *relay.Radio { return h.parts.Radios.Bridges }

// LocalRadio returns the radio with no access checks. A gateway offers it to a server, which makes the checks.
func (h *Hub) LocalRadio() ble.Radio { return h.parts.Radios.Local }

// Jobs returns the tenant's jobs.
func (c *Call) Jobs() *jobs.Registry { return c.hub.jobs }

// Settings returns the settings that the hub was made with.
func (h *Hub) Settings() Settings { return h.settings }

// Closing returns a context that is cancelled when the hub begins to close.
func (h *Hub) Closing() context.Context { return h.life.Context() }

// Provenance describes the hub's radio if that is a recording, and is otherwise nil.
func (h *Hub) Provenance() *ble.Provenance {
	if recording := h.parts.Radios.LocalRecording(); recording != nil {
		return new(recording.Provenance())
	}
	return nil
}

// EndCredential stops what a revoked credential has running, and discards the notifications that wait for it.
func (h *Hub) EndCredential(credential string) {
	if !h.life.Enter() {
		return
	}
	defer h.life.Leave()
	h.stops.StopCredential(credential)
	h.parts.Streams.DiscardCredential(credential)
	h.followers.DiscardCredential(credential)
	h.jobs.CancelCredential(credential)
}

// Close stops every output, cancels the calls in progress, and returns once every device is released.
func (h *Hub) Close() error {
	h.drain()
	if h.settings.Guardian != nil {
		h.settings.Guardian.Close()
	}
	return errors.Join(h.LocalRadio().Close(), h.store.Close())
}

// drain is Close, except that it leaves the guardian, the local radio and the store open. Tenants share the store.
func (h *Hub) drain() {
	h.parts.Outputs.Shutdown()
	h.life.End()
	h.parts.Streams.StopTimers()
	h.life.Wait()
	h.stops.Wait()
	_ = h.Bridges().Close() // last, since the stops go through them
}
