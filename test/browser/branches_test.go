package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestPreviewSettleAndMerge(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	s.set("main", "customers", "tier", "silver")
	s.set("etl", "customers", "tier", "gold")
	p.open("#/default.lake/branches").click("Compare etl").see("Column channel string optional", "sales.refunds added", "sales.shops dropped").picture("compare")
	p.click("Branches").click("Merge etl").see("1 conflict to settle", "Both sides changed it.", "silver", "gold").lacks("sales.shops").picture("merge")
	if p.count("button.primary:disabled") != 1 {
		t.Error("a merge with a conflict can be sent")
	}
	p.click("Take etl").see("Ready to merge. 3 changes")
	if got := s.property("customers", "tier"); got != "silver" {
		t.Errorf("after a preview, tier is %v", got)
	}
	p.click("Merge").see("Merged.").picture("merged")
	if got := s.property("customers", "tier"); got != "gold" {
		t.Errorf("after the merge, tier is %v", got)
	}
	s.branch("backfill")
	s.createTable("backfill", "returns")
	s.createTable("main", "coupons")
	p.click("Back to the branches").see("Merge etl into main", "backfill").picture("branches")
	if merges := p.count(".graph circle.hollow"); merges != 1 {
		t.Errorf("the graph has %d merges", merges)
	}
	p.click("Merge etl into main").see("Parents", "Property tier silver gold").picture("commit")
	p.click("Browse at this commit").click("sales").see("refunds").lacks("coupons")
	p.open("#/default.lake/merge?source=etl").see("Nothing to merge")
}

func TestAMergeIsOfWhatWasShown(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	p.open("#/default.lake/merge?source=etl").see("Ready to merge.")
	s.set("main", "shops", "k", "v")
	p.click("Merge").see("main has changed since this preview, so nothing was merged.")
	p.click("Preview again").see("Ready to merge.")
	s.createTable("etl", "unseen")
	p.click("Merge").see("Merged.")
	p.click("Browse").click("sales").see("refunds").lacks("unseen")
}

func TestUndrop(t *testing.T) {
	s, p := newSite(t)
	s.openShop()
	s.send("DELETE", tablesAt("main")+"/orders", "")
	s.createTable("main", "orders")
	p.open("#/default.lake/dropped").see("sales.orders").picture("dropped")
	p.click("Undrop sales.orders").click("Undrop").see("Choose another name").picture("undrop")
	p.click("Name").press(kb.End+"_old"+kb.Enter).see("orders_old", "Snapshots 30")
	p.click("Dropped").see("Nothing to bring back")
}

func TestTheClusterAndItsJobs(t *testing.T) {
	s, p := newSite(t)
	s.post(lake+"start-gc", `{"dry-run":true}`)
	p.open("").click("Cluster").see("Nodes serving 1 of 1", s.URL, "gc dry run", "default.lake").picture("cluster")
}
