// Package winrt is the system calls of the Windows radio. It has not been run on Windows.
package winrt

//go:generate go run ./genabi

// method is one of a COM interface. Without an iid, the object must be that interface already.
type method struct {
	name, iid string
	slot      int
	// handler is the IID of the delegate that its event, or its operation's completion, calls.
	handler string
}
