package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

// parameters has the query parameters of each read that takes any.
var parameters = map[string][]string{
	"list_grants_on":     {"kind", "catalog", "name", "path", "ref"},
	"list_grants_to":     {"kind", "name"},
	"explain_access":     {"kind", "catalog", "name", "path", "ref", "privilege", "principal", "group"},
	"list_refs":          {"kind", "pageSize", "pageToken"},
	"get_ref_log":        {"name", "pageSize", "pageToken"},
	"get_log":            {"ref", "pageSize", "pageToken"},
	"get_diff":           {"from", "to", "pageSize", "pageToken"},
	"search":             {"text", "ref", "pageSize", "pageToken"},
	"list_dropped":       {"kind", "path", "ref", "pageSize", "pageToken"},
	"list_assets":        {"kind", "path", "ref", "pageSize", "pageToken"},
	"get_asset":          {"kind", "path", "ref"},
	"list_files":         {"path", "ref", "location", "file"},
	"locate_file":        {"path", "ref", "location", "file"},
	"list_versions":      {"path", "ref"},
	"get_version":        {"path", "ref", "version"},
	"get_applied_labels": {"path", "column", "ref"},
	"list_labelled":      {"label", "ref"},
	"get_owner":          {"path", "ref"},
	"list_matches":       {"where", "ref", "pageSize", "pageToken"},
	"get_bulk":           {"id"},
	"get_job":            {"id"},
	watchOperation:       {"branch", "cursor"},
}

// checkParameters refuses any other, since without a misspelt one a read would answer another question.
func checkParameters(operation string, query url.Values) error {
	known := parameters[operation]
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return wire.BadRequest("This route takes %s, not %.30q", cmp.Or(strings.Join(known, ", "), "no parameter"), name)
		}
	}
	return nil
}
