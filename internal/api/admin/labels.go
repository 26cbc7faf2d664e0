package admin

import "github.com/tarncatalog/tarn/internal/catalog"

type labelReply struct {
	Name    string    `json:"name"`
	Allowed *[]string `json:"allowed-values,omitzero"`
	Owner   owner     `json:"owner"`
	described
}

func labelOf(l catalog.Label) labelReply {
	return labelReply{l.Name, l.Allowed, ownerOf(l.Owner), describe(l.About, l.Audit)}
}

func listLabels(q *request) error {
	all, err := q.service.Labels(q.Context(), q.names["{metalake}"])
	if err != nil {
		return err
	}
	return sendAll(q, "labels", all, labelOf)
}

func getLabel(q *request) error {
	return sendOne(q, labelOf)(q.service.Label(q.Context(), q.names["{metalake}"], q.names["{label}"]))
}

// labelName is the label that a write is about.
type labelName struct {
	Metalake string `json:"metalake"`
	Name     string `json:"name"`
}

func (l labelName) check() error {
	if l.Metalake == "" {
		return missing("metalake")
	}
	return named{l.Name}.check()
}

type (
	createLabelRequest struct {
		labelName
		about
		Allowed *[]string `json:"allowed-values"`
	}
	alterLabelRequest struct {
		labelName
		edit
	}
	renameLabelRequest struct {
		labelName
		renaming
	}
	labelOwnerRequest struct {
		labelName
		Owner owner `json:"owner"`
	}
)

func createLabel(q *request, body createLabelRequest) error {
	return sendOne(q, labelOf)(q.service.CreateLabel(q.Context(), body.Metalake, body.Name, body.parsed(), body.Allowed))
}

func alterLabel(q *request, body alterLabelRequest) error {
	return sendOne(q, labelOf)(q.service.AlterLabel(q.Context(), body.Metalake, body.Name, body.apply))
}

func renameLabel(q *request, body renameLabelRequest) error {
	_, err := q.service.AlterLabel(q.Context(), body.Metalake, body.Name, body.apply)
	return q.done(err)
}

func dropLabel(q *request, body labelName) error {
	return q.done(q.service.DropLabel(q.Context(), body.Metalake, body.Name))
}

func setLabelOwner(q *request, body labelOwnerRequest) error {
	return body.Owner.give(q, func(o catalog.Owner) error { return q.service.SetLabelOwner(q.Context(), body.Metalake, body.Name, o) })
}
