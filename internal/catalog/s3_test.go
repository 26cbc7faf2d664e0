package catalog

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tarncatalog/tarn/internal/warehouse"
)

func TestS3RequestsOfALoadAndACommit(t *testing.T) {
	c, n := newCloud(t)
	must(t, n.set(orders, "k", "v"))
	n.load(orders)
	must(t, errOf(n.CommitTable(n.ctx, firstAppend(orders, 1, c.bucket.URL("lake/snap.avro")))))
	n.load(orders)
	c.wantRequests("PUT PUT")
	cold := c.start()
	cold.load(orders)
	cold.load(orders)
	c.wantRequests("GET")

	for _, location := range []string{c.bucket.URL("lake2/t"), c.bucket.URL("lake/../t"), "s3://other/lake/t"} {
		wantErr(t, n.register(other, location+"/v.metadata.json"), ErrInvalid)
		wantErr(t, n.set(orders, "write.data.path", location), ErrInvalid)
	}
	c.wantRequests("")
	must(t, firstError(n.set(orders, "s3.endpoint", "http://127.0.0.1:1"), n.set(orders, "k", "w")))
	c.wantRequests("PUT PUT")
}

func TestS3HoldsUpOnlyTheTableThatItHangsOn(t *testing.T) {
	c, n := newCloud(t)
	rival := c.start()
	_, before := n.load(orders)
	leave := c.hangNext(func(ctx context.Context) error { return errOf(n.CommitTable(ctx, setProperty(orders, "k", "v"))) })
	must(t, firstError(n.create(other), n.set(other, "k", "1"), rival.set(other, "k", "2")))
	n.load(orders)
	wantErr(t, leave(), context.Canceled)
	if _, after := rival.load(orders); after.Location != before.Location {
		t.Fatalf("the commit that hung has moved the table to %s", after.Location)
	}
	must(t, n.set(orders, "k", "v"))
}

func TestS3ReadOutlivesTheRequestThatBeganIt(t *testing.T) {
	c, _ := newCloud(t)
	n := c.start()
	load := func(ctx context.Context) error { return errOf(n.Load(ctx, Table, orders, AllSnapshots)) }
	leave, second := c.hangNext(load), make(chan error, 1)
	go func() { second <- load(n.ctx) }()
	sharing, stacks := regexp.MustCompile(`otter.*\.wait(.+\n)+?.*Catalog\.open`), make([]byte, 16<<20)
	c.await("the second load to share the read", func() bool { return sharing.Match(stacks[:runtime.Stack(stacks, true)]) })
	wantErr(t, leave(), context.Canceled)
	must(t, <-second)
}

func TestS3FailureIsNoVerdictOnAFile(t *testing.T) {
	c, n := newCloud(t)
	_, first := n.load(orders)
	resent := firstAppend(orders, 1, c.bucket.URL("lake/snap.avro"))
	resent.Updates = append(resent.Updates, setProperty(orders, "k", "v").Updates...)
	must(t, firstError(errOf(n.CommitTable(n.ctx, resent)), n.set(orders, "k", "later")))
	cold := c.start()
	c.deny("GET")
	wantErr(t, errOf(cold.Load(n.ctx, Table, orders, AllSnapshots)), ErrStorage)
	wantErr(t, errOf(n.CommitTable(n.ctx, resent)), ErrStorage)
	c.deny("GET .*/00002-")
	wantErr(t, errOf(cold.Register(n.ctx, Table, orders, first.Location, true)), ErrStorage)
	c.proxy.Inject(nil)
	must(t, errOf(n.CommitTable(n.ctx, resent)))
	wantErr(t, n.register(other, c.bucket.URL("lake/none.metadata.json")), ErrNoFile)
}

func TestS3LosesTheFilesOfLostRacesAndOldCommits(t *testing.T) {
	c, n := newCloud(t)
	rival := c.start()
	n.interleave(func() error { return rival.set(orders, "k", "rival's") })
	must(t, n.set(orders, "write.metadata.previous-versions-max", "3"))
	c.await("the loser's file to go", func() bool { return len(c.objects()) == 3 })
	must(t, firstError(n.set(orders, "write.metadata.delete-after-commit.enabled", "true"), n.set(orders, "k", "1"), n.set(orders, "k", "2")))
	table, m := n.load(orders)
	c.wantObjects(append(table.PreviousFiles(), m.Location)...)
}

func TestS3PurgeTakesOnlyTheTablesOwn(t *testing.T) {
	c, n := newCloud(t)
	table, _ := n.load(orders)
	home := table.Location()
	kept := []string{c.put(home+"/data/unlisted", "rows"), c.put(home+"b/alike", "rows"), c.put(home+"/data/odd", "rows"), c.put(c.bucket.URL("outside"), "rows")}
	spelled := strings.Replace(c.put(home+"/data/by-hadoop", "rows"), "s3:", "s3a:", 1)
	c.fill(n, orders, kept[1], home+"/data//odd", home+"/data/odd/", kept[3], home+"/../../../../outside", spelled)
	must(t, firstError(n.set(orders, "write.metadata.previous-versions-max", "1"), n.set(orders, "write.metadata.path", c.dir+"/moved"), n.set(orders, "k", "v")))
	c.proxy.Requests()
	must(t, n.purge(orders))
	if deletes := slices.DeleteFunc(c.proxy.Requests(), func(method string) bool { return method == "GET" }); len(deletes) != 4 {
		t.Errorf("data, a manifest, its list and metadata took %v", deletes)
	}
	c.wantObjects(kept...)
	n.wantExactly()
	n.wantPending(0)
}

