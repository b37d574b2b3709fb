// Package winrt makes the system calls of the Windows radio, as a native.System. It has not been run on Windows.
package winrt

//go:generate go run ./genabi

// method is a method of a COM interface: the interface's id, and the method's slot in its vtable. If iid is empty, the
// object that is called must already be that interface.
type method struct {
	name, iid string
	slot      int
	// handlerIID is the IID of the delegate that the method's event, or the completion of its operation, calls.
	handlerIID string
}
