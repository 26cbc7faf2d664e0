package gravitino

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// defaultLocationProperty shows Storage.Default. It is not stored as a property.
const defaultLocationProperty = "default-location-name"

func showFileset(a catalog.Asset, into map[string]any) {
	locations := map[string]string{}
	for name, location := range a.Storage.Locations {
		locations[name] = asHadoop(location)
	}
	into["type"], into["storageLocations"] = "external", locations
	if a.Storage.Managed {
		into["type"] = "managed"
	}
	if location, has := locations[catalog.Unnamed]; has {
		into["storageLocation"] = location
	}
	into["properties"] = with(a.Properties, defaultLocationProperty, a.Storage.Default)
}

// asHadoop spells a local location "file:/dir", and none with a slash at its end. The virtual
// file systems find a fileset's files by comparing text, and know no other spelling.
func asHadoop(location string) string {
	if local := strings.TrimPrefix(location, "file:"); strings.HasPrefix(local, "/") {
		return "file:" + path.Clean(strings.TrimPrefix(local, "//localhost"))
	}
	return strings.TrimRight(location, "/")
}

// checkPlain refuses a location that Gravitino would fill in, and Tarn would take at its word.
func checkPlain(location string) error {
	if strings.Contains(location, "{{") {
		return unsupported("Placeholders are unsupported: write the location %.300q out", location)
	}
	return nil
}

// checkNoTemplates refuses the properties by which a catalog or a schema would shape its filesets' locations.
func checkNoTemplates(typ catalog.Type, properties map[string]string) error {
	if typ != catalog.Filesets {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.HasPrefix(key, locationProperty+"-") {
			return unsupported("The property %.100q is unsupported: give each fileset its own named locations", key)
		}
	}
	return checkPlain(properties[locationProperty])
}

func createFileset(q *request) (reply, error) {
	var body struct {
		named
		Type             string            `json:"type"`
		Location         string            `json:"storageLocation"`
		Locations        map[string]string `json:"storageLocations"`
		SecretBindings   map[string]any    `json:"secretBindings"`
		SecretReferences map[string]any    `json:"secretReferences"`
	}
	if err := q.decode(&body); err != nil {
		return nil, err
	}
	typ := cmp.Or(strings.ToLower(body.Type), "managed")
	storage := catalog.Storage{Managed: typ == "managed", Locations: with(body.Locations), Default: body.take(defaultLocationProperty)}
	switch unnamed, twice := body.Locations[catalog.Unnamed]; {
	case !storage.Managed && typ != "external":
		return nil, invalid("Invalid fileset type %.50q: use managed or external", body.Type)
	case len(body.SecretBindings)+len(body.SecretReferences) > 0:
		return nil, unsupported("Secrets are unsupported: Tarn keeps none for a fileset")
	case body.Location == "":
	case twice && unnamed != body.Location:
		return nil, invalid("storageLocation is the location named %s, to which storageLocations gives another value", catalog.Unnamed)
	default:
		storage.Locations[catalog.Unnamed] = body.Location
	}
	for _, location := range storage.Locations {
		if err := checkPlain(location); err != nil {
			return nil, err
		}
	}
	return filesets.reply(q.branch.CreateFileset(q.ctx, q.schema().Child(body.Name), body.about(), storage))
}

func getFileLocation(q *request) (reply, error) {
	if !q.query.Has("sub_path") {
		return nil, invalid("sub_path is missing: leave it empty for the fileset's own directory")
	}
	name, file := q.query.Get("location_name"), q.query.Get("sub_path")
	top, err := q.branch.FileLocation(q.ctx, q.path(), name, "")
	if err == nil && file != "" {
		_, err = q.branch.FileLocation(q.ctx, q.path(), name, file)
		file = "/" + strings.TrimPrefix(file, "/")
	}
	// The path goes back as it was spelled: Python finds the fileset's location by cutting off its length.
	return reply{"fileLocation": asHadoop(top) + file}, err
}

func listFiles(q *request) (reply, error) {
	dir := q.query.Get("sub_path")
	files, err := q.branch.ListFiles(q.ctx, q.path(), q.query.Get("location_name"), dir)
	// Each item's path is that of what was listed, in the virtual file system.
	listed := path.Join("/fileset", q.args["catalog"], q.args["schema"], q.args["name"], dir)
	return reply{"files": each(files, func(f catalog.File) map[string]any {
		return map[string]any{"name": f.Name, "isDir": f.IsDir, "size": f.Size, "lastModified": f.Modified.UnixMilli(), "path": listed}
	})}, err
}
