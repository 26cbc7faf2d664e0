package client

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"
)

// WithVendedCredentials asks the server to send credentials for each table's files. See [Table.Credentials].
func WithVendedCredentials() Option {
	return Option{func(c *Client) { c.vended = true }}
}

// StorageCredential gives access to the files whose locations start with Prefix, which may be empty.
type StorageCredential struct {
	Prefix string `json:"prefix"`
	// Config has Iceberg's settings for the store, such as "s3.access-key-id".
	Config map[string]string `json:"config"`
}

// Config returns the settings that the server sent with the table. They may hold secrets,
// which only [Table.Credentials] renews.
func (t *Table) Config() map[string]string {
	config := map[string]string{}
	maps.Copy(config, t.document.config)
	return config
}

// Credentials returns what the server has vended for the table's files, if anything.
// When those are near their end it gets new ones. The table's metadata stays as it is.
func (t *Table) Credentials(ctx context.Context) ([]StorageCredential, error) {
	source := t
	if renewed := t.renewed.Load(); renewed != nil {
		source = renewed
	}
	renew, expire := source.document.renewAt(source.arrived)
	// Other servers send no credentials with the reply to a commit.
	if expire && !time.Now().Before(renew) || t.client.vended && source.committed && source.document.vended() == nil {
		var err error
		if source, err = t.reload(ctx, refSnapshots); err != nil {
			return nil, fmt.Errorf("renew the table's credentials: %w", err)
		}
		t.renewed.Store(source)
	}
	return cloneEach(source.document.vended(), func(c *StorageCredential) { c.Config = maps.Clone(c.Config) }), nil
}

// vended falls back on the config, where older catalogs put their credentials.
func (d *document) vended() []StorageCredential {
	if len(d.credentials) == 0 {
		for key := range d.config {
			if key == "s3.access-key-id" || key == "gcs.oauth2.token" || strings.HasPrefix(key, "adls.sas-token.") {
				return []StorageCredential{{Config: d.config}}
			}
		}
	}
	return d.credentials
}
