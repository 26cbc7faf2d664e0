package icebergrest

import (
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/catalog"
)

// stagedParameter names, in the routes that a staged table is given, a directory that it will have.
const stagedParameter = "staged"

// minCredentialsLeft is the least life that a 304 leaves a client's credentials.
// Java may use a table for five minutes more, and wants new ones five minutes before they end.
const minCredentialsLeft = 15 * time.Minute

// offer is the access to S3 that goes out with a table.
type offer struct {
	*catalog.Delegation
	signs  bool // and so does not vend
	staged []string
}

// wanted reads X-Iceberg-Access-Delegation.
func (q *request) wanted() (credentials, signing bool) {
	for _, header := range q.Header["X-Iceberg-Access-Delegation"] {
		for listed := range strings.SplitSeq(header, ",") {
			listed = strings.ReplaceAll(strings.TrimSpace(listed), "_", "-")
			credentials = credentials || strings.EqualFold(listed, "vended-credentials")
			signing = signing || strings.EqualFold(listed, "remote-signing")
		}
	}
	return credentials, signing
}

// offerFor returns nil unless the client asks for something that the catalog gives: whatever
// is sent overrides the client's own settings. A refusal is no reason to keep the table back.
func (q *request) offerFor(path catalog.Path, m catalog.Metadata) (_ *offer, err error) {
	credentials, signing := q.wanted()
	if q.kind != catalog.Table || !q.branch.MayDelegate() || !credentials && !signing {
		return nil, nil
	}
	o := &offer{}
	if m.Location == "" {
		if o.staged, err = catalog.StagedDirs(m); err != nil {
			return nil, err
		}
	}
	if o.Delegation, err = q.branch.Delegate(q.Context(), catalog.Table, path, o.staged); isRefusal(err) {
		q.branch.NoteWithheld(q.Context(), path, err)
		return nil, nil
	} else if o.Delegation == nil {
		return nil, err
	}
	if o.signs = !credentials || !o.Vends; o.signs && !signing {
		return nil, nil
	}
	return o, nil
}

// tag extends a table's. With credentials it is only a stem, which their expiry follows.
func (o *offer) tag(table string) string {
	switch {
	case o == nil:
		return table
	case o.signs:
		return table + "-sign-" + o.Tag()
	}
	return table + "-vend-" + o.Tag() + "-"
}

// heldTag returns the tag in If-None-Match that is as good as a new reply, if any. The
// expiry is read from the tag, so any node can judge credentials that another has vended.
func (q *request) heldTag(table string, o *offer) string {
	tag := o.tag(table)
	for listed, wildcard := range q.listedTags {
		if o == nil || o.signs {
			if listed == tag || wildcard {
				return tag
			}
		} else if expiry, same := strings.CutPrefix(listed, tag); same {
			if seconds, err := strconv.ParseUint(expiry, 10, 40); err == nil && time.Until(time.Unix(int64(seconds), 0)) >= minCredentialsLeft {
				return listed
			}
		}
	}
	return ""
}

type storageCredential struct {
	Prefix string            `json:"prefix"`
	Config map[string]string `json:"config"`
}

type signingConfig struct {
	Properties map[string]string `json:"properties"`
}

// sendOffer is sendMetadata with an offer, which may be nil. If the request has
// landed, it must not look as if it had failed, so the table goes out in any case.
func (q *request) sendOffer(path catalog.Path, m catalog.Metadata, o *offer, landed bool) error {
	if o == nil {
		return q.sendMetadata(m, nil, withConfig)
	}
	var ending struct {
		Config      map[string]string   `json:"config"`
		Credentials []storageCredential `json:"storage-credentials,omitzero"`
		Signing     *signingConfig      `json:"remote-signing-config,omitzero"`
	}
	ending.Config = storeConfig(o.Delegation)
	query, tag := url.Values{stagedParameter: o.staged}.Encode(), o.tag(m.Tag)
	if o.signs {
		maps.Copy(ending.Config, signerConfig(q.routeOf(path, "sign", query), o.Tag()))
		if query != "" {
			ending.Signing = &signingConfig{map[string]string{stagedParameter: query}}
		}
	} else {
		// Without keys, Java turns to this route at once, and so learns why it got none.
		ending.Config["client.refresh-credentials-endpoint"] = q.routeOf(path, "credentials", query)
		switch keys, err := o.Credentials(q.Context()); {
		case err == nil:
			config := keysConfig(o.Delegation, keys)
			maps.Copy(ending.Config, config)
			for _, dir := range o.Dirs() {
				ending.Credentials = append(ending.Credentials, storageCredential{dir, config})
			}
			tag += strconv.FormatInt(keys.Expires.Unix(), 10)
		case landed || isRefusal(err):
			q.branch.NoteWithheld(q.Context(), path, err)
			m.Tag = ""
		default:
			return err
		}
	}
	if m.Tag != "" {
		m.Tag = tag
	}
	text, _ := json.Marshal(ending, json.Deterministic(true)) // Its texts have been checked, or escaped.
	q.forbidStoring()
	return q.sendMetadata(m, nil, ","+string(text[1:]))
}

// sendNew answers a write as a load would, unless err is set.
func (q *request) sendNew(path catalog.Path, m catalog.Metadata, err error) error {
	if err != nil {
		return err
	}
	landed := m.Location != ""
	o, err := q.offerFor(path, m)
	if err != nil && !landed {
		return err
	} else if err != nil {
		q.branch.NoteWithheld(q.Context(), path, err)
	}
	if q.prefers(preferLoad) {
		q.w.Header().Set("Preference-Applied", preferLoad)
	}
	return q.sendOffer(path, m, o, landed)
}

func (q *request) forbidStoring() { q.w.Header().Set("Cache-Control", "no-store") }
