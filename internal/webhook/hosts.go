package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxURLBytes bounds a receiver's URL.
const MaxURLBytes = 2048

// Hosts is where the operator lets webhooks go. The zero value allows none.
type Hosts []host

type host struct {
	name string // in lower case. With a dot in front, it stands for every name below
	port string // empty for the usual one of a URL's scheme
}

var (
	hostName   = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	usualPorts = map[string]string{"http": "80", "https": "443"}
)

// ParseHosts reads values of the form HOST or HOST:PORT, in which HOST may start with "*.".
func ParseHosts(values []string) (hosts Hosts, _ error) {
	for _, value := range values {
		text := strings.ToLower(strings.TrimSpace(value))
		name, port, err := net.SplitHostPort(text)
		if err != nil {
			name = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
		} else if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			name = ""
		} else {
			port = strconv.FormatUint(n, 10)
		}
		if _, err := netip.ParseAddr(name); err != nil && !hostName.MatchString(name) {
			// It is not quoted: a URL, given by mistake, may hold a secret.
			return nil, errors.New("must be HOST or HOST:PORT, such as hooks.example.com, *.example.com or 127.0.0.1:9000, with no scheme or path")
		}
		hosts = append(hosts, host{strings.TrimPrefix(name, "*"), port})
	}
	return hosts, nil
}

// Check says why a URL may not be sent to. It quotes no more of it than the host, since the rest may hold a secret.
func (hosts Hosts) Check(target string) error {
	u, err := url.Parse(target)
	switch {
	case len(target) > MaxURLBytes:
		return fmt.Errorf("it may have at most %d bytes", MaxURLBytes)
	case err != nil || usualPorts[u.Scheme] == "" || u.Hostname() == "":
		return errors.New("it must have the form http[s]://HOST[:PORT][/PATH]")
	case u.User != nil:
		return errors.New("it cannot hold a user's name or password: have the receiver check the signature")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > unicode.MaxASCII }):
		// In lower case, İ is i. The name that is looked up has another letter there, and may have another owner.
		return errors.New("its host must be in ASCII: give an international name in its xn-- form")
	}
	name, usual := strings.ToLower(u.Hostname()), usualPorts[u.Scheme]
	if !slices.ContainsFunc(hosts, func(h host) bool {
		below := h.name[0] == '.' && hostName.MatchString(name) && strings.HasSuffix(name, h.name)
		return (h.name == name || below) && cmp.Or(h.port, usual) == cmp.Or(u.Port(), usual)
	}) {
		return fmt.Errorf("the server does not allow webhooks to %.200q: its operator can add that with --allow-webhook-host", u.Host)
	}
	return nil
}
