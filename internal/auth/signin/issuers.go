package signin

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Issuer is an OIDC issuer whose tokens are trusted. Its JSON is what "tarn login" needs, and is public.
type Issuer struct {
	URL      string `json:"url"`
	Audience string `json:"audience"`
	// Alias and ":" come before each of its names and groups, so that none can be another issuer's, or a service principal's.
	Alias       string `json:"alias"`
	NameClaim   string `json:"-"`
	GroupsClaim string `json:"-"`

	ClientID string   `json:"client-id"`
	Scopes   []string `json:"scopes"`
	Resource string   `json:"resource,omitempty"`
}

// WaysPath is where anyone may ask for the Ways.
const WaysPath = "/tarn/v1/sign-in"

// Ways says how to sign in to a server.
type Ways struct {
	Required bool     `json:"required"`
	Issuers  []Issuer `json:"issuers"`
}

var aliasForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,31}$`)

// ParseIssuers reads settings of the form "URL audience=A [KEY=VALUE]...".
func ParseIssuers(settings []string) (issuers []Issuer, err error) {
	for _, setting := range settings {
		next, err := parseIssuer(strings.Fields(setting))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(issuers, func(i Issuer) bool { return i.URL == next.URL || strings.EqualFold(i.Alias, next.Alias) }) {
			return nil, fmt.Errorf("each issuer needs a URL and an alias of its own, but %s or alias=%s comes twice", next.URL, next.Alias)
		}
		issuers = append(issuers, next)
	}
	return issuers, nil
}

func parseIssuer(words []string) (i Issuer, err error) {
	if len(words) == 0 || CheckEndpoint(words[0]) != nil || strings.ContainsAny(words[0], "?#") {
		return i, errors.New(`it must start with the issuer's URL, which is https unless it is on loopback, as in "https://id.example audience=tarn"`)
	}
	i.URL = words[0]
	single := map[string]*string{
		"audience": &i.Audience, "alias": &i.Alias, "name-claim": &i.NameClaim, "groups-claim": &i.GroupsClaim,
		"client-id": &i.ClientID, "resource": &i.Resource,
	}
	for _, word := range words[1:] {
		key, value, paired := strings.Cut(word, "=")
		switch key = strings.ReplaceAll(strings.ToLower(key), "_", "-"); {
		case !paired || value == "":
			return i, errors.New("each word after the URL must be KEY=VALUE")
		case key == "scope":
			i.Scopes = append(i.Scopes, value)
		case single[key] == nil:
			return i, fmt.Errorf("unknown key %.30q: the keys are audience, alias, name-claim, groups-claim, client-id, scope and resource", key)
		case *single[key] != "":
			return i, fmt.Errorf("%s is given twice", key)
		default:
			*single[key] = value
		}
	}
	i.Alias, i.NameClaim, i.GroupsClaim = cmp.Or(i.Alias, "oidc"), cmp.Or(i.NameClaim, "sub"), cmp.Or(i.GroupsClaim, "groups")
	if i.ClientID = cmp.Or(i.ClientID, i.Audience); i.Scopes == nil {
		i.Scopes = []string{"openid", "offline_access", "profile", "email"}
	}
	if i.Audience == "" {
		return i, fmt.Errorf("%s needs audience=VALUE, or else its tokens for any other application would work here", i.URL)
	} else if !aliasForm.MatchString(i.Alias) {
		return i, fmt.Errorf(`an alias is 1 to 32 letters, digits, "_", "." and "-", not %.40q`, i.Alias)
	}
	return i, nil
}

// CheckEndpoint refuses an issuer's URL at which keys could be swapped, or tokens read, on the way.
func CheckEndpoint(address string) error {
	if u, err := url.Parse(address); err == nil && u.User == nil && u.Hostname() != "" {
		ip, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return errors.New("an issuer's URLs must be https, unless they are on loopback")
}
