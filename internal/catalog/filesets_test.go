package catalog

import (
	"os"
	"testing"
)

var photos = Path{"ns", "photos"}

func filesets(t *testing.T) (a, b *node) {
	a, b = twoNodes(t)
	return a.within("files", Filesets), b.within("files", Filesets)
}

// fileset makes a fileset, in a directory of the warehouse if one is given, and returns a file that it has put there.
func (n *node) fileset(path Path, managed bool, dir string) string {
	n.t.Helper()
	storage := Storage{Managed: managed}
	if dir != "" {
		storage.Locations = map[string]string{Unnamed: n.dir + "/" + dir}
	}
	must(n.t, errOf(n.CreateFileset(n.ctx, path, About{}, storage)))
	location, err := n.FileLocation(n.ctx, path, "", "2024/"+path.Name()+".jpg")
	must(n.t, err)
	return local(writeFile(n.t, location, "a picture"))
}

func wantKept(t *testing.T, file string, want bool) {
	t.Helper()
	if _, err := os.Stat(file); (err == nil) != want {
		t.Fatalf("%s: %v; want it kept: %v", file, err, want)
	}
}

func TestOnlyAManagedFilesetsFilesGoWithIt(t *testing.T) {
	for name, drop := range map[string]func(*node) error{
		"fileset": func(n *node) error {
			return firstError(n.DropAsset(n.ctx, Fileset, photos), n.DropAsset(n.ctx, Fileset, other))
		},
		"namespace": func(n *node) error { return n.DropNamespaceTree(n.ctx, ns) },
		"catalog":   func(n *node) error { return n.svc.DropCatalog(n.ctx, n.name, true) },
		"metalake":  func(n *node) error { return n.svc.DropMetalake(n.ctx, DefaultMetalake, true) },
	} {
		t.Run(name, func(t *testing.T) {
			a, b := filesets(t)
			managed, external := a.fileset(photos, true, ""), a.fileset(other, false, "theirs")
			must(t, os.Symlink(a.dir+"/theirs", managed+".link"))
			must(t, drop(b))
			a.wantPending(0)
			wantKept(t, managed, false)
			wantKept(t, external, true)
		})
	}
}

func TestAFilesetsFilesStayWhileARefMayHoldIt(t *testing.T) {
	t.Run("another branch", func(t *testing.T) {
		main, _ := filesets(t)
		file := main.fileset(photos, true, "")
		dev := main.branch("dev")
		must(t, main.DropAsset(main.ctx, Fileset, photos))
		files, err := dev.ListFiles(dev.ctx, photos, "", "2024")
		if wantKept(t, file, true); err != nil || len(files) != 1 || files[0].Size != 9 {
			t.Fatalf("the branch lists %v, %v", files, err)
		}
	})
	t.Run("a tag made during the drop", func(t *testing.T) {
		a, b := filesets(t)
		file := a.fileset(photos, true, "")
		a.interleave(func() error { return errOf(b.CreateRef(b.ctx, TagRef, "v1", rev("main"))) })
		must(t, a.DropAsset(a.ctx, Fileset, photos))
		wantKept(t, file, true)
	})
	t.Run("no ref can be set on it afterwards", func(t *testing.T) {
		n, _ := filesets(t)
		n.fileset(photos, true, "")
		before := rev(n.head())
		must(t, n.DropAsset(n.ctx, Fileset, photos))
		wantErr(t, errOf(n.CreateRef(n.ctx, TagRef, "v1", before)), ErrBelowHorizon)
		wantErr(t, errOf(n.Revert(n.ctx, rev(n.head()), MergeOptions{})), ErrBelowHorizon)
	})
}

func TestADropSparesWhatOthersHaveInItsDirectory(t *testing.T) {
	for name, share := range map[string]func(n *node) string{
		"a fileset inside": func(n *node) string { return n.fileset(other, false, "shared/inner") },
		"a fileset around": func(n *node) string { n.fileset(other, false, "."); return n.dir + "/shared/2024/photos.jpg" },
		"another catalog's": func(n *node) string {
			return n.within("more", Filesets).fileset(other, true, "shared")
		},
		"a table that was dropped without a purge": func(n *node) string {
			n = n.within(DefaultCatalog, Relational)
			table, err := n.CreateTable(n.ctx, orders, TableDefinition{Schema: schema, Location: "file://" + n.dir + "/shared/t"})
			must(t, firstError(err, n.DropTable(n.ctx, orders, false)))
			return local(table.Location)
		},
		"a catalog's warehouse": func(n *node) string {
			must(t, errOf(n.svc.AddCatalog(n.ctx, Name{DefaultMetalake, "inner"}, Definition{Warehouse: n.dir + "/shared/lake"})))
			return n.dir + "/shared/lake"
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := filesets(t)
			a.fileset(photos, true, "shared")
			theirs := share(b)
			must(t, a.DropAsset(a.ctx, Fileset, photos))
			a.wantPending(0)
			wantKept(t, theirs, true)
		})
	}
}

func TestAFilesetStaysWithinItsLocations(t *testing.T) {
	n, _ := filesets(t)
	for _, location := range []string{t.TempDir(), n.dir, n.dir + "/files", n.dir + "/a/../../b", "s3://bucket/x"} {
		wantErr(t, errOf(n.CreateFileset(n.ctx, photos, About{}, Storage{Managed: true, Locations: props{Unnamed: location}})), ErrInvalid)
	}
	n.fileset(photos, true, "photos")
	n.fileset(other, true, "secret")
	must(t, os.Symlink(n.dir+"/secret", n.dir+"/photos/link"))
	for _, name := range []string{"../secret", "2024/../../secret", "link/2024"} {
		wantErr(t, errOf(n.FileLocation(n.ctx, photos, "", name)), ErrInvalid)
		wantErr(t, errOf(n.ListFiles(n.ctx, photos, "", name)), ErrInvalid)
	}
	wantErr(t, errOf(n.FileLocation(n.ctx, photos, "elsewhere", "")), ErrNoLocation)
	wantErr(t, errOf(n.ListFiles(n.ctx, photos, "", "1999")), ErrNoFile)
}
