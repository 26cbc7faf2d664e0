package client_test

import (
	"errors"
	"testing"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/server/servertest"
)

// startAcme returns a client for a new catalog, acme.box, that has the namespace of orders.
func startAcme(t *testing.T, holds client.CatalogType) (*client.Client, *servertest.Server) {
	t.Helper()
	t.Parallel()
	server := servertest.Start(t)
	c := must(client.New(server.URL, client.WithWarehouse("acme.box")))(t)
	must(c.CreateMetalake(t.Context(), "acme", client.About{}))(t)
	must(c.CreateCatalog(t.Context(), "acme.box", client.CatalogDefinition{Type: holds}))(t)
	must(c.CreateNamespace(t.Context(), orders.Namespace, nil))(t)
	return c, server
}

func failsAs(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got %v, want %v", err, kind)
	}
}

func TestDropRulesHaveKindsOfError(t *testing.T) {
	c, _ := startAcme(t, client.CatalogMessaging)
	ctx := t.Context()
	failsAs(t, c.DropCatalog(ctx, "acme.box", false), client.ErrInUse)
	failsAs(t, c.DropCatalog(ctx, "", true), client.ErrInvalid)
	failsAs(t, c.DropCatalog(ctx, "box", true), client.ErrUnknownWarehouse)
	failsAs(t, c.DropMetalake(ctx, "acne", true), client.ErrNotFound)
	failsAs(t, c.RenameMetalake(ctx, "acme", "default"), client.ErrAlreadyExists)

	ok(t, c.SetCatalogEnabled(ctx, "acme.box", false))
	equal(t, must(c.LoadCatalog(ctx))(t).Enabled, false)
	failsAs(t, c.DropNamespace(ctx, orders.Namespace), client.ErrDisabled)
	failsAs(t, c.DropNamespaceTree(ctx, orders.Namespace), client.ErrDisabled)
	failsAs(t, c.DropCatalog(ctx, "acme.box", false), client.ErrNotEmpty)
	ok(t, c.DropCatalog(ctx, "acme.box", true))
	equal(t, must(c.ListCatalogs(ctx, "acme"))(t), []client.Catalog{})
}

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	c, _ := startAcme(t, client.CatalogFileset)
	ctx := t.Context()
	made := must(c.CreateAsset(ctx, client.KindFileset, orders, client.AssetDefinition{About: client.About{Comment: "c", Properties: map[string]string{"a": "1", "b": "2"}}}))(t)
	equal(t, must(c.LoadAsset(ctx, client.KindFileset, orders))(t), made)
	equal(t, made.Storage, &client.FilesetStorage{Managed: true, DefaultLocation: client.UnnamedLocation, Locations: map[string]string{client.UnnamedLocation: must(c.LocateFile(ctx, orders, "", ""))(t)}})

	for _, step := range []struct {
		edit client.Edit
		want client.About
	}{
		{client.Edit{Set: map[string]string{"a": ""}, Remove: []string{"b"}}, client.About{Comment: "c", Properties: map[string]string{"a": ""}}},
		{client.Edit{Comment: new(""), Remove: []string{"a"}}, client.About{Properties: map[string]string{}}},
	} {
		equal(t, must(c.AlterAsset(ctx, client.KindFileset, orders, step.edit))(t).About, step.want)
	}
}

func TestTextThatJSONWouldChangeIsRefused(t *testing.T) {
	c, _ := startAcme(t, client.CatalogMessaging)
	ctx, replaced := t.Context(), client.Identifier{Namespace: orders.Namespace, Name: "\uFFFD"}
	must(c.CreateAsset(ctx, client.KindTopic, replaced, client.AssetDefinition{}))(t)
	failsAs(t, c.DropAsset(ctx, client.KindTopic, client.Identifier{Namespace: orders.Namespace, Name: "\xff"}), client.ErrInvalid)
	failsAs(t, c.SetOwner(ctx, nil, client.Holder{Name: "\xff"}), client.ErrInvalid)
	_, err := c.AlterMetalake(ctx, "acme", client.Edit{Comment: new("\xff")})
	failsAs(t, err, client.ErrInvalid)
	equal(t, gather(t, c.ListAssets(ctx, client.KindTopic, orders.Namespace)), []client.Identifier{replaced})
}

func TestVersionsAreBranchedAndLabelsAreNot(t *testing.T) {
	c, server := startAcme(t, client.CatalogModel)
	ctx, dev := t.Context(), must(client.New(server.URL, client.WithWarehouse("acme.box"), client.WithRef("dev")))(t)
	must(c.CreateAsset(ctx, client.KindModel, orders, client.AssetDefinition{}))(t)
	must(c.CreateRef(ctx, client.RefBranch, "dev", ""))(t)
	added := must(dev.AddModelVersion(ctx, orders, client.ModelVersionDefinition{URIs: map[string]string{"eu": "s3://a"}, Aliases: []string{"prod"}}))(t)
	equal(t, must(c.ListModelVersions(ctx, orders))(t), []client.ModelVersion{})

	equal(t, must(c.CreateLabel(ctx, "acme", "bare", client.LabelDefinition{AllowedValues: []string{}}))(t).AllowedValues, []string{})
	equal(t, must(c.CreateLabel(ctx, "acme", "tier", client.LabelDefinition{}))(t).AllowedValues, nil)
	sales := client.LabelTarget{Kind: "namespace", Path: orders.Namespace}
	failsAs(t, dev.AddLabel(ctx, sales, "bare", "x"), client.ErrInvalid)
	ok(t, dev.AddLabel(ctx, sales, "tier", "gold"))
	want := []client.AppliedLabel{{Label: "tier", Values: []string{"gold"}, On: sales}}
	equal(t, must(c.ListLabelsOn(ctx, client.LabelTarget{Path: []string{"sales", "orders"}}))(t), want)
	equal(t, must(c.FindLabel(ctx, "tier"))(t), want)

	must(c.Merge(ctx, "dev", client.MergeOptions{}))(t)
	equal(t, must(c.LoadModelVersion(ctx, orders, "prod"))(t), added)
}
