package iceberg

import (
	"bytes"
	"maps"
	"testing"
)

func TestStampKeepsTheUsersValues(t *testing.T) {
	type values = map[string]string
	for name, c := range map[string]struct{ file, own values }{
		"unset":               {values{"k": "v"}, values{"k": "v"}},
		"any text":            {values{GCEnabled: `"é\`, DeleteAfterCommit: ""}, values{GCEnabled: `"é\`, DeleteAfterCommit: ""}},
		"stamped":             {values{GCEnabled: "false", DeleteAfterCommit: "false", StampMarker: `{"gc.enabled":"true"}`}, values{GCEnabled: "true"}},
		"written over":        {values{DeleteAfterCommit: "true", StampMarker: `{"gc.enabled":"false"}`}, values{DeleteAfterCommit: "true"}},
		"damaged marker":      {values{GCEnabled: "false", StampMarker: `{"gc.enabled":"true"`}, values{GCEnabled: "false"}},
		"null marker":         {values{GCEnabled: "false", StampMarker: `null`}, values{GCEnabled: "false"}},
		"other keys unheeded": {values{"k": "v", StampMarker: `{"k":"w","write.data.path":"/"}`}, values{"k": "v"}},
	} {
		table := emptyTable(t, 2).with(c.file)
		stamped := must(ParseTable(bytes.Clone(table.Stamped().JSON())))(t)
		if stamped.Property(GCEnabled) != "false" || stamped.Property(DeleteAfterCommit) != "false" || stamped.Stamped() != stamped {
			t.Errorf("%s: stamped as %s, then as %s", name, stamped.properties.raw, stamped.Stamped().properties.raw)
		}
		for _, got := range []*Table{table.Unstamped(), stamped.Unstamped()} {
			if !maps.Equal(got.properties.values, c.own) {
				t.Errorf("%s: unstamped as %s, want %v", name, got.properties.raw, c.own)
			}
		}
	}
}
