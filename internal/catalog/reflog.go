package catalog

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/auth"
	"github.com/tarncatalog/tarn/internal/ledger"
	"github.com/tarncatalog/tarn/internal/store"
)

// refEvent is the details of a commit on a control line.
type refEvent struct {
	Action  string      `json:"action"`
	Ref     string      `json:"ref,omitzero"`
	Kind    RefKind     `json:"kind,omitzero"`
	Old     *refBody    `json:"old,omitzero"` // a sealed line's head is final, so the line is enough
	New     string      `json:"new,omitzero"`
	Cleanup CleanupMode `json:"cleanup,omitzero"`
	// Principal is filled in by writeControl.
	Principal auth.Handle `json:"principal,omitzero"`
}

func (e refEvent) record(tx *ledger.Tx) (err error) {
	h := tx.Header()
	switch h.Message = fmt.Sprintf("%s %s %s", title(Kind(e.Action)), e.Kind, e.Ref); {
	case e.Ref == "":
		h.Message = "Switch the clean-up mode to " + string(e.Cleanup)
	case e.Cleanup != "":
		h.Message += ", and switch the clean-up mode to " + string(e.Cleanup)
	}
	h.Details, err = json.Marshal(e)
	return err
}

// noteEventPrincipal is notePrincipal for a control line.
func noteEventPrincipal(ctx context.Context, tx *ledger.Tx) (err error) {
	h := tx.Header()
	if signedIn(ctx) == "" || h.Details == nil {
		return nil
	}
	var e refEvent
	if err = json.Unmarshal(h.Details, &e); err == nil {
		e.Principal = signedIn(ctx)
		h.Details, err = json.Marshal(e)
	}
	return err
}

// RefEvent is one entry of a catalog's ref-log.
type RefEvent struct {
	Number    int64 // counts from 1
	Time      time.Time
	Author    string // as the client says
	Principal string // who signed in
	Message   string
	// Action is create, reset, delete or restore for a ref, configure for the catalog's settings,
	// mark for an owner or a label, grant for a grant or a revocation, rule for a rule, bulk for the start of a bulk change,
	// purge for the purge of dropped entries, webhook for a webhook,
	// gc for a rise of the horizon, and repair for whatever else "tarn repair" did.
	Action   string
	Ref      string
	Kind     RefKind
	Old, New string      // commits' ids, where there are any
	Cleanup  CleanupMode // the mode that it switched to, if it did
}

// RefLog returns up to limit events, newest first, from those numbered below before, or from the newest if that is 0.
func (c Catalog) RefLog(ctx context.Context, before int64, limit int) ([]RefEvent, error) {
	control, err := c.svc.ledger.Snapshot(ctx, c.control)
	if err != nil {
		return nil, err
	}
	from := control.Point()
	if before > 0 && store.Seq(before) <= from.Seq {
		if from, err = c.svc.ledger.PointOf(ctx, c.control, store.Seq(before-1)); err != nil {
			return nil, err
		}
	}
	log, err := c.svc.ledger.Log(ctx, from, limit)
	if err != nil {
		return nil, err
	}
	events := make([]RefEvent, len(log))
	var olds []*refBody
	var owners []*RefEvent
	for i, commit := range log {
		var e refEvent
		if e, events[i], err = c.refEventOf(commit); err != nil {
			return nil, err
		}
		if e.Old != nil {
			olds, owners = append(olds, e.Old), append(owners, &events[i])
		}
	}
	heads, err := c.heads(ctx, olds...)
	for i, head := range heads {
		owners[i].Old = commitID(head)
	}
	return events, err
}

// refEventOf returns what a commit of the control line records, and what the caller may see of that, without Old.
func (c Catalog) refEventOf(commit ledger.Commit) (e refEvent, shown RefEvent, _ error) {
	if err := json.Unmarshal(commit.Details, &e); err != nil {
		return e, shown, fmt.Errorf("event %d of the ref-log is damaged: %w", commit.Point.Seq, err)
	}
	shown = RefEvent{
		Number: int64(commit.Point.Seq), Time: commit.Time, Author: commit.Author, Principal: principalName(e.Principal), Message: commit.Message,
		Action: e.Action, Ref: e.Ref, Kind: e.Kind, New: e.New, Cleanup: e.Cleanup,
	}
	if !c.maySeeEvent(e) {
		shown.Author, shown.Principal, shown.Message = withheld, withheld, withheld
	}
	return e, shown, nil
}
