package client

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Node is one Tarn server, as of its last heartbeat.
type Node struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// State is "serving", "draining" (about to stop), "lost" (silent) or "fenced" (it does
	// not support the store's format). More may be added.
	State string `json:"state"`
	// Leader marks the node that runs background jobs.
	Leader  bool   `json:"leader"`
	Version string `json:"version"`
	// Reads and Locks are the node's --reads and --locks.
	Reads   string    `json:"reads"`
	Locks   string    `json:"locks"`
	Started time.Time `json:"started"`
	// LagCommits is how far behind the node was when it last asked the database,
	// and LagMillis how long before the heartbeat that was.
	LagCommits int64 `json:"lag-commits"`
	LagMillis  int64 `json:"lag-ms"`
	// HeartbeatAgeMillis is the time since the heartbeat, by the database's clock.
	HeartbeatAgeMillis int64 `json:"heartbeat-age-ms"`
	// OldestFormat and NewestFormat bound the stored formats that it supports.
	OldestFormat int `json:"oldest-format"`
	NewestFormat int `json:"newest-format"`
}

type nodesReply struct {
	Nodes []Node `json:"nodes"`
}

func (r *nodesReply) check() error {
	if r.Nodes == nil {
		return errors.New("it lists no nodes")
	}
	return nil
}

// ListNodes lists, by name, the servers that share this one's database, itself included.
// Only Tarn has this call: other catalogs refuse it with an [*Error].
func (c *Client) ListNodes(ctx context.Context) ([]Node, error) {
	var reply nodesReply
	if err := c.send(ctx, request{method: http.MethodGet, reply: &reply}, "/tarn/v1/nodes", false); err != nil {
		return nil, err
	}
	return reply.Nodes, nil
}
