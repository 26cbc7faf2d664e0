package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

var (
	lakeName  = catalog.ParseName("")
	namespace = catalog.Path{"bench"}
)

// lake is a catalog in this process, with all of its tables in one namespace.
type lake struct {
	store   store.Store
	service *catalog.Service
}

func realTable(i int) catalog.Path { return namespace.Child(fmt.Sprint("table_", i)) }

func newLake(ctx context.Context, dir string, tables int) (*lake, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s, err := sqlite.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return lakeOn(ctx, s, dir, layout{tables: tables, real: changedTables})
}

// layout says how a lake's tables are made. Some are real. The rest are copies of an entry, each with a commit of its own.
type layout struct {
	tables, real int
	copyEvery    int // if it is set, so often a copy gets a metadata file too
}

// lakeOn makes a lake that owns the store.
func lakeOn(ctx context.Context, s store.Store, dir string, want layout) (_ *lake, err error) {
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	l, opts := &lake{store: s}, catalog.Options{Warehouse: "file://" + filepath.Join(dir, "warehouse")}
	if l.service, err = catalog.Open(ctx, s, opts); err == nil {
		err = l.createTables(ctx, want.real)
		l.service.Close() // A service on SQLite must be the only writer.
	}
	if err == nil {
		err = l.fill(ctx, want)
	}
	if err == nil {
		l.service, err = catalog.Open(ctx, s, opts)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := l.checkSize(ctx, want.tables); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lake) close() {
	l.service.Close()
	_ = l.store.Close()
}

func (l *lake) createTables(ctx context.Context, tables int) error {
	branch, err := l.service.Branch(ctx, lakeName)
	if err != nil {
		return err
	}
	_, err = branch.CreateNamespace(ctx, namespace, nil)
	schema := jsontext.Value(`{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false},
		{"id":2,"name":"customer_name","type":"string","required":false},{"id":3,"name":"amount","type":"long","required":false,"doc":"In cents"}]}`)
	for i := 0; i < tables && err == nil; i++ {
		_, err = branch.CreateTable(ctx, realTable(i), catalog.TableDefinition{Schema: schema})
	}
	return err
}

// fill copies a real table's entry under new names, ids and directories.
func (l *lake) fill(ctx context.Context, want layout) error {
	const line = store.Root + 2 // The default branch follows the catalog's control line.
	model, err := l.store.Get(ctx, line, 1+changedTables, store.Key{Parent: namespace[0], Name: realTable(0).Name()})
	if err != nil {
		return err
	}
	var body struct {
		Dirs []string `json:"dirs"`
		File string   `json:"metadata-location"`
	}
	if err := json.Unmarshal(model.Body, &body); err != nil || len(body.Dirs) == 0 {
		return errors.Join(errors.New("found no table to copy"), err)
	}
	leaf := filepath.Base(body.Dirs[0])
	file := strings.TrimPrefix(body.File, "file://")
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var writes []*store.Write
	for i := want.real; i < want.tables; i++ {
		id := uuid.New()
		copied := model
		copied.Name, copied.ID = realTable(i).Name(), id.String()
		copied.Body = bytes.ReplaceAll(model.Body, []byte(leaf), []byte(copied.ID))
		claim := strings.Replace(strings.TrimSuffix(body.Dirs[0], "/"), leaf, copied.ID, 1) + "/"
		if want.copyEvery > 0 && i%want.copyEvery == 0 {
			if err := writeOld(strings.Replace(file, leaf, copied.ID, 1), content); err != nil {
				return err
			}
		}
		header := store.Header{ID: hex.EncodeToString(id[:]), Time: time.Now()}
		writes = append(writes, &store.Write{Header: header, Changes: []store.Change{{Row: copied, Claims: []string{claim}, Terms: catalog.Terms(copied)}}})
		if len(writes) == 2_000 || i == want.tables-1 {
			if _, err := l.store.Append(ctx, line, writes); err != nil {
				return err
			}
			writes = nil
		}
	}
	return nil
}

// checkSize makes sure that the catalog itself sees every table.
func (l *lake) checkSize(ctx context.Context, tables int) error {
	branch, err := l.service.Branch(ctx, lakeName)
	if err != nil {
		return err
	}
	found := 0
	for page := (catalog.Page{Size: 1000}); ; {
		names, more, err := branch.List(ctx, catalog.Table, namespace, page)
		if err != nil {
			return err
		}
		if found += len(names); !more {
			break
		}
		page.After = names[len(names)-1]
	}
	if found != tables {
		return fmt.Errorf("the catalog lists %d tables, not %d", found, tables)
	}
	return nil
}
