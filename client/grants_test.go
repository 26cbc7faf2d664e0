package client_test

import (
	"testing"

	"github.com/tarncatalog/tarn/client"
)

var analysts = client.Holder{Kind: client.HolderRole, Name: "analysts"}

func TestEveryListedGrantCanBeRevokedAsItIs(t *testing.T) {
	c, server := startAcme(t, client.CatalogMessaging)
	ctx := t.Context()
	must(c.CreateHolder(ctx, analysts, client.HolderDefinition{}))(t)
	must(c.CreateAsset(ctx, client.KindTopic, orders, client.AssetDefinition{}))(t)
	topic := client.Securable{Path: []string{"sales", "orders"}}
	for _, on := range []client.Securable{
		{Kind: "metalake", Name: "acme"}, {Kind: "catalog"}, {Kind: "branch", Name: "main"}, {Path: []string{"sales"}}, topic,
	} {
		granted := must(c.Grant(ctx, on, analysts, client.PrivilegeManage, client.PrivilegeWrite))(t)
		equal(t, granted.Privileges, []client.Privilege{client.PrivilegeWrite, client.PrivilegeManage})
		equal(t, must(c.ListGrantsOn(ctx, on))(t)[0], *granted)
	}

	// Another topic takes the name, and has a grant of its own.
	ok(t, c.DropAsset(ctx, client.KindTopic, orders))
	must(c.CreateAsset(ctx, client.KindTopic, orders, client.AssetDefinition{}))(t)
	kept := must(c.Grant(ctx, topic, client.Holder{Name: "analysts"}, client.PrivilegeRead))(t)

	elsewhere := must(client.New(server.URL))(t)
	listed := must(elsewhere.ListGrantsTo(ctx, analysts))(t)
	equal(t, len(listed), 6)
	for _, g := range listed {
		if g.On.ID != kept.On.ID {
			equal(t, g.On.Gone, g.On.Kind == "topic")
			equal(t, must(elsewhere.Revoke(ctx, g.On, g.To))(t).Privileges, []client.Privilege{})
		}
	}
	equal(t, must(c.ListGrantsTo(ctx, analysts))(t), []client.Grant{*kept})
	equal(t, must(c.ListGrantsOn(ctx, topic))(t), []client.Grant{*kept})
}

func TestAMissingNameNeverWidensAGrant(t *testing.T) {
	c, _ := startAcme(t, client.CatalogMessaging)
	ctx := t.Context()
	must(c.CreateHolder(ctx, analysts, client.HolderDefinition{}))(t)
	for _, on := range []client.Securable{{}, {Kind: "table"}, {Kind: "branch"}, {Kind: "metalake"}, {Kind: "catalog", Catalog: "acme."}} {
		_, err := c.Grant(ctx, on, analysts, client.PrivilegeWrite)
		failsAs(t, err, client.ErrInvalid)
	}
	equal(t, must(c.ListGrantsTo(ctx, analysts))(t), []client.Grant{})
}
