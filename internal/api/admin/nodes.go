package admin

import (
	"time"

	"github.com/tarncatalog/tarn/internal/cluster"
)

// node is the public form of a heartbeat, whose stored form is free to change.
type node struct {
	Name               string    `json:"name"`
	URL                string    `json:"url"`
	State              string    `json:"state"`
	Leader             bool      `json:"leader"`
	Version            string    `json:"version"`
	Reads              string    `json:"reads"`
	Locks              string    `json:"locks"`
	Started            time.Time `json:"started"`
	LagCommits         int64     `json:"lag-commits"`
	LagMillis          int64     `json:"lag-ms"`
	HeartbeatAgeMillis int64     `json:"heartbeat-age-ms"`
	OldestFormat       int       `json:"oldest-format"`
	NewestFormat       int       `json:"newest-format"`
}

func nodeOf(m cluster.Node) node {
	return node{
		Name: m.Name, URL: m.URL, State: string(m.State), Leader: m.Leader, Version: m.Version, Reads: m.Reads, Locks: m.Locks,
		Started: m.Started, LagCommits: m.LagCommits, LagMillis: m.LagMillis, HeartbeatAgeMillis: max(0, m.Silence.Milliseconds()),
		OldestFormat: int(m.Oldest), NewestFormat: int(m.Newest),
	}
}

func listNodes(q *request) error {
	members, err := q.service.Nodes(q.Context())
	if err != nil {
		return err
	}
	var reply struct {
		Nodes []node `json:"nodes"`
	}
	for _, m := range members {
		reply.Nodes = append(reply.Nodes, nodeOf(m))
	}
	return q.send(reply)
}
