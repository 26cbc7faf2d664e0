package gravitino

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/store/sqlite"
)

func TestAPlanThatFailsHalfWayIsNoRefusal(t *testing.T) {
	ctx := t.Context()
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	db, err := sqlite.Open(ctx, t.TempDir())
	must(err)
	defer db.Close()
	service, err := catalog.Open(ctx, db, catalog.Options{Warehouse: "file://" + t.TempDir()})
	must(err)
	defer service.Close()
	stays, goes := catalog.ParseName("m.stays"), catalog.ParseName("m.goes")
	role, err := service.CreateHolder(ctx, auth.Holder{Kind: auth.Role, Name: "r"}, catalog.HolderDefinition{})
	must(err, service.CreateCatalog(ctx, stays), service.CreateCatalog(ctx, goes))

	q := &request{ctx: ctx, service: service, target: target{args: map[string]string{"metalake": "m"}}}
	use := []privilege{{"USE_CATALOG", "ALLOW"}}
	plan, err := q.plan([]securableObject{{stays.Catalog, "catalog", use}, {goes.Catalog, "catalog", use}})
	must(err, service.DropCatalog(ctx, goes, true))
	_, failure := q.carryOut(role, nil, plan)

	applied, err := service.GrantsTo(ctx, role.Holder, "")
	if must(err); len(applied) != 1 || failure == nil {
		t.Fatalf("the role has %v after %v, want the first grant alone and a failure", applied, failure)
	}
	if got := New(service, wire.Options{Explain: error.Error}).translate(failure, q.target); got.status != http.StatusInternalServerError {
		t.Errorf("the reply is %d %s, which says that nothing was applied", got.status, got.Message)
	}
}
