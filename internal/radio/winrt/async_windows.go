package winrt

import (
	"context"
	"sync"
	"time"
	"unsafe"

	"github.com/go-ole/go-ole"
	"github.com/saltosystems/winrt-go/windows/foundation"
)

// completions has one permanent handler for each kind of asynchronous operation. Any completion closes next, which
// wakes every waiter. With a new handler for each operation, winrt-go would race between making one handler and freeing
// the one before.
var completions = struct {
	sync.Mutex
	handlers map[string]*foundation.AsyncOperationCompletedHandler
	next     chan struct{}
}{handlers: map[string]*foundation.AsyncOperationCompletedHandler{}, next: make(chan struct{})}

func completionHandler(iid string) uintptr {
	completions.Lock()
	defer completions.Unlock()
	if completions.handlers[iid] == nil {
		wakeAll := func(*foundation.AsyncOperationCompletedHandler, *foundation.IAsyncOperation, foundation.AsyncStatus) {
			completions.Lock()
			defer completions.Unlock()
			close(completions.next)
			completions.next = make(chan struct{})
		}
		completions.handlers[iid] = foundation.NewAsyncOperationCompletedHandler(ole.NewGUID(iid), wakeAll)
	}
	return uintptr(unsafe.Pointer(completions.handlers[iid]))
}

func nextCompletion() <-chan struct{} {
	completions.Lock()
	defer completions.Unlock()
	return completions.next
}

// await begins an asynchronous operation, and returns its result. If ctx ends first, it cancels the operation.
func await[T any](ctx context.Context, s *scope, o object, m method, args ...uintptr) T {
	const pollEvery = 100 * time.Millisecond
	s.fail(ctx.Err())
	operation := s.object(o, m, args...)
	s.call(operation, iAsyncOperation_put_Completed, completionHandler(m.handlerIID))
	for s.err == nil {
		completed := nextCompletion()
		switch get[int32](s, operation, iAsyncInfo_get_Status) {
		case asyncStatus_Completed:
			return get[T](s, operation, iAsyncOperation_GetResults)
		case asyncStatus_Error, asyncStatus_Canceled:
			s.fail(check(m.name, uintptr(get[uint32](s, operation, iAsyncInfo_get_ErrorCode))))
			s.fail(unreachable())
		default:
			select {
			case <-completed:
			case <-time.After(pollEvery):
			case <-ctx.Done():
				new(scope).call(operation, iAsyncInfo_Cancel)
				s.fail(ctx.Err())
			}
		}
	}
	return *new(T)
}

func (s *scope) await(ctx context.Context, o object, m method, args ...uintptr) object {
	return s.own(await[object](ctx, s, o, m, args...))
}

func (s *scope) awaitStatic(ctx context.Context, class string, m method, args ...uintptr) object {
	return s.await(ctx, s.statics(class, m), m, args...)
}
