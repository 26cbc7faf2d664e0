package gravitino

import (
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// inUseProperty shows whether a metalake or a catalog is enabled. It is not stored.
const inUseProperty = "in-use"

func (n named) takeInUse() error {
	if value := n.take(inUseProperty); value != "" && !strings.EqualFold(value, "true") {
		return unsupported("The property %s starts as true. Create it, and then disable it", inUseProperty)
	}
	return nil
}

func (q *request) decodeInUse() (bool, error) {
	var body struct {
		InUse *bool `json:"inUse"`
	}
	if err := q.decode(&body); err != nil {
		return false, err
	} else if body.InUse == nil {
		return false, invalid("Malformed request: /inUse must be true or false")
	}
	return *body.InUse, nil
}

func showMetalake(m catalog.Metalake) map[string]any {
	m.Properties = with(m.Properties, inUseProperty, strconv.FormatBool(!m.Disabled))
	return entity(m.Name, m.About, m.Audit)
}

func metalakeReply(m catalog.Metalake, err error) (reply, error) {
	return reply{"metalake": showMetalake(m)}, err
}

func listMetalakes(q *request) (reply, error) {
	all, err := q.service.Metalakes(q.ctx)
	return reply{"metalakes": each(all, showMetalake)}, err
}

func createMetalake(q *request) (reply, error) {
	var body named
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	if err := body.takeInUse(); err != nil {
		return nil, err
	}
	return metalakeReply(q.service.CreateMetalake(q.ctx, body.Name, body.about()))
}

func loadMetalake(q *request) (reply, error) {
	return metalakeReply(q.service.Metalake(q.ctx, q.metalake()))
}

func alterMetalake(q *request) (reply, error) {
	edit, err := q.edit(inUseProperty)
	if err != nil {
		return nil, err
	}
	return metalakeReply(q.service.AlterMetalake(q.ctx, q.metalake(), edit))
}

func setMetalake(q *request) (reply, error) {
	inUse, err := q.decodeInUse()
	if err != nil {
		return nil, err
	}
	return reply{}, q.service.EnableMetalake(q.ctx, q.metalake(), inUse)
}

func dropMetalake(q *request) (reply, error) {
	force, err := q.flag("force")
	if err != nil {
		return nil, err
	}
	return dropped(q.service.DropMetalake(q.ctx, q.metalake(), force), catalog.ErrNoMetalake)
}
