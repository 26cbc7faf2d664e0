package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tarncatalog/tarn/client"
)

// hintedError is a failure together with what to try next.
type hintedError struct {
	error
	hint string
	more []string // Further lines.
}

func (e *hintedError) Unwrap() error { return e.error }

func withHint(err error, format string, args ...any) error {
	return &hintedError{error: err, hint: fmt.Sprintf(format, args...)}
}

func report(w io.Writer, err error) {
	message := err.Error()
	if reply, ok := errors.AsType[*client.Error](err); ok && reply.Type != "" {
		message = reply.Message
	}
	fmt.Fprintln(w, "tarn:", printableMessage(message))
	if hinted, ok := errors.AsType[*hintedError](err); ok {
		fmt.Fprintln(w, printable(hinted.hint))
		for _, line := range hinted.more {
			fmt.Fprintln(w, printable(line))
		}
	}
}

// explain adds a hint to the failures that any command can meet.
func (s *session) explain(err error) error {
	if _, ok := errors.AsType[*hintedError](err); ok {
		return err
	}
	reply, replied := errors.AsType[*client.Error](err)
	var request string
	if replied && reply.RequestID != "" {
		request = " The server's log has it as request " + reply.RequestID + "."
	}
	netErr, _ := errors.AsType[*net.OpError](err)
	_, inTransit := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, client.ErrOutcomeUnknown):
		return withHint(err, "The change may or may not have been applied: look before you repeat it.%s", request)
	case errors.Is(err, client.ErrUnknownWarehouse):
		return withHint(err, "Check --catalog or TARN_CATALOG, now %q. Leave it out to use the server's default catalog.", s.catalog)
	case errors.Is(err, client.ErrDisabled) && reply.Type == "MetalakeDisabledException":
		return withHint(err, "To use it again, run: %s", s.serverCommand("metalake", "enable", shellWord(s.metalake)))
	case errors.Is(err, client.ErrDisabled):
		return withHint(err, "To use it again, run: %s", s.serverCommand("catalog", "enable", shellWord(cmp.Or(s.catalog, defaultCatalog))))
	case errors.Is(err, client.ErrRuleViolation):
		return withHint(err, "Nothing was changed. To see the rules, run: %s", s.catalogCommand("rule", "list"))
	case errors.Is(err, client.ErrUnauthenticated):
		return withHint(err, "Sign in with \"%s\", or set TARN_CREDENTIAL to a principal's secret. If it or TARN_TOKEN is set, check it.", s.serverCommand("login"))
	case refusedAs(err, "ForbiddenException"):
		return withHint(err, "To see who you are and what you were granted, run: %s; %s", s.serverCommand("whoami"), s.serverCommand("grants"))
	case errors.Is(err, client.ErrConflict):
		return withHint(err, "Another writer got there first, and nothing was changed. Try again.")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return withHint(err, "To trust a private CA, set TARN_CA_FILE to its PEM file.")
	case netErr != nil && netErr.Op == "dial":
		return withHint(fmt.Errorf("cannot reach a server at %s: %w", s.server, netErr.Err),
			"Start one with \"tarn serve\", or name another with --server or TARN_SERVER.")
	case replied && reply.StatusCode >= http.StatusInternalServerError:
		return withHint(err, "The server at %s failed.%s", s.server, request)
	case inTransit, replied && (reply.Type == "" || strings.HasSuffix(strings.TrimRight(s.server, "/"), "/v1")):
		return withHint(err, "Check that %s is the catalog's address, without /v1. Set it with --server or TARN_SERVER.", s.server)
	}
	return err
}

// noSuchRoute reports whether a call to Tarn's own API reached something that does not serve it.
func noSuchRoute(err error) bool {
	reply, replied := errors.AsType[*client.Error](err)
	return replied && reply.StatusCode == http.StatusNotFound && !strings.HasPrefix(reply.Type, "NoSuch")
}

// maybeNotTarn is noSuchRoute for a call that Tarn refuses only for who is asking.
func maybeNotTarn(err error) bool {
	reply, replied := errors.AsType[*client.Error](err)
	return replied && reply.StatusCode < http.StatusInternalServerError && !errors.Is(err, client.ErrUnauthenticated) && !errors.Is(err, client.ErrForbidden)
}

