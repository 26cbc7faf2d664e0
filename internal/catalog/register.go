package catalog

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

// Register adds a table or a view whose metadata file exists already. With
// overwrite, an entry of the same kind at path is pointed at the file instead.
func (b *Branch) Register(ctx context.Context, kind Kind, path Path, location string, overwrite bool) (Metadata, error) {
	wanted := need{kind: kind, path: path, p: auth.Create}
	if overwrite {
		wanted.p, wanted.orCreate = auth.Write, true
	}
	return b.writeOne(ctx, "Register", wanted, func(tx *ledger.Tx) (version, error) {
		base, err := registerOver(ctx, tx, kind, path, overwrite)
		if err != nil {
			return version{}, err
		}
		return b.adopt(ctx, tx, base, location, func(doc document) error {
			if !strings.EqualFold(base.body.UUID, doc.UUID()) {
				return nil
			}
			return b.admitOverwrite(ctx, tx, base, doc)
		})
	})
}

// adopt points base's entry at a file that a client wrote, if the file passes Tarn's checks and admit's.
func (b *Branch) adopt(ctx context.Context, tx *ledger.Tx, base *current, location string, admit func(document) error) (version, error) {
	source, err := b.area.Resolve(location)
	if err == nil && !covers(base.body.Dirs, source.Parent()) { // To register a file is to read it.
		err = b.checkPlace(ctx, tx.Snapshot(), pathOf(base.row.Key), source.Parent())
	}
	if err != nil {
		return version{}, err
	}
	content, checksum, err := source.ReadMetadata(ctx, "")
	if err != nil {
		return version{}, readError(location, err)
	}
	doc, err := parseDocument(base.row.Kind, content)
	if err != nil {
		return version{}, refuse(ErrInvalid, "Cannot register %s as a %s: %v", location, base.row.Kind, err)
	}
	if err := admit(doc); err != nil {
		return version{}, err
	}
	var dirs, uses []string
	if strings.EqualFold(base.body.UUID, doc.UUID()) {
		dirs, uses = base.body.Dirs, base.body.Uses
	}
	if dirs, err = b.claim(ctx, tx, pathOf(base.row.Key), dirs, nil, doc); err != nil {
		return version{}, err
	}
	if uses, err = usedDirs(dirs, uses, source, doc); err != nil {
		return version{}, err
	}
	if err := source.Sync(); err != nil {
		return version{}, readError(location, err)
	}
	if err := b.checkNotDoomed(ctx, tx, doc.UUID(), source, committed(doc, base)); err != nil {
		return version{}, readError(location, err)
	}
	return point(tx, base, file{location, checksum}, doc, dirs, uses)
}

// admitOverwrite judges a register over another file of the same table. The new file's
// properties are no reason to refuse, since it is served as the clean-up mode has it.
func (b *Branch) admitOverwrite(ctx context.Context, tx *ledger.Tx, base *current, doc document) error {
	before, err := b.previousFile(ctx, base)
	if before == nil {
		return err
	}
	return b.admitFile(tx, before, b.served(doc))
}

// previousFile returns nil for a file that cannot be read: pointing its entry at another is how that is mended.
func (b *Branch) previousFile(ctx context.Context, base *current) (document, error) {
	before, err := b.open(ctx, base.row.Kind, base.body.File)
	if errors.Is(err, ErrNoFile) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrInvalid) {
		return nil, nil
	}
	return before, err
}

// maxUsedDirs keeps an entry small, however scattered its table's files are.
const maxUsedDirs = 64

// usedDirs adds to uses the directories outside own that hold a registered file
// and those that it names. They only protect, so a wider one will always do.
func usedDirs(own, uses []string, source warehouse.Path, doc document) ([]string, error) {
	dirs := append(slices.Clone(uses), source.Parent())
	if table, ok := doc.(*iceberg.Table); ok {
		seen := map[string]bool{}
		for _, location := range slices.Concat(table.ManifestLists(), table.Manifests(), table.StatisticsFiles(), table.PreviousFiles()) {
			if spelled := parentDir(location); !seen[spelled] {
				seen[spelled] = true
				name, err := warehouse.Identify(location)
				if err != nil {
					return nil, err
				}
				if strings.HasPrefix(name, "file:///") || strings.HasPrefix(name, "s3://") {
					dirs = append(dirs, parentDir(name))
				}
			}
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return covers(own, dir) })
	for cut := warehouse.MaxLocationBytes; ; cut = max(cut*7/8, len("file:///")) {
		for i, dir := range dirs {
			if len(dir) > cut {
				dirs[i] = parentDir(dir[:cut])
			}
		}
		slices.Sort(dirs)
		if dirs = slices.Compact(dirs); len(dirs) <= maxUsedDirs {
			return dirs, nil
		}
	}
}

func parentDir(location string) string { return location[:strings.LastIndex(location, "/")+1] }

func registerOver(ctx context.Context, tx *ledger.Tx, kind Kind, path Path, overwrite bool) (*current, error) {
	taken, err := occupant(ctx, tx, kind, path)
	switch {
	case err != nil:
		return nil, err
	case taken == nil:
		return unborn(ctx, kind, path), nil
	case !overwrite || taken.Kind != kind:
		return nil, nameTaken(taken, kind, path)
	}
	body, err := ledger.Decode[pointer](taken)
	return &current{row: taken.Row, body: body}, err
}

// committed returns when doc was written, if it is a later version of what base holds, and otherwise 0. A view's file leads to no other.
func committed(doc document, base *current) (ms int64) {
	table, ok := doc.(*iceberg.Table)
	switch {
	case !strings.EqualFold(base.body.UUID, doc.UUID()):
		return 0
	case !ok:
		return math.MaxInt64
	case slices.Contains(table.PreviousFiles(), base.body.File.Location):
		return table.Summary().UpdatedMS
	}
	return 0
}

// checkNotDoomed keeps a register from racing with the deletion of its files. A
// job that is added later fails this transaction's check, or else sees its entry.
// One that is pending is refused here. One that has finished has taken the file.
// gc need not hold up a commit that is too young for it to touch.
func (b *Branch) checkNotDoomed(ctx context.Context, tx *ledger.Tx, uuid string, source warehouse.Path, committedMS int64) error {
	pending, err := tx.PendingJobs(ctx, uuid)
	if err != nil {
		return err
	}
	for _, job := range pending {
		c, err := decodeCleanup(job)
		if errors.Is(err, errNewerJob) {
			return refuse(ErrConflict, "Cannot register %s: a newer release of Tarn has work pending on that table's files; try again", source)
		} else if err != nil {
			return err
		}
		if c.Sweep != nil && committedMS <= c.Sweep.BeforeMS {
			return refuse(ErrConflict, "Cannot register %s: gc is deleting old files of table %s; try again", source, c.Table)
		}
		if c.Purge != nil || slices.ContainsFunc(c.Expired, func(location string) bool {
			expired, err := b.area.Resolve(location)
			return err == nil && expired.String() == source.String()
		}) {
			return refuse(ErrConflict, "Cannot register %s: it is being deleted with the files of table %s", source, c.Table)
		}
	}
	return source.Exists(ctx)
}
