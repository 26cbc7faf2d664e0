package sqlite

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// A visitor is a process, such as a repair, that uses the database beside its holder. The holder
// learns of its commits from a counter in a file, which it has in memory and so reads for nothing.
//
// Invariant: a visitor raises the counter inside its transaction, and a holder that sees a new count
// waits for the write lock. So no crash can leave a commit unannounced, and none is looked for too early.

const visitsFile = "tarn.visits"

// visits is the holder's side.
type visits struct {
	counter mmap.MMap
	seen    atomic.Pointer[visit]
	waiting sync.Mutex
}

// visit is a time by which the transactions up to a count had ended.
type visit struct {
	count uint64
	ended time.Time
}

// watch must be followed by a write transaction, which outwaits a visitor that found no file.
func (v *visits) watch(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, visitsFile), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := file.Truncate(8); err != nil {
		return err
	}
	// The mapping is never undone, so a read that outlives the store cannot crash the process.
	if v.counter, err = mmap.Map(file, mmap.RDONLY, 0); err == nil {
		v.seen.Store(&visit{count: v.count()})
	}
	return err
}

func (v *visits) count() uint64 { return atomic.LoadUint64((*uint64)(unsafe.Pointer(&v.counter[0]))) }

// LastVisit implements store.Store.
func (s *Store) LastVisit() time.Time {
	if !s.Exclusive() {
		return time.Now()
	}
	v := &s.visits
	if seen := v.seen.Load(); seen.count == v.count() {
		return seen.ended
	}
	v.waiting.Lock()
	defer v.waiting.Unlock()
	if count := v.count(); count != v.seen.Load().count {
		if s.writer.transact(context.Background(), func(*sql.Tx) error { return nil }) != nil {
			return time.Now()
		}
		v.seen.Store(&visit{count, time.Now()})
	}
	return v.seen.Load().ended
}

// announce tells the holder of a visitor's transaction, which must have begun.
func (s *Store) announce() error {
	if s.Exclusive() {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(s.dir, visitsFile), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // There is no holder.
	} else if err != nil {
		return err
	}
	var count [8]byte
	if _, err = file.ReadAt(count[:], 0); err == nil || errors.Is(err, io.EOF) {
		_, err = file.WriteAt(binary.NativeEndian.AppendUint64(nil, binary.NativeEndian.Uint64(count[:])+1), 0)
	}
	return errors.Join(err, file.Close())
}
