package bluez

import (
	"context"
	"slices"
	"strconv"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// attributes maps Refs to bluetoothd's objects. An object's path is made of handles, and a changed table can give those
// handles to other attributes. So a Ref is forgotten as soon as its object is removed.
type attributes struct {
	// table is nil when it must be built again.
	table *ble.Table
	// changes counts the invalidations, so that Discover can tell if one came while it was listing the objects.
	changes int
	refs    map[dbus.ObjectPath]ble.Ref
	paths   map[ble.Ref]dbus.ObjectPath
}

func newAttributes() attributes {
	return attributes{refs: map[dbus.ObjectPath]ble.Ref{}, paths: map[ble.Ref]dbus.ObjectPath{}}
}

func (a *attributes) invalidate(path dbus.ObjectPath) {
	a.table = nil
	a.changes++
	delete(a.paths, a.refs[path])
	delete(a.refs, path)
}

func (a *attributes) ref(path dbus.ObjectPath) ble.Ref {
	if a.refs[path] == 0 {
		ref := ble.NewRef()
		a.refs[path], a.paths[ref] = ref, path
	}
	return a.refs[path]
}

func (a *attributes) build(all objects, device dbus.ObjectPath) {
	a.table = &ble.Table{}
	services := map[dbus.ObjectPath]*ble.Service{}
	for path, p := range all.below(device, serviceInterface) {
		services[path] = &ble.Service{UUID: uuidOf(p), Handle: handleOf(path)}
		a.table.Services = append(a.table.Services, services[path])
	}
	characteristics := map[dbus.ObjectPath]*ble.Characteristic{}
	for path, p := range all.below(device, characteristicInterface) {
		if service := services[get[dbus.ObjectPath](p, "Service")]; service != nil {
			c := &ble.Characteristic{
				Ref:        a.ref(path),
				UUID:       uuidOf(p),
				Service:    service.UUID,
				Handle:     handleOf(path),
				Properties: ble.Properties{},
			}
			for _, flag := range get[[]string](p, "Flags") {
				c.Properties = append(c.Properties, ble.Property(flag))
			}
			slices.Sort(c.Properties)
			characteristics[path] = c
			service.Characteristics = append(service.Characteristics, c)
		}
	}
	for path, p := range all.below(device, descriptorInterface) {
		if c := characteristics[get[dbus.ObjectPath](p, "Characteristic")]; c != nil {
			descriptor := &ble.Descriptor{Ref: a.ref(path), UUID: uuidOf(p), Handle: handleOf(path)}
			c.Descriptors = append(c.Descriptors, descriptor)
		}
	}
}

func uuidOf(p properties) ble.UUID {
	uuid, _ := ble.ParseUUID(get[string](p, "UUID")) // bluetoothd prints these from 16 bytes
	return uuid
}

// handleOf reads the four hex digits that end an attribute's path. Only newer
// versions of BlueZ have a Handle property.
func handleOf(path dbus.ObjectPath) int {
	handle, _ := strconv.ParseUint(string(path[len(path)-4:]), 16, 16)
	return int(handle)
}

func (c *conn) Discover(ctx context.Context) (*ble.Table, error) {
	for {
		c.mu.Lock()
		table, changes := c.attributes.table, c.attributes.changes
		c.mu.Unlock()
		if err := c.Err(); err != nil {
			return nil, err
		}
		if table != nil {
			return table, nil
		}
		all, err := c.daemon.objects(ctx)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		if c.attributes.changes == changes {
			c.attributes.build(all, c.path)
		}
		c.mu.Unlock()
	}
}

// MTU asks bluetoothd each time, since the MTU can grow, and returns the largest answer so far. A link's MTU never
// shrinks, but bluetoothd stops giving it just before it reports that the link is lost.
func (c *conn) MTU(ctx context.Context) int {
	reported := c.askMTU(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.largestMTU = max(c.largestMTU, reported)
	return c.largestMTU
}

func (c *conn) knownMTU() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.largestMTU
}

// askMTU reads a property that characteristics have from BlueZ 5.62.
func (c *conn) askMTU(ctx context.Context) int {
	table, err := c.Discover(ctx)
	if err != nil {
		return 0
	}
	for char := range table.Characteristics() {
		if path, err := c.locate(char.Ref); err == nil {
			var mtu uint16
			// If the property is absent, mtu stays 0, which means unknown.
			_ = c.daemon.call(ctx, path, propertiesInterface+".Get", characteristicInterface, "MTU").Store(&mtu)
			return int(mtu)
		}
	}
	return 0
}

func (c *conn) locate(ref ble.Ref) (dbus.ObjectPath, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Err(); err != nil {
		return "", err
	}
	if path, ok := c.attributes.paths[ref]; ok {
		return path, nil
	}
	return "", ble.TableChanged()
}
