package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
)

// StorageAccess says how a catalog helps clients that ask for a way to its files on S3.
type StorageAccess string

// The kinds of StorageAccess. They are stored.
const (
	StorageOff  StorageAccess = "off"  // clients need keys of their own
	StorageSign StorageAccess = "sign" // Tarn signs their requests
	StorageVend StorageAccess = "vend" // that, or they get short-lived keys
)

// StorageSettings are a catalog's settings for clients' access to S3.
type StorageSettings struct {
	Access StorageAccess
	Role   string // to assume through STS
	// Delete lets writers delete files even in CleanupByTarn.
	Delete bool
}

// storage fills in the default: a catalog vends as soon as it can.
func (s settingsBody) storage() StorageSettings {
	settings := StorageSettings{s.StorageAccess, s.STSRole, s.StorageDelete}
	switch {
	case settings.Access != "":
	case settings.Role != "":
		settings.Access = StorageVend
	default:
		settings.Access = StorageOff
	}
	return settings
}

// StorageChange changes the StorageSettings that are not nil in it. An empty Role removes the role.
type StorageChange struct {
	Access *StorageAccess
	Role   *string
	Delete *bool
}

// SetStorage changes the settings together, once it has seen that they work.
func (c Catalog) SetStorage(ctx context.Context, change StorageChange) error {
	if err := c.need(ctx, auth.Manage); err != nil {
		return err
	}
	if change.Role != nil { // Tarn's identity may be able to assume roles that are not meant for this catalog.
		if err := c.needAdmin(ctx); err != nil {
			return err
		}
	}
	if a := change.Access; a != nil && *a != StorageOff && *a != StorageSign && *a != StorageVend {
		return refuse(ErrInvalid, "Invalid storage access %.50q: use %s, %s or %s", *a, StorageOff, StorageVend, StorageSign)
	}
	_, err := writeRefs(ctx, c, "", func(tx *ledger.Tx) (none struct{}, err error) {
		row, body, err := findSettings(ctx, tx.Get)
		if err != nil {
			return none, err
		}
		changed := assign(&body.StorageAccess, change.Access)
		changed = assign(&body.STSRole, change.Role) || changed
		changed = assign(&body.StorageDelete, change.Delete) || changed
		settings := body.storage()
		if err := c.checkStorage(ctx, settings, change); err != nil || !changed {
			return none, err
		}
		err = errors.Join(tx.Put(row, body, nil), refEvent{Action: "configure"}.record(tx))
		tx.Header().Message = fmt.Sprintf("Set storage access to %s, with role %q and delete %t", settings.Access, settings.Role, settings.Delete)
		return none, err
	})
	return c.svc.outwaitLag(ctx, err)
}

// assign reports whether it has changed the field.
func assign[T comparable](field, value *T) bool {
	if value == nil || *field == *value {
		return false
	}
	*field = *value
	return true
}

// checkStorage tries only what the change bears on, so that access can be switched off while STS is down.
func (c Catalog) checkStorage(ctx context.Context, s StorageSettings, change StorageChange) error {
	newRole := change.Role != nil && s.Role != ""
	switch {
	case s.Access == StorageVend && s.Role == "":
		return refuse(ErrInvalid, "A catalog needs an STS role to vend credentials. Give one, or set storage access to %s or %s", StorageSign, StorageOff)
	case !newRole && (s.Access == StorageOff || change.Access == nil && change.Role == nil):
		return nil
	case c.svc.delegate == nil:
		return refuse(ErrInvalid, "Tarn was started with no s3:// prefix: give it one with --warehouse or --allow-location")
	case newRole:
		return delegateError(c.svc.delegate.CheckRole(ctx, s.Role, principalOf(ctx)))
	case s.Role == "": // That lends the server's own keys.
		if err := c.needAdmin(ctx); err != nil {
			return err
		}
		return delegateError(c.svc.delegate.CheckWithoutRole(ctx, principalOf(ctx)))
	}
	return nil
}
