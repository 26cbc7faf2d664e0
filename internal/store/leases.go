package store

import "time"

// LeaseID names a lease. Its holder chooses it, at random.
type LeaseID string

// Lock is one key of a lease.
type Lock struct {
	Key
	Exclusive bool
}

// Lease asks for some locks on one line, each key once. They are granted together.
type Lease struct {
	ID     LeaseID
	Line   LineID
	Holder string // for an operator to read
	Locks  []Lock
}

// LeaseState describes a live lease.
type LeaseState struct {
	Granted bool
	Epoch   int64 // its place in the queue: a later lease on the line has a higher one
}

// Node is a node's record.
type Node struct {
	ID      string
	Body    []byte        // JSON
	Silence time.Duration // since its last beat, by the database's clock

	Oldest, Newest Format // the formats that it supports
}
