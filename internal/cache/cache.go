// Package cache names the part of an otter cache that Tarn uses.
//
// Keep a cache in a field of this type, and not of otter's own. The compiler builds all of otter
// again in each package that can reach one of its types, for each key and value. That made every
// importer of package catalog take 20 seconds longer.
package cache

import (
	"context"

	"github.com/maypok86/otter/v2"
)

// Cache is met by *otter.Cache.
type Cache[K comparable, V any] interface {
	GetIfPresent(K) (V, bool)
	// Get loads what is missing once, however many ask for it.
	Get(context.Context, K, otter.Loader[K, V]) (V, error)
	Set(K, V) (V, bool)
	Invalidate(K) (V, bool)
	InvalidateAll()
	StopAllGoroutines() bool
}