// refusedAs reports whether the server refused a call with the given type of error.
func refusedAs(err error, errorType string) bool {
	reply, replied := errors.AsType[*client.Error](err)
	return replied && reply.Type == errorType
}

// hintTimeout bounds the lookups behind a hint: the error matters more.
const hintTimeout = 2 * time.Second

// explainNamespace adds a hint if err says that ns does not exist.
func (s *session) explainNamespace(ctx context.Context, ns client.Namespace, err error) error {
	if !errors.Is(err, client.ErrNotFound) || len(ns) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	if len(ns) > 1 {
		for _, k := range s.kinds(ctx) {
			if k.load(ctx, s.client, identifierOf(ns)) == nil {
				return withHint(err, "%s is a %s, not a namespace. Try: %s", display(ns), k.noun, s.command(k.noun, "show", display(ns)))
			}
		}
	}
	if similar, ok := s.similarNamespace(ctx, ns); ok {
		return withHint(err, "Did you mean %s?", display(similar))
	}
	return withHint(err, "To see the namespaces, run: %s", s.command("namespace", "list"))
}

// commandsToCreate spells out how to create ns and its missing ancestors.
func (s *session) commandsToCreate(ctx context.Context, ns client.Namespace) string {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	commands := s.command("namespace", "create", display(ns))
	for depth := len(ns) - 1; depth > 0; depth-- {
		if _, err := s.client.LoadNamespace(ctx, ns[:depth]); !errors.Is(err, client.ErrNotFound) {
			break
		}
		commands = s.command("namespace", "create", display(ns[:depth])) + " && " + commands
	}
	return commands
}

// similarNamespace finds a namespace that is spelt nearly like ns at each level.
func (s *session) similarNamespace(ctx context.Context, ns client.Namespace) (client.Namespace, bool) {
	var found client.Namespace
	for _, level := range ns {
		children, err := s.children(ctx, found)
		if err != nil {
			return nil, false
		}
		names := make([]string, len(children))
		for i, child := range children {
			names[i] = child[len(found)]
		}
		if !slices.Contains(names, level) {
			var ok bool
			if level, ok = closest(level, names); !ok {
				return nil, false
			}
		}
		found = append(found, level)
	}
	return found, !slices.Equal(found, ns)
}

// explainEntry adds a hint if err says that the entry id does not
// exist. The command that failed was verb, with rest after the name.
func (s *session) explainEntry(ctx context.Context, k kind, verb string, id client.Identifier, err error, rest ...string) error {
	if _, hinted := errors.AsType[*hintedError](err); hinted || !errors.Is(err, client.ErrNotFound) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	name := display(partsOf(id))
	if hint := s.wrongCatalog(ctx, k); hint != "" {
		return withHint(err, "%s", hint)
	}
	if other := k.other(); k.holder == other.holder && other.load(ctx, s.client, id) == nil {
		try := s.command(append([]string{other.noun, verb, name}, rest...)...)
		return withHint(err, "%s is a %s, not a %s. Try: %s", name, other.noun, k.noun, try)
	}
	if _, lookup := s.client.LoadNamespace(ctx, partsOf(id)); lookup == nil {
		return withHint(err, "%s is a namespace, not a %s. Try: %s", name, k.noun, s.command(k.noun, "list", name))
	}

	ns, list := id.Namespace, s.command(k.noun, "list", display(id.Namespace))
	if similar, ok := s.similarNamespace(ctx, ns); ok {
		ns = similar
	}
	entries, lookup := collect(k.list(s.client, ctx, ns))
	if lookup != nil || !slices.Equal(ns, id.Namespace) {
		list = s.command(k.noun, "list")
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	similar, ok := id.Name, !slices.Equal(ns, id.Namespace) && slices.Contains(names, id.Name)
	if !ok {
		similar, ok = closest(id.Name, names)
	}
	if ok {
		return withHint(err, "Did you mean %s?", display(partsOf(client.Identifier{Namespace: ns, Name: similar})))
	}
	return withHint(err, "To see the %ss, run: %s", k.noun, list)
}

// suggest adds to err the name that typed may be a slip for, or else the command that lists them.
func suggest(err error, typed string, names []string, nouns, list string) error {
	if similar, ok := closest(typed, names); ok {
		return withHint(err, "Did you mean %s?", shellWord(similar))
	}
	return withHint(err, "To see the %s, run: %s", nouns, list)
}
