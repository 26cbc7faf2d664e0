package catalog

import "cmp"

func (d *details) compareAssets(before, after assetBody) {
	d.compare("comment", "", text(before.Comment), text(after.Comment))
	d.compareMaps("location", cmp.Or(before.Fileset, &filesetState{}).Locations, cmp.Or(after.Fileset, &filesetState{}).Locations)

	was, is := cmp.Or(before.Model, &modelState{}), cmp.Or(after.Model, &modelState{})
	newest := func(m *modelState) *string {
		if m.Next == 0 {
			return nil
		}
		return number(m.Next - 1)
	}
	aliases := func(m *modelState) map[string]string {
		numbers := map[string]string{}
		for alias, n := range m.Aliases {
			numbers[alias] = *number(n)
		}
		return numbers
	}
	known := len(*d)
	d.compare("last-version", "", newest(was), newest(is))
	if d.compareMaps("alias", aliases(was), aliases(is)); len(*d) == known {
		// A version was altered or dropped, which the model's own body does not show otherwise.
		d.compare("versions-revision", "", text(was.Revision), text(is.Revision))
	}
}
