package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/client"
)

// explainRef adds a hint to a failure that is about a ref. The revisions are those that the
// command named, the one that it writes first. Without any, it is about the session's.
func (s *session) explainRef(ctx context.Context, err error, revisions ...string) error {
	if _, hinted := errors.AsType[*hintedError](err); hinted || err == nil {
		return err
	}
	if len(revisions) == 0 {
		revisions = []string{s.ref}
	}
	var written []string
	if revisions[0] != "" {
		written = []string{shellWord(revisions[0])}
	}
	switch {
	case errors.Is(err, client.ErrUnknownRef):
		return s.explainUnknownRef(ctx, err, revisions)
	case errors.Is(err, client.ErrStaleHead):
		return withHint(err, "It has moved, so nothing was changed. See what is new, then repeat with the new head in --expect: %s",
			s.catalogCommand(append([]string{"log"}, written...)...))
	case errors.Is(err, client.ErrReadOnly):
		return withHint(err, "Only the head of a branch can be changed. To make a branch here, run: %s",
			s.catalogCommand(append([]string{"branch", "create", "NAME", "--from"}, written...)...))
	case errors.Is(err, client.ErrBelowHorizon):
		return withHint(err, "Choose the horizon or a later commit. To keep future commits usable, tag them, or run: %s",
			s.catalogCommand("catalog", "set", "--cleanup", "tarn"))
	}
	return err
}

func (s *session) explainUnknownRef(ctx context.Context, err error, revisions []string) error {
	ctx, cancel := context.WithTimeout(ctx, hintTimeout)
	defer cancel()
	refs, lookup := collect(s.client.ListRefs(ctx, ""))
	if lookup != nil {
		return err
	}
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	for _, revision := range revisions {
		name := revision[:strings.IndexAny(revision+"@", "@~^*")]
		if name == "" || slices.Contains(names, name) || len(name) >= 8 && strings.Trim(name, "0123456789abcdefABCDEF") == "" {
			continue
		}
		var source string
		if revision == s.ref && s.refFlag == "" {
			source = "It comes from TARN_REF or the catalog's name. "
		}
		if last, _ := first(s.client.RefLog(ctx, name), 1); len(last) > 0 && last[0].Action == "delete" {
			return withHint(err, "%sIt was deleted by %s. To bring it back, run: %s", source, last[0].Author, s.catalogCommand(string(last[0].Kind), "restore", shellWord(name)))
		}
		if similar, ok := closest(name, names); ok {
			return withHint(err, "%sDid you mean %s?", source, similar)
		}
		return withHint(err, "%sTo see the refs, run: %s; %s", source, s.catalogCommand("branch", "list"), s.catalogCommand("tag", "list"))
	}
	return withHint(err, "To see the commits, run: %s", s.catalogCommand("log"))
}
