package corebluetooth

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/ebitengine/purego/objc"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

// none is nil, to which any message can be sent, and gives zero.
const none objc.ID = 0

var selectors sync.Map

func selector(name string) objc.SEL {
	known, ok := selectors.Load(name)
	if !ok {
		known, _ = selectors.LoadOrStore(name, objc.RegisterName(name))
	}
	return known.(objc.SEL)
}

func send(to objc.ID, name string, args ...any) objc.ID { return to.Send(selector(name), args...) }

func get[T any](from objc.ID, name string, args ...any) T {
	return objc.Send[T](from, selector(name), args...)
}

func class(name string) objc.ID { return objc.ID(objc.GetClass(name)) }

// framework is CoreBluetooth, with what it links to.
type framework struct {
	handle   uintptr
	newQueue func(label string, attributes uintptr) uintptr
	runOn    func(queue, context, function uintptr)
	queue    uintptr
	// runTask is a C function that runs task. A callback is never freed, so there is one.
	runTask uintptr
	mu      sync.Mutex
	task    func()
}

func loadFramework() (f *framework, err error) {
	f = &framework{}
	if f.handle, err = purego.Dlopen("/System/Library/Frameworks/CoreBluetooth.framework/CoreBluetooth", purego.RTLD_NOW|purego.RTLD_GLOBAL); err != nil {
		return nil, ble.AsError(stateError(stateUnsupported)).With("backend_message", err.Error())
	}
	purego.RegisterLibFunc(&f.newQueue, purego.RTLD_DEFAULT, "dispatch_queue_create")
	purego.RegisterLibFunc(&f.runOn, purego.RTLD_DEFAULT, "dispatch_sync_f")
	f.queue, f.runTask = f.newQueue("gattkeeper.bluetooth", 0), purego.NewCallback(func(uintptr) { pooled(f.task) })
	return f, nil
}

// onQueue runs task in turn with the delegate's methods, since CoreBluetooth's objects are not safe otherwise. Those methods must not call it.
func (f *framework) onQueue(task func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A panic that unwound through the dispatch library would leave the queue held for ever.
	var fault error
	f.task = func() {
		defer ble.Recover(&fault)
		task()
	}
	if f.runOn(f.queue, 0, f.runTask); fault != nil {
		panic(fault)
	}
}

// pooled frees what task autoreleases. A pool belongs to a thread.
func pooled(task func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer send(send(class("NSAutoreleasePool"), "new"), "drain")
	task()
}

// constant is an NSString that the framework exports, or nil.
func (f *framework) constant(name string) objc.ID {
	address, err := purego.Dlsym(f.handle, name)
	if err != nil {
		return none
	}
	return **(**objc.ID)(unsafe.Pointer(&address))
}

func items(array objc.ID) (all []objc.ID) {
	for i := range get[uint](array, "count") {
		all = append(all, send(array, "objectAtIndex:", i))
	}
	return all
}

func bytesOf(data objc.ID) []byte {
	return append([]byte{}, unsafe.Slice((*byte)(get[unsafe.Pointer](data, "bytes")), get[uint](data, "length"))...)
}

func textOf(text objc.ID) string {
	const utf8Encoding uint = 4
	return string(bytesOf(send(text, "dataUsingEncoding:", utf8Encoding)))
}

// numberOf is nil for nil.
func numberOf(number objc.ID) *int {
	if number == none {
		return nil
	}
	return new(get[int](number, "integerValue"))
}

func uuidOf(cbuuid objc.ID) ble.UUID { return native.UUIDOf(bytesOf(send(cbuuid, "data"))) }

func idOf(peripheral objc.ID) string {
	return textOf(send(send(peripheral, "identifier"), "UUIDString"))
}

func errorOf(failure objc.ID) error {
	if failure == none {
		return nil
	}
	return systemError(textOf(send(failure, "domain")), get[int](failure, "code"), textOf(send(failure, "localizedDescription")))
}

func newString(text string) objc.ID { return send(class("NSString"), "stringWithUTF8String:", text) }

func newData(value []byte) objc.ID {
	defer runtime.KeepAlive(value)
	return send(class("NSData"), "dataWithBytes:length:", unsafe.Pointer(unsafe.SliceData(value)), uint(len(value)))
}

func newArray(objects ...objc.ID) objc.ID {
	array := send(class("NSMutableArray"), "array")
	for _, object := range objects {
		send(array, "addObject:", object)
	}
	return array
}

// newFlag is a dictionary of one option.
func newFlag(key objc.ID, on bool) objc.ID {
	return send(class("NSDictionary"), "dictionaryWithObject:forKey:", send(class("NSNumber"), "numberWithBool:", on), key)
}
