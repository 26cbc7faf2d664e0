package client

import (
	"context"
	"net/http"
)

// StorageAccess says how a catalog helps engines that ask for a way to its files on S3.
type StorageAccess string

// The kinds of [StorageAccess]. Until one is chosen, a catalog vends if it has a role, and is otherwise off.
const (
	// StorageOff leaves engines to use keys of their own.
	StorageOff StorageAccess = "off"
	// StorageSign signs their requests.
	StorageSign StorageAccess = "sign"
	// StorageVend does that, or gives them short-lived keys, as they ask.
	StorageVend StorageAccess = "vend"
)

// StorageAccessChange changes the storage settings of [CatalogInfo] that are not zero in it.
type StorageAccessChange struct {
	Access StorageAccess
	// STSRole is an ARN, or empty to remove the role. Only an admin may change it.
	STSRole *string
	Delete  *bool
}

// SetStorageAccess makes all of a change or none. The server refuses a role that it cannot assume.
func (c *Client) SetStorageAccess(ctx context.Context, change StorageAccessChange) error {
	body := members{"storage-access": string(change.Access), "sts-role": change.STSRole, "storage-delete": change.Delete}
	return c.tarn(ctx, "/configure", request{method: http.MethodPost, body: c.signed(body)})
}