func TestS3PurgeSparesATwinUnderAnotherScheme(t *testing.T) {
	c, n := newCloud(t)
	c.fill(n, orders)
	_, m := n.load(orders)
	all := c.objects()
	must(t, firstError(n.register(other, strings.Replace(m.Location, "s3:", "s3n:", 1)), n.purge(orders)))
	c.wantObjects(all...)
	must(t, n.purge(other))
	c.wantObjects()
}

func TestS3PurgeWaitsOutAFailure(t *testing.T) {
	for name, fault := range map[string]func(*cloud){
		"a manifest is cut short": func(c *cloud) {
			c.proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
				return strings.HasSuffix(r.URL.Path, "m0.avro") && c.proxy.Cut(w, r, 9)
			})
		},
		"an old file cannot be read": func(c *cloud) { c.deny("GET .*/00002-") },
		"no batch is deleted":        func(c *cloud) { c.deny("POST") },
		"a manifest stays":           func(c *cloud) { c.deny("DELETE .*m0.avro") },
	} {
		t.Run(name, func(t *testing.T) {
			c, n := newCloud(t)
			c.fill(n, orders)
			must(t, firstError(n.set(orders, "write.metadata.previous-versions-max", "1"), n.set(orders, "k", "v")))
			fault(c)
			must(t, n.purge(orders))
			n.wantPending(1)
			c.proxy.Inject(nil)
			n.svc.janitor.round(n.ctx, "", nil)
			n.wantPending(0)
			c.wantObjects()
		})
	}
}

func TestS3Filesets(t *testing.T) {
	c, n := newCloud(t)
	kept := append(c.objects(), c.put(c.bucket.URL("lake/theirs/a.jpg"), "a picture"))
	n = n.within("files", Filesets)
	c.proxy.Requests()
	at := func(key string, managed bool) Storage {
		return Storage{Managed: managed, Locations: map[string]string{Unnamed: "s3a://" + c.bucket.Name + "/" + key}}
	}
	must(t, firstError(errOf(n.CreateFileset(n.ctx, photos, About{}, Storage{Managed: true})), errOf(n.CreateFileset(n.ctx, other, About{}, at("lake/theirs", false)))))
	must(t, errOf(n.CreateFileset(n.ctx, ns.Child("shared"), About{}, at("lake/theirs/", true))))
	wantErr(t, errOf(n.CreateFileset(n.ctx, ns.Child("all"), About{}, at("lake", true))), ErrInvalid)
	c.wantRequests("")
	if files, err := n.ListFiles(n.ctx, photos, "", ""); err != nil || len(files) != 0 {
		t.Fatalf("a new fileset lists %v, %v", files, err)
	}
	location, err := n.FileLocation(n.ctx, photos, "", "2024/a.jpg")
	must(t, err)
	c.put(location, "a picture")
	if files, err := n.ListFiles(n.ctx, photos, "", "2024"); err != nil || len(files) != 1 || files[0].Name != "a.jpg" || files[0].Size != 9 {
		t.Fatalf("it lists %v, %v", files, err)
	}
	wantErr(t, errOf(n.ListFiles(n.ctx, photos, "", "202")), ErrNoFile)
	for _, path := range []Path{photos, ns.Child("shared"), other} {
		must(t, n.DropAsset(n.ctx, Fileset, path))
	}
	n.wantPending(0)
	c.wantObjects(kept...)
}

func TestS3WarehousesAreTriedAndMarked(t *testing.T) {
	c, n := newCloud(t)
	name, def := ParseName("second"), Definition{Warehouse: c.bucket.URL("lake/two")}
	c.deny("DELETE")
	wantErr(t, errOf(n.svc.AddCatalog(n.ctx, name, def)), ErrStorage)
	c.proxy.Inject(nil)
	c.bucket.Delete(c.bucket.List("lake/two/")[0])
	must(t, firstError(errOf(n.svc.AddCatalog(n.ctx, name, def)), errOf(n.svc.AddCatalog(n.ctx, ParseName("local"), Definition{Warehouse: c.dir}))))
	c.start()

	marker := c.bucket.List("lake/two/" + warehouse.MarkerPrefix)[0]
	c.bucket.Delete(marker)
	if _, err := open(n.ctx, n.tap, c.opts); err == nil || !strings.Contains(err.Error(), "does not share the warehouse of catalog default.second") {
		t.Fatalf("without its marker: %v", err)
	}
	c.bucket.Put(marker, nil)
	c.start()
	if _, err := open(n.ctx, n.tap, Options{Warehouse: c.dir}); !errors.Is(err, ErrStorage) || !strings.Contains(err.Error(), "no s3:// prefix") {
		t.Fatalf("without a prefix on S3: %v", err)
	}
	must(t, n.svc.DropCatalog(n.ctx, name, true))
	c.await("the marker to go", func() bool { return len(c.bucket.List("lake/two/")) == 0 })
}
