package winrt

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/go-ole/go-ole"
	"github.com/saltosystems/winrt-go/windows/foundation"
)

// eventFunc handles an event. Its objects and its scope are valid only during the call.
type eventFunc func(s *scope, sender, args object)

// delegate is an event handler that Windows can call. It is reused and never freed, because in winrt-go, freeing one
// races with making the next.
type delegate struct {
	handler *foundation.TypedEventHandler
	handle  atomic.Pointer[eventFunc]
}

// spareDelegates has the delegates that can be used again, by IID.
var spareDelegates = struct {
	sync.Mutex
	byIID map[string][]*delegate
}{byIID: map[string][]*delegate{}}

func takeDelegate(iid string) *delegate {
	spareDelegates.Lock()
	defer spareDelegates.Unlock()
	if spare := spareDelegates.byIID[iid]; len(spare) > 0 {
		spareDelegates.byIID[iid] = spare[1:]
		return spare[0]
	}
	d := &delegate{}
	invoke := func(_ *foundation.TypedEventHandler, sender, args unsafe.Pointer) {
		if handle := d.handle.Load(); handle != nil {
			var during scope
			defer during.close()
			(*handle)(&during, object(sender), object(args))
		}
	}
	d.handler = foundation.NewTypedEventHandler(ole.NewGUID(iid), invoke)
	return d
}

// retire makes d available again after a minute. The delay keeps a late event from reaching its next user.
func (d *delegate) retire(iid string) {
	d.handle.Store(nil)
	time.AfterFunc(time.Minute, func() {
		spareDelegates.Lock()
		defer spareDelegates.Unlock()
		spareDelegates.byIID[iid] = append(spareDelegates.byIID[iid], d)
	})
}

// on handles an event until the scope closes.
func (s *scope) on(o object, add, remove method, handle eventFunc) {
	if s.err != nil {
		return
	}
	d := takeDelegate(add.handlerIID)
	d.handle.Store(&handle)
	s.undo = append(s.undo, func() { d.retire(add.handlerIID) })
	if token := get[int64](s, o, add, uintptr(unsafe.Pointer(d.handler))); s.err == nil {
		s.later(o, remove, uintptr(token))
	}
}
