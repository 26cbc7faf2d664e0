package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestAnEmptyCatalogShowsHowToMakeATable(t *testing.T) {
	s, p := newSite(t)
	p.open("").see("Make the first table", `uri="`+s.URL+`"`, "catalog.create_table(").picture("empty")
	p.click("Branches").see("There are no commits yet.")
	p.click("Dropped").see("Nothing to bring back")
	p.open("#/default.lake/table/no/such").see("Not found").picture("not-found")
}

func TestBrowseToATable(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	p.open("").see("finance").picture("catalog")
	p.click("sales").see("Orders, and who placed them", "archive", "customers", "daily_totals").lacks("refunds").picture("namespace")
	p.click("orders").see("Rows 2,959,500", "Snapshots 30", "placed_at partition: day", "When the customer paid").lacks("channel").picture("table")
	if charts := p.count("svg.chart path.series"); charts != 2 {
		t.Errorf("%d charts, want one of rows and one of size", charts)
	}
	p.click("Schema history").see("Schema 1 current", "Column coupon string optional").picture("table-history")
	p.click("Snapshots").see(fmt.Sprint(lastSnapshot)).picture("table-snapshots")
	p.click("Partitioning and properties").see("placed_day day placed_at", "write.format.default parquet").picture("table-details")
	p.click("Connect").see(`load_table(("sales", "orders"))`).picture("table-connect")
	for engine, text := range map[string]string{"Spark": "SparkCatalog", "DuckDB": "ATTACH 'default.lake'", "Trino": "connector.name=iceberg", "Flink": "CREATE CATALOG"} {
		p.click(engine).see(text, s.URL)
	}

	p.click("main").see("Browse at a revision", "v1").picture("choose-ref")
	p.click("etl").see("default.lake@etl").click("Overview").see("channel")
	p.click("Connect").click("DuckDB").see("ATTACH 'default.lake@etl'")
	newPage(t, s.URL).open(await[string](p, `() => location.hash`)).see("orders", "ATTACH 'default.lake@etl'")

	p.click("sales").see("refunds").lacks("shops")
	p.click("daily_totals").see("GROUP BY date(placed_at)").picture("view")
	p.do(chromedp.EmulateViewport(390, 800))
	p.open("#/default.lake/table/sales/orders").see("placed_at").picture("narrow")
}

func TestBrowseAndSearchEveryKind(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	s.addAssets("churn", "Kept by the growth team")
	p.open("").see("default.files", "default.lake", "default.ml", "default.streams").picture("catalogs")
	p.search("churn").see("In default.files", "In default.ml", "In default.streams").lacks("In default.lake").picture("search-all")
	p.click("Catalogs").click("default.files").click("ns").click("churn").see("Managed by Tarn").click("2026").see("part-0.json").picture("fileset")
	p.open("#/default.streams/topic/ns/churn").see("Kept by the growth team").picture("topic")
	p.open("#/default.ml/model/ns/churn").see("prod", "eu = s3://models/1").picture("model")

	p.open("#/default.lake").see("finance").search("custom").see("sales.customers", "columns customer_id").picture("search")
	p.search("channel").see("Nothing found")
	p.open("#/default.lake/search?ref=etl&text=channel").click("sales.orders").see("Field id", "channel")
}

func TestMarkupShowsAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>"'&amp;#?%`
	s, p := newSite(t)
	s.post("/v1/namespaces", `{"namespace":["sales"],"properties":{"comment":%s,%[1]s:%[1]s}}`, markup)
	s.branch("dev")
	s.post(tablesAt("dev"), `{"name":%s,"properties":{%[1]s:%[1]s},"schema":{"type":"struct","fields":[{"id":1,"name":%[1]s,"doc":%[1]s,"type":"long","required":true}]}}`, markup)
	s.post(lake+"merge", `{"source":"dev","author":%s,"message":%[1]s}`, markup)
	s.addAssets(markup, markup)
	asText := func(texts ...string) {
		t.Helper()
		if p.see(append(texts, markup)...); p.count("main img, main b") > 0 {
			t.Errorf("markup became elements at %s", await[string](p, `() => location.hash`))
		}
	}
	p.open("#/default.lake/namespace/sales")
	asText("Properties")
	p.click(markup)
	asText("Field id")
	p.click("Partitioning and properties")
	asText(markup + " " + markup)
	p.click("Connect").click("DuckDB").see(`"sales"."` + strings.ReplaceAll(markup, `"`, `""`) + `" LIMIT`)
	p.click("Branches")
	asText("Commits")
	p.click(markup)
	asText("Parents")
	p.click("Catalogs")
	asText("default.ml")
	p.search(markup)
	asText("Results for", "In default.lake")
	for _, at := range []string{"files/fileset", "streams/topic", "ml/model", "lake/table"} { // The last is an error.
		p.open("#/default." + at + "/ns/" + url.PathEscape(markup)).see("ns")
		if at != "lake/table" {
			asText("Properties")
		}
	}
}

func TestTheKeyboardAloneReachesATablesSnapshots(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	tabTo := func(text string) {
		t.Helper()
		for range 30 {
			if p.press(kb.Tab); await[[]string](p, `() => [document.activeElement.innerText.trim()]`)[0] == text {
				return
			}
		}
		t.Fatalf("Tab does not reach %q", text)
	}
	p.open("").see("finance")
	tabTo("sales")
	p.press(kb.Enter).see("customers")
	tabTo("orders")
	p.press(kb.Enter).see("Field id")
	tabTo("Overview")
	p.press(kb.ArrowRight + kb.ArrowRight).see("Rows changed")
	tabTo("main")
	p.press(kb.Enter).see("Browse at a revision").press("etl" + kb.Enter).see("Rows changed")
	await[bool](p, `() => location.hash.includes("ref=etl")`)
}

func TestLightAndDark(t *testing.T) {
	_, p := newSite(t)
	isDark := func(want bool) {
		t.Helper()
		await[bool](p, `(dark) => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128 === dark`, want)
	}
	p.open("").prefer("dark")
	isDark(true)
	p.prefer("light")
	isDark(false)
	p.click("Light or dark")
	isDark(true)
	p.open("")
	isDark(true)
}

func TestALinkFromAnotherSiteOpensThePage(t *testing.T) {
	s, p := newSite(t)
	wiki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><a href="`+s.URL+`/#/cluster">Tarn</a>`)
	}))
	defer wiki.Close()
	p.do(chromedp.Navigate(strings.Replace(wiki.URL, "127.0.0.1", "localhost", 1)))
	_, err := chromedp.RunResponse(p.ctx, chromedp.Click(chromedp.CSS("a")))
	must(t, err)
	p.see("Nodes serving")
}

func TestThePageWorksUnderAProxysPath(t *testing.T) {
	s, _ := newSite(t)
	s.openShop()
	target, err := url.Parse(s.URL)
	must(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/catalog", httputil.NewSingleHostReverseProxy(target)))
	t.Cleanup(proxy.Close)
	newPage(t, proxy.URL+"/catalog").open("").click("sales").click("orders").click("Connect").see(`uri="` + proxy.URL + `/catalog"`)
}
