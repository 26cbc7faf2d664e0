// Package admin serves Tarn's own API, for what no catalog protocol covers. It holds
// wire formats only, in types of its own: those of package catalog are free to change.
package admin

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

// Handler serves the routes under /tarn/v1.
type Handler struct {
	catalogs *catalog.Service
	opts     wire.Options
}

// New returns a handler over a service.
func New(catalogs *catalog.Service, opts wire.Options) *Handler { return &Handler{catalogs, opts} }

// route is one operation.
type route struct {
	name    string // in metrics and traces, so it never changes
	method  string
	pattern string
	serve   func(*request) error
}

// A write names its ref in the body, so a ref's slashes never compete with a route's.
var routes = []route{
	{"list_nodes", "GET", "nodes", listNodes},
	{"get_upgrade", "GET", "upgrade", getUpgrade},
	{"finalize_upgrade", "POST", "finalize-upgrade", finalizeUpgrade},
	{"whoami", "GET", "whoami", whoAmI},
	{"list_principals", "GET", "principals", listHolders(auth.Principal)},
	{"get_principal", "GET", "principals/{holder}", getHolder(auth.Principal)},
	{"create_principal", "POST", "create-principal", onRoot(createPrincipal)},
	{"drop_principal", "POST", "drop-principal", dropHolder(auth.Principal)},
	{"rotate_secret", "POST", "rotate-secret", onRoot(rotateSecret)},
	{"revoke_secret", "POST", "revoke-secret", onRoot(revokeSecret)},
	{"list_groups", "GET", "groups", listHolders(auth.Group)},
	{"get_group", "GET", "groups/{holder}", getHolder(auth.Group)},
	{"create_group", "POST", "create-group", createHolder(auth.Group)},
	{"drop_group", "POST", "drop-group", dropHolder(auth.Group)},
	{"list_roles", "GET", "roles", listHolders(auth.Role)},
	{"get_role", "GET", "roles/{holder}", getHolder(auth.Role)},
	{"create_role", "POST", "create-role", createHolder(auth.Role)},
	{"drop_role", "POST", "drop-role", dropHolder(auth.Role)},
	{"assign_roles", "POST", "assign-roles", onRoot(assignRoles)},
	{"unassign_roles", "POST", "unassign-roles", onRoot(unassignRoles)},
	{"grant", "POST", "grant", onRoot(grant)},
	{"revoke", "POST", "revoke", onRoot(revoke)},
	{"list_grants_on", "GET", "grants-on", grantsOn},
	{"list_grants_to", "GET", "grants-to", grantsTo},
	{"explain_access", "GET", "access", explainAccess},
	{"list_metalakes", "GET", "metalakes", listMetalakes},
	{"get_metalake", "GET", "metalakes/{metalake}", getMetalake},
	{"create_metalake", "POST", "create-metalake", onRoot(createMetalake)},
	{"alter_metalake", "POST", "alter-metalake", onRoot(alterMetalake)},
	{"rename_metalake", "POST", "rename-metalake", onRoot(renameMetalake)},
	{"enable_metalake", "POST", "enable-metalake", onRoot(enableMetalake)},
	{"drop_metalake", "POST", "drop-metalake", onRoot(dropMetalake)},
	{"set_metalake_owner", "POST", "set-metalake-owner", onRoot(setMetalakeOwner)},
	{"list_labels", "GET", "metalakes/{metalake}/labels", listLabels},
	{"get_label", "GET", "metalakes/{metalake}/labels/{label}", getLabel},
	{"create_label", "POST", "create-label", onRoot(createLabel)},
	{"alter_label", "POST", "alter-label", onRoot(alterLabel)},
	{"rename_label", "POST", "rename-label", onRoot(renameLabel)},
	{"drop_label", "POST", "drop-label", onRoot(dropLabel)},
	{"set_label_owner", "POST", "set-label-owner", onRoot(setLabelOwner)},
	{"list_catalogs", "GET", "metalakes/{metalake}/catalogs", listCatalogs},
	{"create_catalog", "POST", "create-catalog", onRoot(createCatalog)},
	{"alter_catalog", "POST", "alter-catalog", onRoot(alterCatalog)},
	{"rename_catalog", "POST", "rename-catalog", onRoot(renameCatalog)},
	{"enable_catalog", "POST", "enable-catalog", onRoot(enableCatalog)},
	{"drop_catalog", "POST", "drop-catalog", onRoot(dropCatalog)},
	{"get_catalog", "GET", "catalogs/{catalog}", getCatalog},
	{"configure_catalog", "POST", "catalogs/{catalog}/configure", configure},
	{"list_refs", "GET", "catalogs/{catalog}/refs", listRefs},
	{"get_ref", "GET", "catalogs/{catalog}/refs/{ref}", getRef},
	{"create_ref", "POST", "catalogs/{catalog}/create-ref", createRef},
	{"reset_ref", "POST", "catalogs/{catalog}/reset-ref", resetRef},
	{"delete_ref", "POST", "catalogs/{catalog}/delete-ref", deleteRef},
	{"restore_ref", "POST", "catalogs/{catalog}/restore-ref", restoreRef},
	{"get_ref_log", "GET", "catalogs/{catalog}/ref-log", refLog},
	{"get_log", "GET", "catalogs/{catalog}/log", commitLog},
	{"get_diff", "GET", "catalogs/{catalog}/diff", diff},
	{"search", "GET", "catalogs/{catalog}/search", search},
	{"merge", "POST", "catalogs/{catalog}/merge", merge},
	{"cherry_pick", "POST", "catalogs/{catalog}/cherry-pick", cherryPick},
	{"revert", "POST", "catalogs/{catalog}/revert", revert},
	{"migrate", "POST", "catalogs/{catalog}/migrate", migrate},
	{"drop_namespace_tree", "POST", "catalogs/{catalog}/drop-namespace-tree", dropNamespaceTree},
	{"list_dropped", "GET", "catalogs/{catalog}/dropped", reading(listDropped)},
	{"undrop", "POST", "catalogs/{catalog}/undrop", undrop},
	{"purge_dropped", "POST", "catalogs/{catalog}/purge-dropped", purgeDropped},
	{"set_retention", "POST", "catalogs/{catalog}/set-retention", setRetention},
	{"list_assets", "GET", "catalogs/{catalog}/assets", reading(listAssets)},
	{"get_asset", "GET", "catalogs/{catalog}/asset", reading(getAsset)},
	{"create_asset", "POST", "catalogs/{catalog}/create-asset", createAsset},
	{"alter_asset", "POST", "catalogs/{catalog}/alter-asset", alterAsset},
	{"rename_asset", "POST", "catalogs/{catalog}/rename-asset", renameAsset},
	{"drop_asset", "POST", "catalogs/{catalog}/drop-asset", dropAsset},
	{"list_files", "GET", "catalogs/{catalog}/files", reading(listFiles)},
	{"locate_file", "GET", "catalogs/{catalog}/file-location", reading(locateFile)},
	{"list_versions", "GET", "catalogs/{catalog}/versions", reading(listVersions)},
	{"get_version", "GET", "catalogs/{catalog}/version", reading(getVersion)},
	{"add_version", "POST", "catalogs/{catalog}/add-version", addVersion},
	{"alter_version", "POST", "catalogs/{catalog}/alter-version", alterVersion},
	{"drop_version", "POST", "catalogs/{catalog}/drop-version", dropVersion},
	{"get_applied_labels", "GET", "catalogs/{catalog}/labels", reading(appliedLabels)},
	{"list_labelled", "GET", "catalogs/{catalog}/labelled", reading(listLabelled)},
	{"add_label", "POST", "catalogs/{catalog}/add-label", addLabel},
	{"remove_label", "POST", "catalogs/{catalog}/remove-label", removeLabel},
	{"get_owner", "GET", "catalogs/{catalog}/owner", reading(getOwner)},
	{"set_owner", "POST", "catalogs/{catalog}/set-owner", setOwner},
	{"list_matches", "GET", "catalogs/{catalog}/matches", listMatches},
	{"explain_bulk", "POST", "catalogs/{catalog}/explain-bulk", explainBulk},
	{"start_bulk", "POST", "catalogs/{catalog}/start-bulk", startBulk},
	{"continue_bulk", "POST", "catalogs/{catalog}/continue-bulk", continueBulk},
	{"get_bulk", "GET", "catalogs/{catalog}/bulk", getBulk},
	{"start_gc", "POST", "catalogs/{catalog}/start-gc", startGC},
	{"schedule_gc", "POST", "catalogs/{catalog}/schedule-gc", scheduleGC},
	{"allow_gc", "POST", "catalogs/{catalog}/allow-gc", allowGC},
	{"list_jobs", "GET", "catalogs/{catalog}/jobs", listJobs},
	{"get_job", "GET", "catalogs/{catalog}/job", getJob},
	{"cancel_job", "POST", "catalogs/{catalog}/cancel-job", cancelJob},
	{"list_rules", "GET", "catalogs/{catalog}/rules", listRules},
	{"add_rule", "POST", "catalogs/{catalog}/add-rule", addRule},
	{"remove_rule", "POST", "catalogs/{catalog}/remove-rule", removeRule},

	{watchOperation, "GET", "catalogs/{catalog}/events", watch},
	{"list_webhooks", "GET", "catalogs/{catalog}/webhooks", listWebhooks},
	{"add_webhook", "POST", "catalogs/{catalog}/add-webhook", addWebhook},
	{"remove_webhook", "POST", "catalogs/{catalog}/remove-webhook", removeWebhook},
}

