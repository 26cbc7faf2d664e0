package iceberg

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A ViewCommit is a parsed request to change a view. It is immutable, so it can
// be applied again after a lost race.
type ViewCommit struct {
	requiredUUIDs []string
	updates       []func(*viewBuilder) error
}

// ParseViewCommit checks all that can be checked without the view.
func ParseViewCommit(requirements, updates []jsontext.Value) (*ViewCommit, error) {
	c := &ViewCommit{}
	for _, data := range requirements {
		n := parse("requirement", data, fromRequest)
		if kind := n.get("type").text(); kind != "assert-view-uuid" {
			n.fail("Cannot validate requirement %q against a view", kind)
		}
		if c.requiredUUIDs = append(c.requiredUUIDs, n.get("uuid").text()); n.failed() {
			return nil, n.err()
		}
	}
	for _, data := range updates {
		n := parseRequest("update", data)
		if c.updates = append(c.updates, readViewUpdate(n)); n.failed() {
			return nil, n.err()
		}
	}
	return c, nil
}

func readViewUpdate(n node) func(*viewBuilder) error {
	action := n.get("action").text()
	switch action {
	case "assign-uuid":
		return bind((*viewBuilder).assignUUID, n.get("uuid").text())
	case "upgrade-format-version":
		return bind((*viewBuilder).upgrade, n.get("format-version").integer())
	case "set-location":
		return bind((*viewBuilder).setLocation, n.get("location").text())
	case "set-properties":
		return bind((*viewBuilder).setProperties, readUpdatedProperties(n))
	case "remove-properties":
		return bind((*viewBuilder).removeProperties, readRemovedProperties(n))
	case "add-schema":
		return bind((*viewBuilder).addSchema, readSchema(n.get("schema")))
	case "add-view-version":
		return bind((*viewBuilder).addVersion, readViewVersion(n.get("view-version")))
	case "set-current-view-version":
		return bind((*viewBuilder).setCurrentVersion, n.get("view-version-id").integer())
	}
	n.fail("Cannot apply update %q to a view", action)
	return nil
}

// Apply checks the requirements in order, then applies the updates. It returns
// base itself if they change nothing.
func (c *ViewCommit) Apply(base *View, now time.Time) (*View, error) {
	for _, want := range c.requiredUUIDs {
		if err := requireUUID("view UUID", base.uuid, want); err != nil {
			return nil, err
		}
	}
	b := newViewBuilder(base.viewState, now)
	for _, update := range c.updates {
		if err := update(b); err != nil {
			return nil, err
		}
	}
	if !b.changed {
		return base, nil
	}
	return b.build()
}
