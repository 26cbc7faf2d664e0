package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/maintain"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// FileDamage says what is wrong with the files of a table or a view.
type FileDamage struct {
	Problem     string
	InManifests bool // the metadata file itself is sound

	// Outage is set if the object store gives no answer, which says nothing of any file.
	Outage error

	// ofStore says that the object store failed, in that way or another.
	ofStore bool
	// unreachable says that the fault may be this machine's, and not the file's.
	unreachable bool
	// unchanged says that the file is the one that was committed, which a later release may have accepted.
	unchanged bool
	// inPast says that the current snapshot is sound.
	inPast bool
}

// ReadFiles reads the metadata file of a row that has one, and its manifest lists. It returns nil if they are sound.
func (d *Doctor) ReadFiles(ctx context.Context, home Home, row store.Row) *FileDamage {
	body, err := decodeRow[pointer](row)
	var area *warehouse.Area
	if err == nil {
		area, err = d.svc.area(home.warehouse)
	}
	if err != nil {
		return &FileDamage{Problem: err.Error(), unreachable: true}
	}
	cached, err := (&Branch{Catalog: Catalog{area: area}}).read(ctx, row.Kind, body.File)
	if err != nil {
		return fileDamage(ctx, area, "metadata file", body.File.Location, err)
	}
	table, ok := cached.doc.(*iceberg.Table)
	if !ok {
		return nil
	}
	current, encrypted := table.CurrentManifestList(), table.EncryptedManifestLists()
	for i, list := range append([]string{current}, table.ManifestLists()...) {
		if list == "" || i > 0 && list == current || ctx.Err() != nil {
			continue
		}
		if err := checkManifestList(ctx, area, list, encrypted[list]); err != nil {
			damage := fileDamage(ctx, area, "manifest list", list, err)
			damage.InManifests, damage.inPast = true, i > 0
			return damage
		}
	}
	return nil
}

// checkManifestList only looks for one that is encrypted, since Tarn holds no key.
func checkManifestList(ctx context.Context, area *warehouse.Area, location string, encrypted bool) error {
	if !encrypted {
		return maintain.CheckManifestList(ctx, area, location)
	}
	path, err := area.Resolve(location)
	if err != nil {
		return err
	}
	return path.Exists(ctx)
}

func fileDamage(ctx context.Context, area *warehouse.Area, what, location string, err error) *FileDamage {
	damage := &FileDamage{Problem: fmt.Sprintf("its %s %s cannot be read: %v", what, location, err)}
	_, ofDisk := errors.AsType[*fs.PathError](err)
	switch failure, ofStore := errors.AsType[*warehouse.StoreError](err); {
	case ofStore:
		if damage.ofStore, damage.unreachable = true, true; failure.Outage() {
			damage.Outage = err
		}
	case errors.Is(err, fs.ErrNotExist):
		damage.Problem = fmt.Sprintf("its %s %s does not exist", what, location)
		dir, err := area.ResolveDir(parentDir(location))
		damage.unreachable = err != nil || dir.Exists(ctx) != nil // As when a disk is not mounted, or the endpoint is another store's.
	case errors.Is(err, warehouse.ErrChanged):
		damage.Problem = fmt.Sprintf("its %s %s does not match its checksum", what, location)
	case errors.Is(err, ErrDamaged):
		damage.unchanged = true
	default:
		damage.unreachable = ofDisk || ctx.Err() != nil || errors.Is(err, warehouse.ErrRefused)
	}
	return damage
}

// StillHas reports whether a ref holds the row now.
func (d *Doctor) StillHas(ctx context.Context, site Site, row store.Row) (bool, error) {
	snapshot, err := d.snapshot(ctx, site)
	if err != nil {
		return Applied(err)
	}
	now, err := still(ctx, snapshot.Get, row)
	if err != nil || !bytes.Equal(now.Body, row.Body) {
		return Applied(firstError(err, errMovedOn))
	}
	control, err := d.svc.ledger.Line(ctx, site.Control)
	return !control.Sealed, err
}

// RestoreFile points a table or a view at the last file that it has had whose current snapshot can be read.
func (d *Doctor) RestoreFile(ctx context.Context, site Site, row store.Row) (Remedy, error) {
	snapshot, err := d.snapshot(ctx, site)
	if err == nil {
		row, err = still(ctx, snapshot.Get, row)
	}
	if err != nil {
		return Remedy{}, err
	}
	switch damage := d.ReadFiles(ctx, site.Home, row); {
	case damage == nil:
		return Remedy{}, errMovedOn
	case damage.unreachable:
		return Remedy{Cannot: "the file may be sound, and out of this command's reach: check the mounts, the permissions, --warehouse, --allow-location and --s3-endpoint. " +
			"If it is lost, restore it from a backup or drop the " + string(row.Kind)}, nil
	case damage.unchanged:
		return Remedy{Cannot: "the file matches its checksum, so another release has accepted it: check with the newest release that has served this store"}, nil
	case damage.inPast:
		return Remedy{Cannot: "the current snapshot is sound, and going back would undo it: restore the file from a backup, or expire its snapshot"}, nil
	}
	var unknown *FileDamage
	remedy, err := d.restore(ctx, site, snapshot, row, func(old store.Row) bool {
		if !Examine(old).HasFile || uuidOf(&old) != uuidOf(&row) {
			return false
		}
		damage := d.ReadFiles(ctx, site.Home, old)
		if damage != nil && damage.ofStore && !damage.inPast {
			unknown = damage // It may be sound, and going past it would lose its commits.
		}
		return damage == nil || damage.inPast || unknown != nil
	}, "no earlier file of it can be read: restore the file from a backup, register another over it, or drop the "+string(row.Kind))
	if unknown != nil {
		return Remedy{Cannot: "an earlier version may be sound, but " + unknown.Problem}, err
	}
	if goBack := remedy.Apply; goBack != nil {
		remedy.Apply = func(ctx context.Context) error {
			// The file may have been put back since the plan, which changes no row.
			if now := d.ReadFiles(ctx, site.Home, row); now == nil || now.unreachable || now.unchanged || now.inPast {
				return errMovedOn
			}
			return goBack(ctx)
		}
	}
	return remedy, err
}