// Routes lists each route as its method, a space and its pattern.
func Routes() (all []string) {
	for _, rt := range routes {
		all = append(all, rt.method+" /tarn/v1/"+rt.pattern)
	}
	return all
}

// defaultCatalog stands in a path for the server's default catalog. No catalog has this name.
const defaultCatalog = "~"

// cutRoot returns the path after /tarn/v1/. A client's base URL may end in /iceberg, as the catalog's may.
func cutRoot(r *http.Request) (path string, ours bool) {
	return strings.CutPrefix(strings.TrimPrefix(wire.RawPath(r), "/iceberg"), "/tarn/v1/")
}

// Owns reports whether a request is for this API.
func Owns(r *http.Request) bool {
	_, ours := cutRoot(r)
	return ours
}

// placeholders has what stands in a pattern for the name that follows each collection.
var placeholders = map[string]string{
	"metalakes": "{metalake}", "catalogs": "{catalog}", "refs": "{ref}", "labels": "{label}",
	"principals": "{holder}", "groups": "{holder}", "roles": "{holder}",
}

// match returns a request's route, whatever its method, and the names in its path by their placeholders.
func match(r *http.Request) (*route, map[string]string) {
	path, _ := cutRoot(r)
	parts := strings.SplitN(path, "/", 4)
	names := map[string]string{}
	for i := 1; i < len(parts); i += 2 {
		if placeholder := placeholders[parts[i-1]]; placeholder != "" && parts[i] != "" {
			names[placeholder], _ = url.PathUnescape(parts[i]) // net/http has refused a path that cannot be unescaped.
			parts[i] = placeholder
		} else {
			return nil, nil
		}
	}
	pattern := strings.Join(parts, "/")
	for i := range routes {
		if routes[i].pattern == pattern {
			return &routes[i], names
		}
	}
	return nil, nil
}

