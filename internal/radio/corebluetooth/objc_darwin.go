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

// none is Objective-C's nil. Any message can be sent to it, and the result is zero.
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

// framework is the loaded CoreBluetooth framework, and the dispatch queue on which its objects are used.
type framework struct {
	handle   uintptr
	newQueue func(label string, attributes uintptr) uintptr
	runOn    func(queue, context, function uintptr)
	queue    uintptr
	// runTask is a C function that runs task. There is only one, because purego never frees a callback.
	runTask uintptr
	mu      sync.Mutex
	task    func()
}

func loadFramework() (f *framework, err error) {
	const path = "/System/Library/Frameworks/CoreBluetooth.framework/CoreBluetooth"
	f = &framework{}
	if f.handle, err = purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL); err != nil {
		return nil, ble.AsError(stateError(stateUnsupported)).With("backend_message", err.Error())
	}
	purego.RegisterLibFunc(&f.newQueue, purego.RTLD_DEFAULT, "dispatch_queue_create")
	purego.RegisterLibFunc(&f.runOn, purego.RTLD_DEFAULT, "dispatch_sync_f")
	f.queue = f.newQueue("gattkeeper.bluetooth", 0)
	f.runTask = purego.NewCallback(func(uintptr) { pooled(f.task) })
	return f, nil
}

// onQueue runs task on the dispatch queue, where the delegate's methods run too, because CoreBluetooth's objects are
// not safe for concurrent use. The delegate's methods must not call it.
func (f *framework) onQueue(task func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A panic that unwound through the dispatch library would leave the queue held for ever.
	var fault error
	f.task = func() {
		defer ble.Recover(&fault)
		task()
	}
	f.runOn(f.queue, 0, f.runTask)
	if fault != nil {
		panic(fault)
	}
}

// pooled runs task inside an autorelease pool. It locks the goroutine to its thread, because a pool belongs to a
// thread.
func pooled(task func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pool := send(class("NSAutoreleasePool"), "new")
	defer send(pool, "drain")
	task()
}

// constant returns an NSString that the framework exports, or none if it has no such symbol.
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

// numberOf returns the value of an NSNumber, or nil if there is no number.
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
	domain := textOf(send(failure, "domain"))
	description := textOf(send(failure, "localizedDescription"))
	return systemError(domain, get[int](failure, "code"), description)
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

// newFlag returns an options dictionary that has one boolean entry.
func newFlag(key objc.ID, on bool) objc.ID {
	value := send(class("NSNumber"), "numberWithBool:", on)
	return send(class("NSDictionary"), "dictionaryWithObject:forKey:", value, key)
}
