// Package hub is the only route to a device. Each operation is written once, with
// one request type and one result type, and passes the owner's access rules and the
// audit log on its way to the radio. docs/architecture.md has the overview.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/safety/guardian"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// DefaultTenant owns the devices of a machine's own radio.
const DefaultTenant = "default"

// Settings are the owner's choices for one process.
type Settings struct {
	// DefaultAccess is the level of a device with no grant.
	DefaultAccess Level
	// IdleTimeout is how long an unused connection is kept. Zero keeps it for ever.
	IdleTimeout time.Duration
	// BTHomeKeys holds encryption keys by canonical device id.
	BTHomeKeys map[string][]byte
	OutputLimits
	// Delegated says that the radio is a server's, which applies the locks itself.
	Delegated bool
	// Serving says that this process is a server: bridges attach to it, and the owner answers its refusals on a web page.
	Serving bool
	// BatchAudit lets the entries of agents' reads and refusals wait a moment, to be written together.
	BatchAudit bool
	// CallOwner may be nil. It opens that page for a request or an output, and says whether the owner has it before them.
	CallOwner func(Summons) bool

	// Radio is the setting by which another process can open this hub's radio, and
	// OpenRadio how this one opens another's, to stop what that left running.
	Radio     string
	OpenRadio guardian.RadioOpener
	// Guardian is nil only where nothing could outlive the process, as in a test.
	Guardian Guardian
	// OnStop may be nil. It is told of each stop of something that was on, whoever asked for it.
	OnStop func(StopReport)
	// OffersRadio says that a gateway has the radio's links, so that the hub keeps none.
	OffersRadio bool
	// OtherDataDirs may be nil. It lists the other data directories of this user, which the owner's Stop covers too.
	OtherDataDirs func() ([]datadirs.Dir, error)
	// Unlisted is why they cannot find this one, if they cannot.
	Unlisted error
}

// Guardian stops what the process leaves running. Close leaves it whatever has not been released.
type Guardian interface {
	output.Guardian
	Close()
}

// Summons is why the owner should look at the console.
type Summons int

// The reasons.
const (
	ForRequest Summons = iota
	ForOutput
)

// Hub serves one tenant's devices. It is safe for concurrent use.
type Hub struct {
	// radio is the local one.
	radio    ble.Radio
	bridges  *relay.Radio
	store    *store.Store
	tenant   string
	settings Settings
	// outputs is the safety core, through which every change to a device goes.
	outputs *output.Set
	// profiles loads them on first use.
	profiles func() (*profile.Set, error)

	life context.Context
	end  context.CancelFunc
	// busy counts the calls in progress and the hub's own goroutines.
	busy sync.WaitGroup

	mu       sync.Mutex
	sessions map[string]*session
	// accessChanged is closed, and replaced, when this process changes a grant.
	accessChanged chan struct{}
	// stopSearches counts the stops that are looking for their device.
	stopSearches atomic.Int32
	// streams is in order of creation.
	streams []*stream
	// replays holds the captures that are open as devices, oldest first.
	replays     []ble.Recording
	replayCount atomic.Int64
	// cutOff is shared by every tenant's hub.
	cutOff *atomic.Bool
	// toShare counts the requests to bring a shared database up to date that sharer has yet to meet.
	toShare atomic.Int64
	sharer  sync.WaitGroup
	// watchingLatch says that a shared latch is being watched for the sake of raw writes.
	watchingLatch atomic.Bool
	// following says that other processes are being watched for a console.
	following atomic.Bool
}

// New takes over the radio and the store, which Close closes.
func New(radio ble.Radio, db *store.Store, tenant string, settings Settings) *Hub {
	h := &Hub{radio: radio, store: db, tenant: tenant, settings: settings, sessions: map[string]*session{}, accessChanged: make(chan struct{}), cutOff: new(atomic.Bool)}
	h.outputs = h.openOutputs()
	h.profiles = sync.OnceValues(func() (*profile.Set, error) { return profile.Load(ProfilesDir(db.Dir())) })
	h.bridges = relay.NewRadio(host{h})
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// plainName is longer than the names that Windows reserves.
var plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{4,63}$`)

// TenantFolder is a name that is the tenant's alone on any file system.
func TenantFolder(tenant string) string {
	if plainName.MatchString(tenant) {
		return tenant
	}
	return fmt.Sprintf("_%x", sha256.Sum256([]byte(tenant)))
}

func journalDir(dataDir, tenant string) string {
	return filepath.Join(dataDir, "outputs", TenantFolder(tenant))
}

// ProfilesDir is where the owner installs profiles.
func ProfilesDir(dataDir string) string { return filepath.Join(dataDir, "profiles") }

// Ready reports a database or an owner's profile that cannot be used, which otherwise shows on first use.
func (h *Hub) Ready(ctx context.Context) error {
	paths, err := profile.Files(ProfilesDir(h.store.Dir()))
	if len(paths) > 0 {
		_, err = h.profiles()
	}
	return cmp.Or(h.store.Open(ctx), err)
}

// Close stops every output, cancels the calls in progress, and returns once every device is released.
func (h *Hub) Close() error {
	h.drain()
	if h.settings.Guardian != nil {
		h.settings.Guardian.Close()
	}
	return errors.Join(h.radio.Close(), h.store.Close())
}

func (h *Hub) drain() {
	h.outputs.Shutdown()
	h.mu.Lock()
	h.end()
	for _, s := range h.streams {
		s.expiry.Stop()
	}
	h.mu.Unlock()
	h.busy.Wait()
	h.outputs.Wait()
	h.sharer.Wait()
	_ = h.bridges.Close() // last, since the stops go through them
}

// enter counts a piece of work that Close must wait for, unless the hub is closing.
func (h *Hub) enter() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil {
		return false
	}
	h.busy.Add(1)
	return true
}
