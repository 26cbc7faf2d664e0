package catalog

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/warehouse"
	"github.com/tarncatalog/tarn/internal/warehouse/delegate"
)

// maxStagedDirs is a table's location and each of its path properties.
var maxStagedDirs = 1 + len(pathProperties)

// Delegation is one caller's way to the files on S3 of one table or fileset.
type Delegation struct {
	// Region, Endpoint (empty for AWS's own) and PathStyle say how to reach the store.
	Region, Endpoint string
	PathStyle        bool
	// Vends says that Credentials may be called. Sign always may.
	Vends bool

	svc   *Service
	scope delegate.Scope
}

// Delegate returns nil if the catalog gives no such access, or the entry has no files on S3.
// A table that does not exist is taken to be staged in the given directories, if there are any.
// Those are the client's word, and are judged as a create would judge them.
func (b *Branch) Delegate(ctx context.Context, kind Kind, path Path, staged []string) (*Delegation, error) {
	files, err := b.filesOf(ctx, kind, path, staged)
	if err != nil || b.svc.delegate == nil {
		return nil, err
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return nil, err
	}
	_, body, err := findSettings(ctx, control.Get)
	settings := body.storage()
	if err != nil || settings.Access != StorageVend && settings.Access != StorageSign {
		return nil, err
	}
	scope := delegate.Scope{Principal: principalOf(ctx), Role: settings.Role}
	if scope.Dirs, err = b.lendable(files.Dirs); len(scope.Dirs) == 0 {
		return nil, err
	}
	switch {
	case files.Write && (!b.protected || settings.Delete):
		scope.Rights = delegate.Delete
	case files.Write:
		scope.Rights = delegate.Write
	}
	s3 := b.svc.opts.S3
	return &Delegation{s3.Region(), s3.Endpoint(), s3.PathStyle(), settings.Access == StorageVend, b.svc, scope}, nil
}

// MayDelegate is false on a node that has no S3, where a load need not call Delegate.
func (b *Branch) MayDelegate() bool { return b.svc.delegate != nil }

func (b *Branch) filesOf(ctx context.Context, kind Kind, path Path, staged []string) (FileAccess, error) {
	if len(staged) > maxStagedDirs {
		return FileAccess{}, refuse(ErrInvalid, "A staged table has at most %d directories", maxStagedDirs)
	}
	if len(staged) > 0 {
		snapshot, err := b.snapshot(ctx)
		if err != nil {
			return FileAccess{}, err
		}
		if _, err := find(ctx, snapshot.Get, Table, path); errors.Is(err, ErrNoTable) {
			return b.stagedAccess(ctx, path, staged)
		}
	}
	return b.fileAccess(ctx, kind, path)
}

// lendable picks the directories on S3 that are still allowed, and are less than a whole warehouse.
// Its error says why it has left one out.
func (b *Branch) lendable(dirs []string) (picked []string, leftOut error) {
	for _, dir := range dirs {
		if !warehouse.OnS3(dir) {
			continue
		}
		switch checked, err := b.area.ResolveDir(dir); {
		case err != nil:
			leftOut = classify(err)
		case checked.HoldsPrefix():
			leftOut = refuse(ErrInvalid, "Tarn gives no access to %.300q: it holds a whole warehouse", dir)
		default:
			picked = addDir(picked, checked.AsDir())
		}
	}
	return picked, leftOut
}

// checkStillLendable refuses to add a directory that would leave a table without credentials. None can be taken away again.
func (b *Branch) checkStillLendable(ctx context.Context, before, after []string) error {
	if b.svc.delegate == nil || len(before) == 0 || len(after) == len(before) {
		return nil
	}
	control, err := b.svc.ledger.Snapshot(ctx, b.control)
	if err != nil {
		return err
	}
	_, settings, err := findSettings(ctx, control.Get)
	if err != nil || settings.STSRole == "" {
		return err
	}
	check := func(dirs []string) error {
		picked, _ := b.lendable(dirs)
		return b.svc.delegate.CheckScope(delegate.Scope{Role: settings.STSRole, Dirs: picked, Rights: delegate.Delete})
	}
	if err := check(after); err != nil && check(before) == nil {
		return delegateError(err)
	}
	return nil
}

// StagedDirs returns the directories that a result of StageTable names.
func StagedDirs(staged Metadata) ([]string, error) {
	table, err := iceberg.ParseTable(staged.JSON)
	if err != nil {
		return nil, err
	}
	return namedLocations(table), nil
}

// principalOf tells apart even two lives of one name, so that they share no session.
func principalOf(ctx context.Context) string { return string(actor(ctx).Handle) }

// Dirs are the directories that d reaches, each ending in a slash.
func (d *Delegation) Dirs() []string { return d.scope.Dirs }

// Tag differs whenever the caller, the directories, the rights or the way to the store do.
func (d *Delegation) Tag() string {
	scope := d.scope
	scope.Role += fmt.Sprint(" ", d.Region, " ", d.Endpoint, " ", d.PathStyle)
	digest := scope.Digest()
	return hex.EncodeToString(digest[:12])
}

// Credentials are short-lived keys to S3.
type Credentials struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	Expires                                    time.Time
}

// Credentials returns keys that reach d and no further.
func (d *Delegation) Credentials(ctx context.Context) (Credentials, error) {
	if !d.Vends {
		return Credentials{}, refuse(ErrUnsupported, "This catalog signs requests, and vends no credentials")
	}
	keys, err := d.svc.delegate.Vend(ctx, d.scope)
	return Credentials{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, keys.Expires}, delegateError(err)
}

// NoteWithheld logs why a table went out without the access that was asked for. Its reply has no place for that.
func (b *Branch) NoteWithheld(ctx context.Context, path Path, reason error) {
	b.svc.opts.Logger.WarnContext(ctx, "sent a table without storage access",
		"catalog", b.name.String(), "table", path.String(), "error", reason.Error())
}

type (
	// SignRequest is a request that a client means to send to S3.
	SignRequest = delegate.Request
	// SignedRequest is what the client must add to it.
	SignedRequest = delegate.Signed
)

// Sign signs a request that stays inside d.
func (d *Delegation) Sign(ctx context.Context, r SignRequest) (SignedRequest, error) {
	signed, err := d.svc.delegate.Sign(ctx, d.scope, r)
	if errors.Is(err, delegate.ErrDenied) {
		return signed, d.svc.deny(ctx, "%s", err.Error())
	}
	return signed, delegateError(err)
}

func delegateError(err error) error {
	if errors.Is(err, delegate.ErrInvalid) {
		return &Error{ErrInvalid, err.Error()}
	}
	return err
}
