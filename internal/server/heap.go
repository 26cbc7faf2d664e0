package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// heapRoom is the garbage that may gather between collections, or a quarter of the live heap if that is more.
	heapRoom = 64 << 20
	// leastHeap is the live heap that the runtime assumes at least.
	leastHeap = 4 << 20
)

// PaceCollector tunes the whole process's garbage collector, unless GOGC or GOMEMLIMIT is set.
//
// By default garbage may grow as large as the live heap. With cold caches that is a collection
// for every few commits, and with full ones it is twice the memory that the operator has allowed.
var PaceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pace(struct{}{})
	}
})

// pace runs again after each collection, which is the first to find its marker unreachable.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), pace, struct{}{})
}

func growthPercent(live uint64) int { return int(max(25, 100*heapRoom/max(live, leastHeap))) }
