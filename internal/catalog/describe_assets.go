package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// versionsOf returns nil unless e is a model.
func (b *Branch) versionsOf(ctx context.Context, e *Entry) (map[int64]ModelVersion, error) {
	if e == nil || e.Kind != Model {
		return nil, nil
	}
	list, err := b.Versions(ctx, e.Path)
	versions := make(map[int64]ModelVersion, len(list))
	for _, v := range list {
		versions[v.Number] = v
	}
	return versions, err
}

func (d *details) compareAssets(before, after profile) {
	d.compare("comment", "", text(before.asset.Comment), text(after.asset.Comment))
	d.compareMaps("location", cmp.Or(before.asset.Fileset, &filesetState{}).Locations, cmp.Or(after.asset.Fileset, &filesetState{}).Locations)
	d.compareVersions(before.versions, after.versions)

	aliases := func(p profile) map[string]string {
		numbers := map[string]string{}
		for alias, n := range cmp.Or(p.asset.Model, &modelState{}).Aliases {
			numbers[alias] = *number(n)
		}
		return numbers
	}
	d.compareMaps("alias", aliases(before), aliases(after))
}

// compareVersions names each fact by its version's number, a space, and the URI's name or the property's key.
func (d *details) compareVersions(before, after map[int64]ModelVersion) {
	numbers := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(numbers)
	for _, n := range slices.Compact(numbers) {
		was, is, name := before[n], after[n], *number(n)
		numbered := func(values map[string]string) map[string]string {
			renamed := make(map[string]string, len(values))
			for key, value := range values {
				renamed[name+" "+key] = value
			}
			return renamed
		}
		d.compareMaps("version-uri", numbered(was.URIs), numbered(is.URIs))
		d.compare("version-comment", name, text(was.Comment), text(is.Comment))
		d.compareMaps("version-property", numbered(was.Properties), numbered(is.Properties))
	}
}
