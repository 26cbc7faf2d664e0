package catalog

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// found pages through a search, and shows each hit with where its words are.
func (n *node) found(text string, pageSize int) (shown []string) {
	n.t.Helper()
	for at := (&SearchCursor{}); at != nil; {
		hits, next, err := n.Search(n.ctx, text, *at, pageSize)
		if must(n.t, err); len(hits) > pageSize {
			n.t.Fatalf("a page of %d holds %d", pageSize, len(hits))
		}
		for _, hit := range hits {
			where := slices.Concat(hit.Columns, hit.Labels)
			if hit.InComment {
				where = append(where, "comment")
			}
			shown = append(shown, strings.TrimSuffix(hit.Path.String()+":"+strings.Join(where, ","), ":"))
		}
		at = next
	}
	return shown
}

func (n *node) wantFound(text, want string) {
	n.t.Helper()
	for _, pageSize := range []int{1, 100} {
		if got := strings.Join(n.found(text, pageSize), " "); got != want {
			n.t.Errorf("%q in pages of %d finds %q, want %q", text, pageSize, got, want)
		}
	}
}

func (n *node) label(name string, o Object) {
	n.t.Helper()
	if _, err := n.svc.Label(n.ctx, n.name.Metalake, name); err != nil {
		must(n.t, errOf(n.svc.CreateLabel(n.ctx, n.name.Metalake, name, About{}, nil)))
	}
	must(n.t, n.Relabel(n.ctx, o, []LabelValue{{Name: name}}, nil))
}

var customers = jsontext.Value(`{"type":"struct","fields":[
	{"id":1,"name":"customerId","type":"long","required":true,"doc":"Who pays."},
	{"id":2,"name":"stops","required":false,"type":{"type":"list","element-id":3,"element-required":false,
		"element":{"type":"struct","fields":[{"id":4,"name":"zip_code","type":"string","required":false}]}}}]}`)

func TestSearch(t *testing.T) {
	onBothStores(t, func(t *testing.T, a, b *node) {
		must(t, errOf(a.CreateTable(a.ctx, orders, TableDefinition{Schema: customers, Properties: props{"comment": "Zamówienia, 注文の履歴"}})))
		must(t, errOf(a.CreateNamespace(a.ctx, Path{"sales2024"}, props{"comment": "Ordinary things"})))
		must(t, firstError(a.create(other), a.createView(Path{"sales2024", "HTTPOrders"})))
		a.label("PII data", Object{Path: orders, Column: "customerId"})
		a.label("pii", Object{Path: orders})
		a.label("pii", Object{Path: other})
		a.label("ordered", Object{Path: orders})
		a.label("ordered", Object{Path: other})
		must(t, os.RemoveAll(a.dir+"/lake/ns")) // It needs no file.

		for text, want := range map[string]string{
			"ORDERS":           "ns.orders sales2024.HTTPOrders",
			"ord":              "ns.orders:ordered sales2024.HTTPOrders sales2024:comment ns.other:ordered",
			"ns.orders":        "ns.orders",
			"2024 http":        "sales2024.HTTPOrders",
			"customerid":       "ns.orders:customerId",
			"customer_id":      "ns.orders:customerId",
			"zip":              "ns.orders:stops.zip_code",
			"element":          "",
			"pays":             "ns.orders:comment",
			"zamo\u0301wienia": "ns.orders:comment",
			"履歴":               "ns.orders:comment",
			"pii data":         "ns.orders:PII data,pii",
			"pii other":        "ns.other:pii",
			"orders other":     "",
			"rders":            "",
			"'; %_\\ z\x00ip":  "",
		} {
			b.wantFound(text, want)
		}
		if got := b.found("pii", 1); len(got) != 2 {
			t.Errorf("an entry with two labels that match should come once: %q", got)
		}
	})
}

