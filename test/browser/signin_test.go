package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/tarncatalog/tarn/internal/server/servertest"
)

func TestSignInAndGrants(t *testing.T) {
	s, p := newSite(t, servertest.WithAuth(t))
	s.token = s.Token(t, servertest.AdminSecret)
	s.openShop()
	secret := s.post("/tarn/v1/create-principal", `{"name":"ana"}`)["secret"].(string)
	s.post("/tarn/v1/grant", `{"on":{"catalog":"lake","path":["sales","orders"]},"to":{"name":"ana"},"privileges":["read"]}`)

	p.open("#/default.lake/namespace/sales").see("Sign in to Tarn").lacks("orders").picture("sign-in")
	p.press("ana" + kb.Tab + "wrong" + kb.Enter)
	await[bool](p, `() => !!document.querySelector("[role=alert]")`)
	p.open("#/default.lake/namespace/sales").see("Sign in to Tarn").press("ana" + kb.Tab + secret + kb.Enter)
	p.see("Sign out ana", "orders").lacks("customers", "daily_totals")
	if await[[]bool](p, `(secret) => [JSON.stringify(localStorage).includes(secret)]`, secret)[0] {
		t.Error("the browser keeps the secret")
	}
	p.search("custom").see("customer_id").lacks("sales.customers")
	p.click("sales.orders").see("Snapshots 30")
	p.open("#/default.lake/table/sales/customers").see("Not allowed")
	p.click("Branches").see("Commits").lacks("customers")
	p.click("Cluster").see("Only an admin may see the nodes.")
	p.open("#/default.lake/merge?source=etl").see("Merge etl into main").lacks("refunds", "Ready to merge")

	s.post("/tarn/v1/revoke-secret", `{"name":"ana","all":true}`)
	p.click("Browse").see("Sign in to Tarn")
	p.click("Use a token instead").click("Bearer token").press(s.token+kb.Enter).see("Sign out admin", "finance")
	p.click("Sign out admin").see("Sign in to Tarn").open("").see("Sign in to Tarn")
}
