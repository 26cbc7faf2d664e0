package gravitino

import (
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// maxUpdates bounds one request's updates, each of which may search a whole schema.
const maxUpdates = 10_000

// update has the members of the updates that most things take.
type update struct {
	Kind       string  `json:"@type"`
	NewName    string  `json:"newName"`
	NewComment string  `json:"newComment"`
	Property   string  `json:"property"`
	Value      *string `json:"value"`
}

func decodeUpdates[T any](q *request) ([]T, error) {
	var body struct {
		Updates []T `json:"updates"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	if body.Updates == nil || len(body.Updates) > maxUpdates {
		return nil, invalid("Malformed request: /updates must be an array of at most %d updates", maxUpdates)
	}
	return body.Updates, nil
}

// apply refuses to touch a property that is fixed.
func (u update) apply(e *catalog.Editable, fixed ...string) error {
	switch u.Kind {
	case "rename":
		e.Name = u.NewName
	case "updateComment":
		e.Comment = u.NewComment
	case "removeComment":
		e.Comment = ""
	case "setProperty", "removeProperty":
		switch {
		case u.Property == "":
			return invalid("%s needs a property", u.Kind)
		case slices.Contains(fixed, u.Property):
			return invalid("The property %s cannot be changed", u.Property)
		case u.Kind == "removeProperty":
			delete(e.Properties, u.Property)
		case u.Value == nil:
			return invalid("setProperty needs a value for %.200q", u.Property)
		default:
			e.Properties[u.Property] = *u.Value
		}
	default:
		return u.unknown()
	}
	return nil
}

func (u update) unknown() error { return invalid("This route has no update of @type %.50q", u.Kind) }

func (u update) isAboutProperty() bool { return strings.HasSuffix(u.Kind, "Property") }

// edit turns the request's updates into one edit.
func (q *request) edit(fixed ...string) (catalog.Edit, error) {
	updates, err := decodeUpdates[update](q)
	return func(e *catalog.Editable) error {
		for _, u := range updates {
			if err := u.apply(e, fixed...); err != nil {
				return err
			}
		}
		return nil
	}, err
}