func TestSearchFollowsChangesOnEachRef(t *testing.T) {
	a, b := twoNodes(t)
	must(t, a.create(orders))
	a.label("gold", Object{Path: orders})
	before := b.on(a.head())
	dev := a.branch("dev")
	must(t, dev.do("rename ns.orders ns.sales; create ns.orders"))
	must(t, a.set(orders, "comment", "tea"))
	must(t, errOf(a.CommitTable(a.ctx, Change{Path: orders, Updates: raw(
		`{"action":"add-schema","schema":{"type":"struct","fields":[{"id":1,"name":"code","type":"long","required":false}]}}`,
		`{"action":"set-current-schema","schema-id":-1}`)})))

	b.wantFound("tea code", "ns.orders:code,comment")
	b.wantFound("id", "")
	b.wantFound("sales", "")
	before.wantFound("id", "ns.orders:id")
	before.wantFound("tea", "")
	b.on("dev").wantFound("gold", "ns.sales:gold")
	b.on("dev").wantFound("tea", "")

	must(t, a.merge("dev")) // Neither side has had these words under this name.
	b.wantFound("tea code gold", "ns.sales:code,gold,comment")
	must(t, a.DropTable(a.ctx, Path{"ns", "sales"}, false))
	b.wantFound("tea", "")
	b.wantFound("gold", "")
}

func TestSearchRefusesWhatItCannotAnswer(t *testing.T) {
	n, _ := twoNodes(t)
	for text, from := range map[string]SearchCursor{
		"": {}, "*?": {}, "a b c d e f g h i j k l m n o p q": {}, "tea": {Word: "milk"}, "milk": {Word: "milk", Name: "\x00"},
	} {
		_, _, err := n.Search(n.ctx, text, from, 10)
		wantErr(t, err, ErrInvalid)
	}
}

func TestSearchSeesTheLongestNameAndTheStartOfALongComment(t *testing.T) {
	onBothStores(t, func(t *testing.T, n, _ *node) {
		random := rand.New(rand.NewPCG(1, 2))
		noise := func(size int) string { // PostgreSQL cannot compress it.
			text := make([]byte, size)
			for i := range text {
				text[i] = byte('a' + random.IntN(26))
			}
			return string(text)
		}
		var path Path
		for range MaxPathBytes / MaxNameBytes {
			path = path.Child(noise(MaxNameBytes))
			must(t, errOf(n.CreateNamespace(n.ctx, path, props{"comment": "first " + noise(MaxSearchedCommentBytes) + " last"})))
		}
		n.wantFound(path.Name(), path.String())
		n.wantFound("last", "")
		if got := n.found("first", 10); len(got) != len(path) {
			t.Errorf("found %d by the start of their comments", len(got))
		}
	})
}

// Whatever word leads and wherever pages end, each entry that a plain scan finds comes once.
func TestSearchAgreesWithAScan(t *testing.T) {
	n, _ := twoNodes(t)
	n = n.within("topics", Messaging)
	random, vocabulary := rand.New(rand.NewPCG(*seed, 0)), strings.Fields("a ab abc b ba c")
	word := func() string { return vocabulary[random.IntN(len(vocabulary))] }
	text, labels := map[string]string{}, map[string]string{}
	for range 150 {
		path, comment := ns.Child(word()+"_"+word()), word()
		name := path.String()
		switch _, exists := text[name]; {
		case !exists:
			must(t, errOf(n.CreateTopic(n.ctx, path, About{Comment: comment})))
			text[name] = strings.ReplaceAll(path.Name(), "_", " ") + " " + comment
		case random.IntN(3) > 0:
			n.label(comment, Object{Path: path})
			labels[name] += " " + comment
		default:
			must(t, n.DropAsset(n.ctx, Topic, path))
			delete(text, name)
			delete(labels, name)
		}
		first, second := word(), word()
		var want, got []string
		for name := range text {
			if all := " " + text[name] + labels[name]; strings.Contains(all, " "+first) && strings.Contains(all, " "+second) {
				want = append(want, name)
			}
		}
		for _, hit := range n.found(first+" "+second, 1+random.IntN(8)) {
			got = append(got, strings.Split(hit, ":")[0])
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d: %q finds %v, want %v", *seed, fmt.Sprint(first, " ", second), got, want)
		}
	}
}

// Older rows are never indexed again, so a search would miss a word that only a later release finds.
func TestTheWordsOfATextArePartOfTheStoredFormat(t *testing.T) {
	const text, want = "getHTTPCode2 a_b.É 注文 e\u0301", "gethttpcode2 httpcode2 code2 2 a b é 注文 文 é"
	if got := strings.Join(slices.Collect(wordsOf(text)), " "); got != want {
		t.Errorf("the words are %q, want %q. Splitting them another way takes a new format", got, want)
	}
}
