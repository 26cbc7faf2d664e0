package migrate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"github.com/tarncatalog/tarn/client"
)

// maxDepth is above Tarn's own limit. It ends the walk of a source that invents a child for every namespace.
const maxDepth = 40

// restSource walks a REST catalog.
type restSource struct {
	client  *client.Client
	access  *access
	listing Listing
	seen    map[string]bool // namespaces
	found   func(int)
	views   bool // it has listed a namespace's
	// noViews holds the answers that would mean a source without views, by their namespace's place in the listing.
	noViews map[int]error
}

func readREST(ctx context.Context, s Source, found func(int)) (Listing, error) {
	access, err := newAccess(ctx, s.Address, s.Options)
	if err != nil {
		return Listing{}, err
	}
	c, err := client.New(s.Address, client.WithWarehouse(s.Catalog), client.WithCache(nil),
		client.WithHTTPClient(&http.Client{Transport: access, Timeout: requestTimeout}))
	if err != nil {
		return Listing{}, err
	}
	r := &restSource{client: c, access: access, seen: map[string]bool{}, found: found, noViews: map[int]error{}}
	top, err := collect(c.ListNamespaces(ctx, nil))
	if err != nil {
		return Listing{}, fmt.Errorf("list the source's namespaces: %w%s", access.redact(err), adviceOn(err))
	}
	for _, ns := range top {
		r.walk(ctx, ns)
	}
	for at, err := range r.noViews {
		if entry := &r.listing.Entries[at]; !r.views {
			r.lacks("list views")
		} else if entry.Fault == nil {
			entry.Fault = r.failedTo("list views", err)
		}
	}
	return r.listing, ctx.Err()
}

func (r *restSource) lacks(what string) {
	if note := "The source cannot " + what + ", so none were brought."; !slices.Contains(r.listing.Notes, note) {
		r.listing.Notes = append(r.listing.Notes, note)
	}
}

func (r *restSource) failedTo(what string, err error) error {
	return fmt.Errorf("the source failed to %s: %w", what, r.access.redact(err))
}

func adviceOn(err error) string {
	switch statusOf(err) {
	case http.StatusUnauthorized, http.StatusForbidden:
		return ". Check TARN_FROM_TOKEN or TARN_FROM_CREDENTIAL"
	case http.StatusBadRequest, http.StatusNotFound:
		return ". Give the catalog's address without /v1, and its warehouse with --from-catalog"
	}
	return ""
}

func statusOf(err error) int {
	if reply, ok := errors.AsType[*client.Error](err); ok {
		return reply.StatusCode
	}
	return 0
}

// unsupported reports how catalogs answer a route that they lack.
func unsupported(err error) bool {
	return !errors.Is(err, client.ErrNotFound) && slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusNotImplemented,
	}, statusOf(err))
}

func (r *restSource) walk(ctx context.Context, ns client.Namespace) {
	if r.seen[pathKey(ns)] || ctx.Err() != nil {
		return
	}
	r.seen[pathKey(ns)] = true
	entry := Entry{Kind: Namespace, Path: ns}
	// The first failure stands for the namespace. What can be listed is still brought.
	check := func(what string, err error) {
		if err != nil && entry.Fault == nil {
			entry.Fault = r.failedTo(what, err)
		}
	}
	info, err := r.client.LoadNamespace(ctx, ns)
	if check("give properties", err); err == nil {
		entry.Properties = info.Properties
	}
	check("list tables", r.add(Table, ns, r.client.ListTables(ctx, ns)))
	viewsErr := r.add(View, ns, r.client.ListViews(ctx, ns))
	if r.views = r.views || viewsErr == nil; !unsupported(viewsErr) {
		check("list views", viewsErr)
	}
	children, err := collect(r.client.ListNamespaces(ctx, ns))
	if unsupported(err) {
		r.lacks(fmt.Sprintf("list namespaces at level %d", len(ns)+1))
	} else {
		check("list nested namespaces", err)
	}
	for _, child := range children {
		switch {
		case len(child) > maxDepth:
			check("list nested namespaces", fmt.Errorf("they nest more than %d deep", maxDepth))
		case len(child) > len(ns) && slices.Equal(child[:len(ns)], ns):
			r.walk(ctx, child)
		case !r.seen[pathKey(child)] && !slices.ContainsFunc(children, func(other client.Namespace) bool { return other[0] == ns[0] }):
			// A flat catalog may answer with the top level again, which has ns in it. This is something else.
			check("list nested namespaces", fmt.Errorf("it lists %q, which cannot be one", child))
		}
	}
	if unsupported(viewsErr) {
		r.noViews[len(r.listing.Entries)] = viewsErr
	}
	r.listing.Entries = append(r.listing.Entries, entry)
	r.found(len(r.listing.Entries))
}

func (r *restSource) add(kind string, ns client.Namespace, ids iter.Seq2[client.Identifier, error]) error {
	for id, err := range ids {
		if err != nil {
			return err
		}
		id.Namespace = ns
		r.listing.Entries = append(r.listing.Entries, Entry{
			Kind: kind, Path: append(slices.Clone(ns), id.Name),
			locate: func(ctx context.Context) (string, error) { return r.locate(ctx, kind, id) },
		})
	}
	return nil
}

func (r *restSource) locate(ctx context.Context, kind string, id client.Identifier) (string, error) {
	var loaded interface{ MetadataLocation() string }
	var err error
	if kind == View {
		loaded, err = r.client.LoadView(ctx, id)
	} else {
		loaded, err = r.client.LoadTable(ctx, id)
	}
	if err != nil {
		return "", fmt.Errorf("the source failed to load it: %w", r.access.redact(err))
	}
	return loaded.MetadataLocation(), nil
}

func collect(namespaces iter.Seq2[client.Namespace, error]) (all []client.Namespace, _ error) {
	for ns, err := range namespaces {
		if err != nil {
			return nil, err
		} else if len(ns) > 0 {
			all = append(all, ns)
		}
	}
	return all, nil
}
