package admin

import (
	"bytes"
	"time"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

func getUpgrade(q *request) error {
	u, err := q.service.Upgrade(q.Context())
	if err != nil {
		return err
	}
	reply := struct {
		Format int       `json:"format"`
		SetBy  string    `json:"set-by"`
		SetAt  time.Time `json:"set-at"`
		Target int       `json:"target-format"`
		Nodes  []node    `json:"nodes"`
		// Blocking names the nodes that finalizing has to wait for.
		Blocking []string `json:"blocking"`
	}{Format: int(u.Current.Format), SetBy: u.Current.Release, SetAt: u.Current.Time, Target: int(u.Target)}
	for _, n := range u.Nodes {
		if reply.Nodes = append(reply.Nodes, nodeOf(n)); u.Blocks(n) {
			reply.Blocking = append(reply.Blocking, n.Name)
		}
	}
	return q.send(reply)
}

func finalizeUpgrade(q *request) (err error) {
	if q.body, err = wire.ReadBody(q.Request); err != nil {
		return err
	}
	// It cannot be undone, so a "dry-run" must not be ignored.
	if len(q.query) > 0 || len(bytes.TrimSpace(q.body)) > 0 && q.decode(&struct{}{}) != nil {
		return wire.BadRequest("This route takes no options. GET /tarn/v1/upgrade shows what it would do")
	}
	from, to, err := q.service.FinalizeUpgrade(q.Context())
	if err != nil {
		return err
	}
	return q.send(struct {
		Old    int `json:"old-format"`
		Format int `json:"format"`
	}{from, to})
}
