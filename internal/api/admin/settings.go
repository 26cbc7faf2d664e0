package admin

import (
	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/catalog"
)

func getCatalog(q *request) error {
	info, s, err := q.service.Status(q.Context(), q.catalogName())
	if err != nil {
		return err
	}
	return q.send(struct {
		catalogReply
		DefaultBranch     string                `json:"default-branch"`
		Cleanup           catalog.CleanupMode   `json:"cleanup"`
		Horizon           string                `json:"horizon,omitzero"`
		UncheckedPointers bool                  `json:"unchecked-pointers"`
		StorageAccess     catalog.StorageAccess `json:"storage-access"`
		STSRole           string                `json:"sts-role,omitzero"`
		StorageDelete     bool                  `json:"storage-delete"`
		PurgeHoldMS       int64                 `json:"purge-hold-ms,omitzero"`
		PurgeAfterMS      int64                 `json:"purge-after-ms,omitzero"`
		GCSchedule        *gcSchedule           `json:"gc-schedule,omitzero"`
	}{
		catalogOf(info), s.DefaultBranch, s.Cleanup, unlessEmpty(s.Horizon), s.UncheckedPointers, s.Storage.Access, s.Storage.Role, s.Storage.Delete,
		s.Retention.Hold.Milliseconds(), s.Retention.PurgeAfter.Milliseconds(), scheduleOf(s.GC),
	})
}

func unlessEmpty(commit string) string {
	if commit == catalog.EmptyCommit {
		return ""
	}
	return commit
}

// configure takes one setting at a time, or those for storage together. Each is a
// transaction, and a refusal of the second would hide that the first was applied.
func configure(q *request) (err error) {
	var body struct {
		Cleanup           *catalog.CleanupMode   `json:"cleanup"`
		UncheckedPointers *bool                  `json:"unchecked-pointers"`
		StorageAccess     *catalog.StorageAccess `json:"storage-access"`
		STSRole           *string                `json:"sts-role"`
		StorageDelete     *bool                  `json:"storage-delete"`
		Author            string                 `json:"author"`
	}
	if err := q.decode(&body); err != nil {
		return err
	}
	storage := catalog.StorageChange{Access: body.StorageAccess, Role: body.STSRole, Delete: body.StorageDelete}
	forStorage := storage != catalog.StorageChange{}
	switch q.sign(body.Author, ""); {
	case forStorage && body.Cleanup == nil && body.UncheckedPointers == nil:
		err = q.catalog.SetStorage(q.Context(), storage)
	case forStorage, (body.Cleanup == nil) == (body.UncheckedPointers == nil):
		return wire.BadRequest(`Malformed request: give either "cleanup", or "unchecked-pointers", or any of "storage-access", "sts-role" and "storage-delete"`)
	case body.Cleanup != nil:
		err = q.catalog.SetCleanup(q.Context(), *body.Cleanup)
	default:
		err = q.catalog.SetUncheckedPointers(q.Context(), *body.UncheckedPointers)
	}
	return q.done(err)
}
