package gravitino

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/catalog"
)

type privilege struct {
	Name      string `json:"name"`
	Condition string `json:"condition"`
}

// meaning is what one of Gravitino's privileges is here.
type meaning struct {
	name      string
	privilege auth.Privilege
	holds     catalog.Type // the one type of catalog that it is about, if there is one
	on        string       // the types of object that take it
}

// meanings is in order of preference: a grant reads back as the first name that fits its object.
var meanings = []meaning{
	{"USE_CATALOG", auth.Use, "", "metalake catalog"},
	{"USE_SCHEMA", auth.Use, "", "metalake catalog schema"},

	{"SELECT_TABLE", auth.Read, catalog.Relational, "metalake catalog schema table"},
	{"READ_FILESET", auth.Read, catalog.Filesets, "metalake catalog schema fileset"},
	{"CONSUME_TOPIC", auth.Read, catalog.Messaging, "metalake catalog schema topic"},
	{"USE_MODEL", auth.Read, catalog.Models, "metalake catalog schema model"},
	{"SELECT_VIEW", auth.Read, catalog.Relational, "view"},

	{"MODIFY_TABLE", auth.Write, catalog.Relational, "metalake catalog schema table"},
	{"WRITE_FILESET", auth.Write, catalog.Filesets, "metalake catalog schema fileset"},
	{"PRODUCE_TOPIC", auth.Write, catalog.Messaging, "metalake catalog schema topic"},
	{"LINK_MODEL_VERSION", auth.Write, catalog.Models, "metalake catalog schema model"},

	{"CREATE_CATALOG", auth.Create, "", "metalake"},
	{"CREATE_SCHEMA", auth.Create, "", "catalog"},
	{"CREATE_TABLE", auth.Create, catalog.Relational, "catalog schema"},
	{"CREATE_VIEW", auth.Create, catalog.Relational, "catalog schema"},
	{"CREATE_FILESET", auth.Create, catalog.Filesets, "catalog schema"},
	{"CREATE_TOPIC", auth.Create, catalog.Messaging, "catalog schema"},
	{"REGISTER_MODEL", auth.Create, catalog.Models, "catalog schema"},

	{"MANAGE_GRANTS", auth.Manage, "", "metalake catalog schema table view fileset topic model"},
}

// formerNames are still sent by older clients.
var formerNames = map[string]string{"CREATE_MODEL": "REGISTER_MODEL", "CREATE_MODEL_VERSION": "LINK_MODEL_VERSION"}

// meaningless has the rest of Gravitino's privileges.
var meaningless = strings.Fields(`MANAGE_USERS MANAGE_GROUPS CREATE_ROLE CREATE_TAG APPLY_TAG CREATE_POLICY APPLY_POLICY
	REGISTER_FUNCTION EXECUTE_FUNCTION MODIFY_FUNCTION REGISTER_JOB_TEMPLATE USE_JOB_TEMPLATE RUN_JOB`)

// place is as much of an object as decides which privileges it takes.
type place struct {
	typ   string
	holds catalog.Type // empty for a metalake
}

func (m meaning) fits(at place) bool {
	return slices.Contains(strings.Fields(m.on), at.typ) && (m.holds == "" || at.holds == "" || m.holds == at.holds)
}

// namesOf returns how one of Tarn's privileges reads, which may be not at all. On
// a metalake, which has every type of catalog, it takes a name for each type.
func (at place) namesOf(p auth.Privilege) (names []string) {
	for _, m := range meanings {
		if m.privilege == p && m.fits(at) {
			if names = append(names, m.name); at.holds != "" || m.holds == "" {
				break
			}
		}
	}
	return names
}

func (at place) show(privileges []auth.Privilege) (shown []privilege) {
	for _, p := range privileges {
		for _, name := range at.namesOf(p) {
			shown = append(shown, privilege{name, "ALLOW"})
		}
	}
	return shown
}

func illegalPrivilege(format string, args ...any) error {
	return illegalThing.with("Privilege", fmt.Sprintf(format, args...))
}

func (at place) meaningOf(p privilege) (none meaning, err error) {
	name := strings.ToUpper(p.Name)
	if now, renamed := formerNames[name]; renamed {
		name = now
	}
	i := slices.IndexFunc(meanings, func(m meaning) bool { return m.name == name })
	switch {
	case strings.EqualFold(p.Condition, "DENY"):
		return none, unsupported("DENY is unsupported: Tarn denies whatever is not granted, and has no exceptions to a grant. Grant on narrower objects")
	case !strings.EqualFold(p.Condition, "ALLOW"):
		return none, illegalPrivilege("Invalid condition %.50q: use ALLOW", p.Condition)
	case slices.Contains(meaningless, name):
		return none, unsupported("The privilege %s is unsupported: Tarn has none that means the same", name)
	case i < 0:
		return none, illegalPrivilege("There is no privilege %.50q", p.Name)
	case !meanings[i].fits(place{typ: at.typ}):
		return none, unsupported("The privilege %s is unsupported on a %s. Tarn takes it on: %s", name, at.typ, strings.ReplaceAll(meanings[i].on, " ", ", "))
	case !meanings[i].fits(at):
		return none, unsupported("The privilege %s is unsupported in a %s catalog: it is for a %s one", name, at.holds, meanings[i].holds)
	}
	return meanings[i], nil
}

// toRevoke returns at least one privilege, since to the catalog none means all.
func (at place) toRevoke(asked []privilege) ([]auth.Privilege, error) {
	if len(asked) == 0 {
		return nil, invalid("Malformed request: privileges is missing or empty")
	}
	meant, err := tryEach(asked, at.meaningOf)
	return each(meant, func(m meaning) auth.Privilege { return m.privilege }), err
}

// toGrant is toRevoke, but refuses to open the other types of catalog in a metalake unasked.
func (at place) toGrant(asked []privilege) ([]auth.Privilege, error) {
	privileges, err := at.toRevoke(asked)
	if err != nil || at.holds != "" {
		return privileges, err
	}
	named := map[string]bool{}
	for _, p := range asked {
		m, _ := at.meaningOf(p)
		named[m.name] = true
	}
	for _, p := range []auth.Privilege{auth.Read, auth.Write} {
		if all := at.namesOf(p); slices.Contains(privileges, p) && slices.ContainsFunc(all, func(name string) bool { return !named[name] }) {
			return nil, unsupported("On a metalake, %s are one privilege, so a part of them is unsupported. Grant them together, or grant on a catalog", strings.Join(all, ", "))
		}
	}
	return privileges, nil
}
