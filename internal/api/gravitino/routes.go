package gravitino

import "github.com/tarncatalog/tarn/internal/catalog"

// route is one operation.
type route struct {
	method  string
	pattern string // under /api
	name    string // for metrics and traces
	noun    string // what it is about, as the names of exceptions spell that
	serve   func(*request) (reply, error)
}

const (
	atMetalake = "metalakes/{metalake}"
	atCatalog  = atMetalake + "/catalogs/{catalog}"
	atSchema   = atCatalog + "/schemas/{schema}"
	atObject   = atMetalake + "/objects/{type}/{object}"
	atModel    = atSchema + "/models/{name}"

	atPermissions = atMetalake + "/permissions"
)

var routes = []route{
	{"GET", "version", "get_version", "", getVersion},

	{"GET", "metalakes", "list_metalakes", "Metalake", listMetalakes},
	{"POST", "metalakes", "create_metalake", "Metalake", createMetalake},
	{"GET", atMetalake, "load_metalake", "Metalake", loadMetalake},
	{"PUT", atMetalake, "alter_metalake", "Metalake", alterMetalake},
	{"PATCH", atMetalake, "set_metalake", "Metalake", setMetalake},
	{"DELETE", atMetalake, "drop_metalake", "Metalake", dropMetalake},

	{"GET", atMetalake + "/catalogs", "list_catalogs", "Catalog", listCatalogs},
	{"POST", atMetalake + "/catalogs", "create_catalog", "Catalog", createCatalog},
	{"POST", atMetalake + "/catalogs/testConnection", "test_connection", "Catalog", testConnection},
	{"GET", atCatalog, "load_catalog", "Catalog", loadCatalog},
	{"PUT", atCatalog, "alter_catalog", "Catalog", alterCatalog},
	{"PATCH", atCatalog, "set_catalog", "Catalog", setCatalog},
	{"DELETE", atCatalog, "drop_catalog", "Catalog", dropCatalog},

	{"GET", atCatalog + "/schemas", "list_schemas", "Schema", inCatalog(listSchemas)},
	{"POST", atCatalog + "/schemas", "create_schema", "Schema", inCatalog(createSchema)},
	{"GET", atSchema, "load_schema", "Schema", inCatalog(loadSchema)},
	{"PUT", atSchema, "alter_schema", "Schema", inCatalog(alterSchema)},
	{"DELETE", atSchema, "drop_schema", "Schema", inCatalog(dropSchema)},

	{"GET", atSchema + "/tables", "list_tables", "Table", inCatalog(list(catalog.Table))},
	{"POST", atSchema + "/tables", "create_table", "Table", inCatalog(createTable)},
	{"GET", atSchema + "/tables/{name}", "load_table", "Table", inCatalog(loadTable)},
	{"PUT", atSchema + "/tables/{name}", "alter_table", "Table", inCatalog(alterTable)},
	{"DELETE", atSchema + "/tables/{name}", "drop_table", "Table", inCatalog(dropTable)},

	{"GET", atSchema + "/views", "list_views", "View", inCatalog(list(catalog.View))},
	{"POST", atSchema + "/views", "create_view", "View", inCatalog(createView)},
	{"GET", atSchema + "/views/{name}", "load_view", "View", inCatalog(loadView)},
	{"PUT", atSchema + "/views/{name}", "alter_view", "View", inCatalog(alterView)},
	{"DELETE", atSchema + "/views/{name}", "drop_view", "View", inCatalog(dropView)},

	{"GET", atSchema + "/filesets", "list_filesets", "Fileset", inCatalog(list(catalog.Fileset))},
	{"POST", atSchema + "/filesets", "create_fileset", "Fileset", inCatalog(createFileset)},
	{"GET", atSchema + "/filesets/{name}", "load_fileset", "Fileset", inCatalog(filesets.load)},
	{"PUT", atSchema + "/filesets/{name}", "alter_fileset", "Fileset", inCatalog(filesets.alter)},
	{"DELETE", atSchema + "/filesets/{name}", "drop_fileset", "Fileset", inCatalog(filesets.drop)},
	{"GET", atSchema + "/filesets/{name}/location", "get_file_location", "Fileset", inCatalog(getFileLocation)},
	{"GET", atSchema + "/filesets/{name}/files", "list_files", "Fileset", inCatalog(listFiles)},

	{"GET", atSchema + "/topics", "list_topics", "Topic", inCatalog(list(catalog.Topic))},
	{"POST", atSchema + "/topics", "create_topic", "Topic", inCatalog(topics.create((*catalog.Branch).CreateTopic))},
	{"GET", atSchema + "/topics/{name}", "load_topic", "Topic", inCatalog(topics.load)},
	{"PUT", atSchema + "/topics/{name}", "alter_topic", "Topic", inCatalog(topics.alter)},
	{"DELETE", atSchema + "/topics/{name}", "drop_topic", "Topic", inCatalog(topics.drop)},

	{"GET", atSchema + "/models", "list_models", "Model", inCatalog(list(catalog.Model))},
	{"POST", atSchema + "/models", "create_model", "Model", inCatalog(models.create((*catalog.Branch).CreateModel))},
	{"GET", atModel, "load_model", "Model", inCatalog(models.load)},
	{"PUT", atModel, "alter_model", "Model", inCatalog(models.alter)},
	{"DELETE", atModel, "drop_model", "Model", inCatalog(models.drop)},
	{"GET", atModel + "/versions", "list_model_versions", nounVersion, inCatalog(listVersions)},
	{"POST", atModel + "/versions", "create_model_version", nounVersion, inCatalog(createVersion)},
	{"GET", atModel + "/versions/{version}", "load_model_version", nounVersion, onVersion(loadVersion)},
	{"PUT", atModel + "/versions/{version}", "alter_model_version", nounVersion, onVersion(alterVersion)},
	{"DELETE", atModel + "/versions/{version}", "drop_model_version", nounVersion, onVersion(dropVersion)},
	{"GET", atModel + "/versions/{version}/uri", "get_model_version_uri", nounVersion, onVersion(getVersionURI)},
	{"GET", atModel + "/aliases/{alias}", "load_model_version", nounVersion, onVersion(loadVersion)},
	{"PUT", atModel + "/aliases/{alias}", "alter_model_version", nounVersion, onVersion(alterVersion)},
	{"DELETE", atModel + "/aliases/{alias}", "drop_model_version", nounVersion, onVersion(dropVersion)},
	{"GET", atModel + "/aliases/{alias}/uri", "get_model_version_uri", nounVersion, onVersion(getVersionURI)},

	{"GET", atMetalake + "/tags", "list_tags", "Tag", listTags},
	{"POST", atMetalake + "/tags", "create_tag", "Tag", createTag},
	{"GET", atMetalake + "/tags/{tag}", "load_tag", "Tag", loadTag},
	{"PUT", atMetalake + "/tags/{tag}", "alter_tag", "Tag", alterTag},
	{"DELETE", atMetalake + "/tags/{tag}", "drop_tag", "Tag", dropTag},
	{"GET", atMetalake + "/tags/{tag}/objects", "list_tagged_objects", "Tag", listTagged},
	{"GET", atObject + "/tags", "list_object_tags", nounObject, onObject(listObjectTags)},
	{"POST", atObject + "/tags", "associate_tags", nounObject, onObject(associateTags)},
	{"GET", atObject + "/tags/{tag}", "load_object_tag", nounObject, onObject(loadObjectTag)},

	{"GET", atMetalake + "/owners/{type}/{object}", "get_owner", nounObject, getOwner},
	{"PUT", atMetalake + "/owners/{type}/{object}", "set_owner", nounObject, setOwner},
	{"GET", atObject + "/credentials", "get_credentials", nounObject, onObject(getCredentials)},

	{"GET", atMetalake + "/users", "list_users", "User", inMetalake(users.list)},
	{"POST", atMetalake + "/users", "add_user", "User", inMetalake(users.add)},
	{"GET", atMetalake + "/users/{user}", "load_user", "User", inMetalake(users.load)},
	{"DELETE", atMetalake + "/users/{user}", "remove_user", "User", inMetalake(users.drop)},
	{"PUT", atPermissions + "/users/{user}/grant", "grant_user_roles", "User", inMetalake(users.grantRoles)},
	{"PUT", atPermissions + "/users/{user}/revoke", "revoke_user_roles", "User", inMetalake(users.revokeRoles)},

	{"GET", atMetalake + "/groups", "list_groups", "Group", inMetalake(groups.list)},
	{"POST", atMetalake + "/groups", "add_group", "Group", inMetalake(groups.add)},
	{"GET", atMetalake + "/groups/{group}", "load_group", "Group", inMetalake(groups.load)},
	{"DELETE", atMetalake + "/groups/{group}", "remove_group", "Group", inMetalake(groups.drop)},
	{"PUT", atPermissions + "/groups/{group}/grant", "grant_group_roles", "Group", inMetalake(groups.grantRoles)},
	{"PUT", atPermissions + "/groups/{group}/revoke", "revoke_group_roles", "Group", inMetalake(groups.revokeRoles)},

	{"GET", atMetalake + "/roles", "list_roles", "Role", inMetalake(roles.list)},
	{"POST", atMetalake + "/roles", "create_role", "Role", inMetalake(createRole)},
	{"GET", atMetalake + "/roles/{role}", "load_role", "Role", inMetalake(loadRole)},
	{"DELETE", atMetalake + "/roles/{role}", "drop_role", "Role", inMetalake(roles.drop)},
	{"PUT", atPermissions + "/roles/{role}", "override_privileges", "Role", inMetalake(overridePrivileges)},
	{"PUT", atPermissions + "/roles/{role}/{type}/{object}/grant", "grant_privileges", "Role", inMetalake(grantPrivileges)},
	{"PUT", atPermissions + "/roles/{role}/{type}/{object}/revoke", "revoke_privileges", "Role", inMetalake(revokePrivileges)},
	{"GET", atObject + "/roles", "list_object_roles", "Role", inMetalake(listObjectRoles)},
}

// unserved has the rest of Gravitino's API. Each pattern stands for all that is under it too.
var unserved = []struct{ pattern, what string }{
	{atSchema + "/tables/{name}/partitions", "partitions"},
	{atSchema + "/functions", "functions"},
	{atObject + "/statistics", "statistics"},
	{atMetalake + "/policies", "policies"},
	{atObject + "/policies", "policies"},
	{"bulk", "bulk operations"},
	{"authn", "sign-in routes"},
	{atMetalake + "/jobs", "jobs"},
	{"lineage", "lineage"},
	{"health", "health checks"},
}

// Routes lists each route as its method, a space and its pattern.
func Routes() (all []string) {
	for _, rt := range routes {
		all = append(all, rt.method+" /api/"+rt.pattern)
	}
	return all
}
