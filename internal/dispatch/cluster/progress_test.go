package cluster

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const tenant = "ada"

// operation is a Handler that does nothing but answer calls.
type operation func(ctx context.Context, progress func([]byte))

func (o operation) Answer(ctx context.Context, _ []byte, progress func([]byte)) []byte {
	o(ctx, progress)
	return []byte("done")
}
func (operation) Adopt([]byte, relay.Socket) {}
func (operation) Evict(string)               {}
func (operation) SetCutOff(bool)             {}

func join(t *testing.T, url string, o operation) *Node {
	n, err := Join(t.Context(), url, o)
	require.NoError(t, err)
	t.Cleanup(n.Close)
	return n
}

// callerOf starts two instances. One owns the tenant and runs the operation, and the other is returned.
func callerOf(t *testing.T, o operation) *Node {
	url := testenv.Redis(t).URL
	join(t, url, o).Claim(tenant)
	caller := join(t, url, nil)
	require.Eventually(t, func() bool {
		owner, _ := caller.findOwningInstance(t.Context(), tenant)
		return owner != ""
	}, 30*time.Second, 10*time.Millisecond)
	return caller
}

func call(t *testing.T, caller *Node, onProgress func([]byte)) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	answer, err := caller.CallOwningInstance(ctx, tenant, nil, onProgress)
	require.NoError(t, err)
	require.Equal(t, "done", string(answer))
}

func await(ctx context.Context, event <-chan struct{}) {
	select {
	case <-event:
	case <-ctx.Done():
	}
}

func TestProgressArrivesInOrderWhileTheCallRuns(t *testing.T) {
	for _, count := range []int{maxQueuedReports, 100 * maxUnread} {
		t.Run(strconv.Itoa(count), func(t *testing.T) {
			sawLast := make(chan struct{})
			caller := callerOf(t, func(ctx context.Context, progress func([]byte)) {
				var reused []byte
				for i := 1; i <= count; i++ {
					reused = strconv.AppendInt(reused[:0], int64(i), 10)
					progress(reused)
				}
				await(ctx, sawLast)
			})
			var seen []int
			call(t, caller, func(report []byte) {
				i, _ := strconv.Atoi(string(report))
				seen = append(seen, i)
				if i == count {
					close(sawLast)
				}
			})
			assert.IsIncreasing(t, seen)
			assert.Contains(t, seen, count, "the newest report is kept")
			if count <= maxQueuedReports {
				assert.Len(t, seen, count)
			}
		})
	}
}

func TestAStuckListenerNeitherHoldsUpNorFailsTheOperation(t *testing.T) {
	stuck, finished := make(chan struct{}), make(chan struct{})
	caller := callerOf(t, func(ctx context.Context, progress func([]byte)) {
		defer close(finished)
		progress([]byte("first"))
		await(ctx, stuck)
		for range 3 * maxUnread {
			progress([]byte("more"))
			time.Sleep(time.Millisecond) // lets each reach the caller, where they pile up
		}
		assert.NoError(t, ctx.Err())
	})
	call(t, caller, func(report []byte) {
		if string(report) == "first" {
			close(stuck)
			<-finished
		}
	})
}

func TestAStuckListenerDoesNotHoldUpCancelling(t *testing.T) {
	cancelled := make(chan struct{})
	caller := callerOf(t, func(ctx context.Context, progress func([]byte)) {
		progress([]byte("started"))
		<-ctx.Done()
		close(cancelled)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := caller.CallOwningInstance(ctx, tenant, nil, func([]byte) {
		cancel()
		select {
		case <-cancelled:
		case <-time.After(30 * time.Second):
			assert.Fail(t, "the operation was not cancelled")
		}
	})
	require.ErrorIs(t, err, context.Canceled)
}

func TestNoProgressIsDeliveredAfterTheCallReturns(t *testing.T) {
	listening := make(chan struct{}, 1)
	lateReporters := make(chan func([]byte), 1)
	caller := callerOf(t, func(ctx context.Context, progress func([]byte)) {
		for range maxQueuedReports {
			progress([]byte("early"))
		}
		await(ctx, listening)
		lateReporters <- progress
	})
	var returned atomic.Bool
	call(t, caller, func([]byte) {
		select {
		case listening <- struct{}{}:
		default:
		}
		time.Sleep(20 * time.Millisecond) // the answer arrives meanwhile
		assert.False(t, returned.Load())
	})
	returned.Store(true)
	late := <-lateReporters
	for range 2 * maxQueuedReports {
		late([]byte("late"))
	}
	time.Sleep(100 * time.Millisecond)
}

func TestNoProgressIsPublishedUnlessItIsAskedFor(t *testing.T) {
	caller := callerOf(t, func(_ context.Context, progress func([]byte)) {
		progress([]byte("unwanted"))
		time.Sleep(50 * time.Millisecond) // long enough for a report to go out
	})
	conn, err := caller.dial(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	observer := redis.PubSubConn{Conn: conn}
	require.NoError(t, observer.Subscribe(instanceChannel+caller.current.address))
	require.IsType(t, redis.Subscription{}, observer.Receive())

	call(t, caller, nil)
	for {
		published, ok := observer.Receive().(redis.Message)
		require.True(t, ok)
		m, err := decodeMessage(published.Data)
		require.NoError(t, err)
		require.NotEqual(t, kindProgress, m.Kind)
		if m.Kind == kindAnswer {
			break
		}
	}

	answers, err := caller.CallEveryOwningInstance(t.Context(), tenant, nil, 30*time.Second)
	require.NoError(t, err)
	assert.Len(t, answers, 1)
}
