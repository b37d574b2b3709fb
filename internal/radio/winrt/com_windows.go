package winrt

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"github.com/go-ole/go-ole"
	"golang.org/x/sys/windows"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// This constant fails to compile on a 32-bit system, since addresses and event tokens are passed as one 64-bit word.
const _ = unsafe.Sizeof(uintptr(0)) - 8

// object is a COM interface pointer, or nil.
type object = *ole.IUnknown

func word(o object) uintptr { return uintptr(unsafe.Pointer(o)) }

// startRuntime puts every thread in COM's multithreaded apartment, since goroutines move between threads.
var startRuntime = sync.OnceValue(func() error {
	increment := windows.NewLazySystemDLL("ole32.dll").NewProc("CoIncrementMTAUsage")
	if increment.Find() != nil {
		return noAdapter()
	}
	var cookie uintptr
	result, _, _ := increment.Call(uintptr(unsafe.Pointer(&cookie)))
	return check("CoIncrementMTAUsage", result)
})

func check(name string, result uintptr) error {
	if int32(result) >= 0 {
		return nil
	}
	return callError(name, uint32(result))
}

// scope is a series of COM calls, and the objects that they return. It keeps the first error. After one, further calls
// do nothing and return zero values, so a caller checks err once, at the end. close releases everything, whether or not
// there was an error.
type scope struct {
	err  error
	undo []func()
}

func (s *scope) close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	s.undo = nil
}

func (s *scope) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scope) failOLE(name string, err error) {
	if failure, ok := errors.AsType[*ole.OleError](err); ok {
		err = check(name, failure.Code())
	}
	s.fail(err)
}

// own takes over a reference to o, and releases it when the scope closes.
func (s *scope) own(o object) object {
	if o != nil {
		s.undo = append(s.undo, func() { o.Release() })
	}
	return o
}

// share adds a reference to o, and releases it when the scope closes.
func (s *scope) share(o object) object {
	if o != nil {
		o.AddRef()
	}
	return s.own(o)
}

// closing calls o's Close method when the scope closes. Releasing an object is not enough to end a link.
func (s *scope) closing(o object) object {
	s.later(o, iClosable_Close)
	return o
}

// later makes a call when the scope closes. It ignores a failure, since nothing could be done about one then.
func (s *scope) later(o object, m method, args ...uintptr) {
	s.undo = append(s.undo, func() { new(scope).call(o, m, args...) })
}

// call calls a method of o. An argument must not be the address of Go memory unless that memory is pinned.
func (s *scope) call(o object, m method, args ...uintptr) {
	if s.err != nil {
		return
	}
	if o == nil {
		s.err = ble.Errorf(ble.ProtocolError, "Windows gave no object for %s", m.name)
		return
	}
	if m.iid != "" {
		var narrowed object
		s.failOLE(m.name, o.PutQueryInterface(ole.NewGUID(m.iid), &narrowed))
		if s.err != nil {
			return
		}
		o = narrowed
		defer o.Release()
	}
	function := unsafe.Slice((*uintptr)(unsafe.Pointer(o.RawVTable)), m.slot+1)[m.slot]
	result, _, _ := syscall.SyscallN(function, append([]uintptr{word(o)}, args...)...)
	s.err = check(m.name, result)
}

// get calls a method that returns a value. In the ABI, the value comes back through an extra, last parameter.
func get[T any](s *scope, o object, m method, args ...uintptr) T {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	result := new(T)
	pinner.Pin(result)
	s.call(o, m, append(slices.Clip(args), uintptr(unsafe.Pointer(result)))...)
	return *result
}

// object calls a method that returns an object, which the scope then owns.
func (s *scope) object(o object, m method, args ...uintptr) object {
	return s.own(get[object](s, o, m, args...))
}

// statics returns the object on which to call m, a static or factory method of a class.
func (s *scope) statics(class string, m method) object {
	s.fail(startRuntime())
	if s.err != nil {
		return nil
	}
	factory, err := ole.RoGetActivationFactory(class, ole.NewGUID(m.iid))
	s.failOLE(m.name, err)
	return s.own(object(unsafe.Pointer(factory)))
}

func (s *scope) activate(class string) object {
	s.fail(startRuntime())
	if s.err != nil {
		return nil
	}
	instance, err := ole.RoActivateInstance(class)
	s.failOLE(class, err)
	return s.own(object(unsafe.Pointer(instance)))
}

// hstring calls a method that returns a string, which the scope then owns. It can be read, or passed back to Windows.
func (s *scope) hstring(o object, m method, args ...uintptr) ole.HString {
	return s.ownString(get[ole.HString](s, o, m, args...))
}

func (s *scope) ownString(text ole.HString) ole.HString {
	s.undo = append(s.undo, func() { _ = ole.DeleteHString(text) }) // it cannot fail
	return text
}

// items returns the elements of an IVector or an IVectorView. size and at are that interface's methods.
func (s *scope) items(list object, size, at method) (all []object) {
	for i := range get[uint32](s, list, size) {
		all = append(all, s.object(list, at, uintptr(i)))
	}
	return all
}

// bufferBytes is IBufferByteAccess.Buffer, from robuffer.h. It is written here because the metadata lacks it.
var bufferBytes = method{name: "Buffer", iid: "905a0fef-bc53-11df-8c49-001e4fc686da", slot: 3}

// contents returns a buffer's own memory, and not a copy.
func (s *scope) contents(buffer object) []byte {
	if length := get[uint32](s, buffer, iBuffer_get_Length); length > 0 {
		if start := get[*byte](s, buffer, bufferBytes); start != nil {
			return unsafe.Slice(start, length)
		}
	}
	return nil
}

// bytes returns a copy of a property that is a buffer. Windows may give no buffer at all for an empty value.
func (s *scope) bytes(o object, m method) []byte {
	if buffer := s.object(o, m); buffer != nil {
		return append([]byte{}, s.contents(buffer)...)
	}
	return []byte{}
}

func (s *scope) buffer(value []byte) object {
	buffer := s.object(s.statics(bufferClass, iBufferFactory_Create), iBufferFactory_Create, uintptr(len(value)))
	s.call(buffer, iBuffer_put_Length, uintptr(len(value)))
	copy(s.contents(buffer), value)
	return buffer
}
