package main

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// engineAppend times what the engine does for one commit to a cached table: it
// parses the request, applies it, and renders the new file. The time is the mean
// over a round, so it includes the collector's work.
func (b *bench) engineAppend(t table) ([]row, error) {
	var loaded struct {
		Location string         `json:"metadata-location"`
		Metadata jsontext.Value `json:"metadata"`
	}
	if err := json.Unmarshal(t.Body, &loaded); err != nil {
		return nil, err
	}
	base, err := iceberg.ParseTable(loaded.Metadata)
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(t.nextAppend().Request().Body)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("Engine, one append to %d snapshots", t.head.Sequence)
	times, err := b.medians(what, func(d time.Duration) (float64, error) {
		for n, start := 1, time.Now(); ; n++ {
			if err := applyOnce(request, base, loaded.Location); err != nil || time.Since(start) >= d {
				return float64(time.Since(start)) / float64(n), err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return []row{timeRow(what, time.Duration(times[0]), appendTarget)}, nil
}

func applyOnce(request []byte, base *iceberg.Table, location string) error {
	var body struct {
		Requirements []jsontext.Value `json:"requirements"`
		Updates      []jsontext.Value `json:"updates"`
	}
	if err := json.Unmarshal(request, &body); err != nil {
		return err
	}
	commit, err := iceberg.ParseTableCommit(body.Requirements, body.Updates)
	if err != nil {
		return err
	}
	next, err := commit.Apply(base, location, time.Now())
	if err != nil {
		return err
	}
	if before, after := len(base.JSON()), len(next.JSON()); after <= before {
		return fmt.Errorf("an append took the file from %d bytes to %d", before, after)
	}
	return nil
}
