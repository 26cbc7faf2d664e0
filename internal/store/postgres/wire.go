package postgres

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tarncatalog/tarn/internal/store"
)

// These types are the argument and the result of tarn.append_1. JSON that is to be
// stored travels as a string, so that jsonb neither rewrites nor refuses it.

type wireWrite struct {
	ID      string        `json:"id"`
	Author  string        `json:"author"`
	Time    time.Time     `json:"time"`
	Message string        `json:"message"`
	Base    store.Seq     `json:"base"`
	BaseID  string        `json:"base_id"`
	Lease   store.LeaseID `json:"lease,omitzero"`
	Checks  []wireCheck   `json:"checks"`
	Changes []wireChange  `json:"changes"`
	Receipt *wireReceipt  `json:"receipt,omitzero"`
	Jobs    []wireJob     `json:"jobs"`
	Fences  []wireFence   `json:"fences"`
	Later   []wireKey     `json:"later"` // the keys that the rest of its chain changes

	MergedLine store.LineID `json:"merged_line"`
	MergedSeq  store.Seq    `json:"merged_seq"`
	MergedID   string       `json:"merged_id"`
	Details    string       `json:"details,omitzero"`
	Size       int64        `json:"size"`

	// A flag is true if it is present.
	Unprotected   bool `json:"unprotected,omitzero"`
	RaisesHorizon bool `json:"raises_horizon,omitzero"`
	Chained       bool `json:"chained,omitzero"`
}

type wireKey struct {
	Parent string `json:"parent"`
	Name   string `json:"name"`
}

type wireFence struct {
	Line    store.LineID `json:"line"`
	Token   string       `json:"token"`
	Head    store.Seq    `json:"head"`
	Horizon store.Seq    `json:"horizon"`
	Seal    bool         `json:"seal,omitzero"`
	Protect bool         `json:"protect,omitzero"`

	Unchanged []wireKey `json:"unchanged,omitempty"`
	Since     store.Seq `json:"since"`
	SinceID   string    `json:"since_id"`
}

type wireCheck struct {
	Kind   string      `json:"kind"`
	Parent string      `json:"parent"`
	Name   string      `json:"name"`
	ID     string      `json:"id"`
	Job    store.JobID `json:"job"`
}

var checkNames = map[store.CheckKind]string{
	store.Unchanged: "unchanged", store.Alive: "alive", store.Empty: "empty", store.NoNewJob: "no-new-job",
}

type wireChange struct {
	Parent  string     `json:"parent"`
	Name    string     `json:"name"`
	Kind    store.Kind `json:"kind"`
	ID      string     `json:"id"`
	Creator string     `json:"creator"`
	Body    *string    `json:"body,omitzero"`
	Claims  []string   `json:"claims,omitempty"`
	Terms   []string   `json:"terms,omitempty"`
}

type wireReceipt struct {
	Scope       string    `json:"scope"`
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	Result      string    `json:"result"`
	Time        time.Time `json:"time"`
}

type wireJob struct {
	Subject string `json:"subject"`
	Body    string `json:"body"`
}

type wireOutcome struct {
	Duplicate bool          `json:"duplicate"`
	Failed    string        `json:"failed"`
	Index     int           `json:"index"`
	Key       wireKey       `json:"key"`
	Seq       store.Seq     `json:"seq"`
	Follows   string        `json:"follows"`
	Jobs      []store.JobID `json:"jobs"`
}

func micros(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

func encodeWrites(writes []*store.Write) ([]byte, error) {
	batch := make([]wireWrite, len(writes))
	for i, w := range writes {
		h := w.Header
		out := wireWrite{
			ID: h.ID, Author: h.Author, Time: micros(h.Time), Message: h.Message, Base: w.Base.Seq, BaseID: w.Base.ID, Lease: w.Lease,
			MergedLine: h.Merged.Line, MergedSeq: h.Merged.Seq, MergedID: h.Merged.ID, Details: string(h.Details), Size: w.Size(),
			Unprotected: w.Unprotected, RaisesHorizon: w.RaisesHorizon, Chained: w.Chained,
		}
		if i == 0 || !w.Chained {
			for _, key := range store.ChainedKeys(writes[i+1:]) {
				out.Later = append(out.Later, wireKey(key))
			}
		}
		for _, f := range w.Fences {
			fence := wireFence{f.Line, f.Token, f.Head, f.Horizon, f.Seal, f.Protect, nil, f.Since.Seq, f.Since.ID}
			for _, key := range f.Unchanged {
				fence.Unchanged = append(fence.Unchanged, wireKey(key))
			}
			out.Fences = append(out.Fences, fence)
		}
		for _, c := range w.Checks {
			out.Checks = append(out.Checks, wireCheck{checkNames[c.Kind], c.Key.Parent, c.Key.Name, c.ID, c.Job})
		}
		for _, c := range w.Changes {
			change := wireChange{c.Parent, c.Name, c.Kind, c.ID, c.Creator, new(string(c.Body)), c.Claims, c.Terms}
			if c.Dead {
				change.Body = nil
			}
			out.Changes = append(out.Changes, change)
		}
		if r := w.Receipt; r != nil {
			out.Receipt = &wireReceipt{r.Scope, r.Key, r.Fingerprint, string(r.Result), micros(r.Time)}
		}
		for _, job := range w.Jobs {
			out.Jobs = append(out.Jobs, wireJob{job.Subject, string(job.Body)})
		}
		batch[i] = out
	}
	return json.Marshal(batch)
}

func decodeOutcomes(reply []byte, writes []*store.Write) ([]store.Outcome, error) {
	var verdicts []wireOutcome
	if err := json.Unmarshal(reply, &verdicts); err != nil {
		return nil, err
	}
	if len(verdicts) != len(writes) {
		return nil, fmt.Errorf("got %d outcomes for %d writes", len(verdicts), len(writes))
	}
	outcomes := make([]store.Outcome, len(writes))
	for i, v := range verdicts {
		out := store.Outcome{Duplicate: v.Duplicate, Seq: v.Seq, Follows: v.Follows, Jobs: v.Jobs}
		if i > 0 && writes[i].Chained {
			out.Failed, v.Failed = outcomes[i-1].Failed, "" // Its index counts in the chain's first write.
		}
		switch v.Failed {
		case "":
		case "history":
			out.Failed = &store.Check{Kind: store.SameHistory}
		case "closed":
			out.Failed = &store.Check{Kind: store.LineOpen}
		case "fence":
			out.Failed = &store.Check{Kind: store.Fenced}
		case "lease":
			out.Failed = &store.Check{Kind: store.LeaseLive}
		case "change":
			out.Failed = &store.Check{Kind: store.Unleased, Key: store.Key(v.Key)}
		case "check":
			out.Failed = &writes[i].Checks[v.Index]
		default:
			return nil, fmt.Errorf("unknown outcome %q", v.Failed)
		}
		outcomes[i] = out
	}
	return outcomes, nil
}
