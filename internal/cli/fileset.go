package cli

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarncatalog/tarn/client"
)

func newFilesetCommand(g *globals) *cobra.Command {
	group := newAssetGroup(g, filesetKind, "Manage filesets, which name directories of files", addStorageFlags)
	var location string
	for _, cmd := range []*cobra.Command{
		{
			Use:   "files FILESET [DIRECTORY]",
			Short: "List what one directory of a fileset holds",
			RunE: g.onAsset(filesetKind, func(ctx context.Context, s *session, id client.Identifier, args []string) error {
				files, err := s.client.ListFiles(ctx, id, location, argument(args, 0, ""))
				if err != nil {
					return s.explainFile(id, location, err)
				}
				return listing(s, files, "No files.", []string{"NAME", "BYTES", "MODIFIED"}, fileRow)
			}),
		},
		{
			Use:     "locate FILESET [FILE]",
			Short:   "Print where a fileset is, or one of its files would be",
			Example: "  tarn fileset locate raw.clicks 2030/01/31.json",
			RunE: g.onAsset(filesetKind, func(ctx context.Context, s *session, id client.Identifier, args []string) error {
				uri, err := s.client.LocateFile(ctx, id, location, argument(args, 0, ""))
				if err != nil {
					return s.explainFile(id, location, err)
				}
				return s.result(map[string]string{"uri": uri}, "%s", uri)
			}),
		},
	} {
		cmd.Flags().StringVar(&location, "location", "", "look in the location called `NAME` (default: the fileset's default)")
		_ = cmd.RegisterFlagCompletionFunc("location", g.completeWord(locationNames))
		group.AddCommand(tarnOnly(cmd, g.completeEntry(filesetKind)))
	}
	return group
}

// addStorageFlags makes a fileset that is given a location external unless told, since that may hold files already.
func addStorageFlags(create *cobra.Command) func() (*client.FilesetStorage, error) {
	var storage client.FilesetStorage
	var locations []string
	create.Long = "Create a fileset, with properties.\n\n" +
		"With no --location it is managed: Tarn makes its directory, and deletes that when it is dropped.\n" +
		"With one it is external, and Tarn never deletes its files, unless --managed is given."
	create.Example = "  tarn fileset create raw.clicks\n" +
		"  tarn fileset create raw.logs --location eu=/mnt/eu/logs --location us=/mnt/us/logs --default-location eu"
	listFlag(create, &locations, "location", "keep its files at `[NAME=]URI`, which the server must allow")
	create.Flags().StringVar(&storage.DefaultLocation, "default-location", "", "make the location called `NAME` the default; needed with more than one")
	create.Flags().BoolVar(&storage.Managed, "managed", false, "make each --location now, and delete it and all in it when the fileset is dropped")
	_ = create.RegisterFlagCompletionFunc("default-location", cobra.NoFileCompletions)
	return func() (_ *client.FilesetStorage, err error) {
		storage.Locations, err = parseURIs("location", locations)
		switch {
		case err != nil:
		case len(locations) > 1 && storage.DefaultLocation == "":
			err = usagef("with more than one --location, name one with --default-location")
		case len(locations) == 0 && !create.Flags().Changed("managed"):
			storage.Managed = true
		}
		return &storage, err
	}
}

func locationNames(ctx context.Context, s *session, args []string) []string {
	if id, err := parseIdentifier(filesetKind, argument(args, 0, "")); err == nil {
		if a, err := s.client.LoadAsset(ctx, client.KindFileset, id); err == nil && a.Storage != nil {
			return slices.Sorted(maps.Keys(a.Storage.Locations))
		}
	}
	return nil
}

func (s *session) explainFile(id client.Identifier, location string, err error) error {
	files := []string{"fileset", "files", display(partsOf(id))}
	if location != "" {
		files = append(files, "--location", shellWord(location))
	}
	switch {
	case refusedAs(err, "NoSuchLocationException"):
		return withHint(err, "To see its locations, run: %s", s.command("fileset", "show", display(partsOf(id))))
	case refusedAs(err, "NoSuchFileException"):
		return withHint(err, "To see what it holds, run: %s", s.command(files...))
	}
	return err
}

func fileRow(f client.FilesetFile) []string {
	name, size := f.Name, strconv.FormatInt(f.Bytes, 10)
	if f.Directory {
		name, size = name+"/", "-"
	}
	return []string{name, size, f.Modified.UTC().Format(time.RFC3339)}
}

func management(s *client.FilesetStorage) string {
	if s.Managed {
		return "managed"
	}
	return "external"
}

func storageFacts(s *client.FilesetStorage) [][]string {
	facts := append([][]string{{"Type:", management(s)}}, factRows("Location:", formatURIs(s.Locations))...)
	if len(s.Locations) > 1 {
		facts = append(facts, []string{"Default location:", s.DefaultLocation})
	}
	return facts
}

// fateOfFileset ends the sentence that tells of a fileset's drop.
func fateOfFileset(ctx context.Context, s *session, id client.Identifier) (string, error) {
	a, err := s.client.LoadAsset(ctx, client.KindFileset, id)
	if err != nil || a.Storage == nil || !a.Storage.Managed {
		return "; its files were kept", err
	}
	info, err := s.client.LoadCatalog(ctx)
	if err != nil {
		return "", err
	}
	return "; " + fateOfPurged(info), nil
}

// fateOfFiles ends the sentence that tells of a drop of many entries in a catalog.
func fateOfFiles(info *client.CatalogInfo) string {
	switch {
	case info.Type == client.CatalogFileset && info.Cleanup != client.CleanupByTarn:
		return "; the server deletes the files of managed filesets"
	case info.Type == client.CatalogMessaging:
		return ""
	}
	return "; no files were deleted"
}
