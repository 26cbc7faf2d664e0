package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// document is a reply that describes a table. It never changes, so the cache and any number of Tables share it.
type document struct {
	location    string
	metadata    json.RawMessage
	config      map[string]string
	credentials []StorageCredential
	// others holds every member but the metadata, and ending is those as the end of the reply's JSON.
	others  map[string]json.RawMessage
	ending  []byte
	decoded func() (*decodedMetadata, error)
}

const documentOpening = `{"metadata":`

func parseDocument(data []byte) (*document, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	metadata := members["metadata"]
	if !bytes.HasPrefix(metadata, []byte("{")) {
		return nil, errors.New("it has no metadata")
	}
	delete(members, "metadata")
	return newDocument(metadata, members), nil
}

func newDocument(metadata json.RawMessage, others map[string]json.RawMessage) *document {
	d := &document{metadata: metadata, others: others, ending: []byte("}")}
	// Each of these may be absent or null.
	_ = json.Unmarshal(others["metadata-location"], &d.location)
	_ = json.Unmarshal(others["config"], &d.config)
	_ = json.Unmarshal(others["storage-credentials"], &d.credentials)
	if len(others) > 0 {
		d.ending, _ = json.Marshal(others) // They were parsed as JSON.
		d.ending[0] = ','
	}
	d.decoded = sync.OnceValues(func() (*decodedMetadata, error) { return decodeTableMetadata(metadata) })
	return d
}

func (d *document) size() int64 { return int64(len(documentOpening) + len(d.metadata) + len(d.ending)) }

func (d *document) reader() io.Reader {
	return io.MultiReader(strings.NewReader(documentOpening), bytes.NewReader(d.metadata), bytes.NewReader(d.ending))
}

// withAccessOf returns d's metadata with all else from loaded.
func (d *document) withAccessOf(loaded *document) *document {
	others := maps.Clone(loaded.others)
	others["metadata-location"] = d.others["metadata-location"]
	joined := newDocument(d.metadata, others)
	joined.decoded = d.decoded
	return joined
}

// refsOnly returns what a load with snapshots=refs would have, or d if its metadata makes no sense.
func (d *document) refsOnly() *document {
	var members map[string]json.RawMessage
	var snapshots []json.RawMessage
	m, err := d.decoded()
	if err != nil || json.Unmarshal(d.metadata, &members) != nil ||
		json.Unmarshal(members["snapshots"], &snapshots) != nil || len(snapshots) != len(m.Snapshots) {
		return d
	}
	heads, kept := m.heads(), []json.RawMessage{}
	for i, s := range m.Snapshots {
		if slices.Contains(heads, s.ID) {
			kept = append(kept, snapshots[i])
		}
	}
	members["snapshots"], _ = json.Marshal(kept) // All of this was parsed as JSON.
	metadata, _ := json.Marshal(members)
	return newDocument(metadata, d.others)
}

// earlierFiles returns the metadata files that d is known to follow.
func (d *document) earlierFiles() (locations []string) {
	if m, err := d.decoded(); err == nil {
		for _, logged := range m.MetadataLog {
			locations = append(locations, logged.File)
		}
	}
	return locations
}

// sameFiles reports whether two documents are of one table, which writes to the same places in both.
func (d *document) sameFiles(other *document) bool {
	a, errA := d.decoded()
	b, errB := other.decoded()
	if errA != nil || errB != nil || a.UUID != b.UUID || a.Location != b.Location {
		return false
	}
	for _, properties := range []map[string]string{a.Properties, b.Properties} {
		for key := range properties {
			if strings.HasPrefix(key, "write.") && strings.HasSuffix(key, ".path") && a.Properties[key] != b.Properties[key] {
				return false
			}
		}
	}
	return true
}

// credentialMargin is how long before their end Iceberg's own clients renew credentials.
const credentialMargin = 5 * time.Minute

// renewAt says when to stop handing out credentials that arrived at the given time, if
// they say when they end. Short-lived ones are used for half of what is left.
func (d *document) renewAt(arrived time.Time) (renew time.Time, expire bool) {
	var first time.Time
	scan := func(config map[string]string) {
		for key, value := range config {
			// Such as s3.session-token-expires-at-ms, gcs.oauth2.token-expires-at and adls.sas-token-expires-at-ms.ACCOUNT.
			if !strings.Contains(key, "-expires-at") && key != "expiration-time" {
				continue
			}
			if ms, err := strconv.ParseInt(value, 10, 64); err == nil && (!expire || time.UnixMilli(ms).Before(first)) {
				first, expire = time.UnixMilli(ms), true
			}
		}
	}
	scan(d.config)
	for _, credential := range d.credentials {
		scan(credential.Config)
	}
	return first.Add(-min(credentialMargin, first.Sub(arrived)/2)), expire
}