// Operation names what a request asks for, without doing it.
func (*Handler) Operation(r *http.Request) string {
	if rt, _ := match(r); rt != nil && rt.method == r.Method {
		return rt.name
	}
	return wire.UnknownOperation
}

// Serve answers any request. It returns the operation's name, and for the log the error that
// it sent. Of a refusal that is only the type: its text quotes the request.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request) (operation string, err error) {
	if operation, err = h.Operation(r), h.dispatch(w, r); err == nil {
		return operation, nil
	}
	if refusal, ok := errors.AsType[*notApplied](err); ok {
		refusal.send(w)
		return operation, errors.New(refusal.Reply.Type)
	}
	reply := refusals.Translate(err, h.opts.Explain)
	if reply.Send(w); reply.Code < http.StatusInternalServerError {
		return operation, errors.New(reply.Type)
	}
	return operation, err
}

func (h *Handler) dispatch(w http.ResponseWriter, r *http.Request) (err error) {
	rt, names := match(r)
	if rt == nil {
		return wire.Errorf(http.StatusNotFound, "NotFoundException", "No such route: %s %.200s", r.Method, r.URL.EscapedPath())
	} else if rt.method != r.Method {
		return wire.WrongMethod(w, r, rt.method)
	}
	q := &request{Request: r, w: w, service: h.catalogs, opts: h.opts, names: names, ref: names["{ref}"]}
	if q.query, err = wire.Query(r); err == nil && r.Method == http.MethodGet {
		err = checkParameters(rt.name, q.query)
	}
	if err != nil {
		return err
	}
	// A catalog's own route answers while it is disabled, too.
	if !strings.HasPrefix(rt.pattern, "catalogs/{catalog}/") {
		return rt.serve(q)
	}
	if q.catalog, err = h.catalogs.Catalog(r.Context(), q.catalogName()); err != nil {
		return err
	}
	if r.Method == http.MethodGet {
		return rt.serve(q)
	}
	if err := q.readBody(); err != nil {
		return err
	}
	if once, err := wire.Once(r, "/tarn/v1/"+rt.pattern, nil, q.body); err != nil {
		return err
	} else if once != nil {
		q.catalog = q.catalog.Once(*once)
	}
	return q.write(rt.serve)
}
