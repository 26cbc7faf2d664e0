//go:build differential

package differential

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tarncatalog/tarn/internal/iceberg"
)

// A subject is a table or a view. Commits apply to the value that the last one
// returned, so that versions share their parts as they do in a server.
type subject interface{ JSON() []byte }

// apply puts a question to our engine. base is nil unless it is a commit.
func apply(q question, base subject, now time.Time) (subject, error) {
	switch q.Op {
	case "read-table":
		return iceberg.ParseTable([]byte(q.Base))
	case "read-view":
		return iceberg.ParseView([]byte(q.Base))
	case "new-table":
		return iceberg.NewTable(iceberg.TableDefinition{
			UUID: q.UUID, Location: q.Location, Schema: q.Schema, PartitionSpec: q.Spec, WriteOrder: q.Order, Properties: q.Properties,
		}, now)
	case "new-view":
		return iceberg.NewView(iceberg.ViewDefinition{
			UUID: q.UUID, Location: q.Location, Schema: q.Schema, Version: q.Version, Properties: q.Properties,
		}, now)
	case "commit-view":
		commit, err := iceberg.ParseViewCommit(q.Requirements, q.Updates)
		if err != nil {
			return nil, err
		}
		return commit.Apply(base.(*iceberg.View), now)
	}
	commit, err := iceberg.ParseTableCommit(q.Requirements, q.Updates)
	if err != nil {
		return nil, err
	}
	if q.Op == "create-table" {
		return commit.Create(q.UUID, q.Location, now)
	}
	return commit.Apply(base.(*iceberg.Table), q.BaseFile, now)
}

// A trial is both engines' answers to one question.
type trial struct {
	java, ours answer
	result     subject // ours, if it accepted
	// disagreement is empty if the answers are the same.
	disagreement string
}

// try also has Java read whatever our engine produced, and fails the test if it cannot.
func (o *oracle) try(t *testing.T, q question, base subject) trial {
	t.Helper()
	tr := trial{java: o.ask(t, q)}
	now := time.Now()
	var theirs object
	if tr.java.Outcome == accepted {
		// Java reads the real clock. We take the same reading, so timestamps must match too.
		theirs = decode(tr.java.File)
		now = clockOf(theirs)
		if q.Op == "new-table" {
			q.UUID = theirs["table-uuid"].(string)
		}
	}
	result, err := apply(q, base, now)
	switch {
	case errors.Is(err, iceberg.ErrConflict):
		tr.ours = answer{Outcome: conflict, Message: err.Error()}
	case errors.Is(err, iceberg.ErrInvalid):
		tr.ours = answer{Outcome: invalid, Message: err.Error()}
	case err != nil:
		t.Fatalf("error of no kind: %v", err)
	case result == base:
		tr.ours = answer{Outcome: unchanged}
	default:
		tr.result, tr.ours = result, o.readBack(t, q, result)
	}

	switch java := tr.java.Outcome; {
	case java == unreadable && tr.ours.Outcome == invalid:
	case java != tr.ours.Outcome || (java == conflict && tr.java.Message != tr.ours.Message):
		tr.disagreement = fmt.Sprintf("Java: %s %s\nours: %s %s", java, tr.java.Message, tr.ours.Outcome, tr.ours.Message)
	case java == accepted:
		if ours := decode(tr.ours.File); !reflect.DeepEqual(sorted(theirs), sorted(ours)) {
			tr.disagreement = "files differ (-Java +ours):\n" + gocmp.Diff(theirs, ours)
		}
	}
	return tr
}

func (o *oracle) readBack(t *testing.T, q question, result subject) answer {
	t.Helper()
	op, files := "read-view", [][]byte{result.JSON()}
	if table, ok := result.(*iceberg.Table); ok {
		op, files = "read-table", slices.CompactFunc([][]byte{table.RefsJSON(), table.JSON()}, slices.Equal)
	}
	var read answer
	for _, file := range files {
		if read = o.ask(t, question{Op: op, Base: string(file)}); read.Outcome != accepted && !javaCannotWrite(read) {
			t.Fatalf("Java cannot read our file: %s\n%s\nafter %s", read.Message, file, encode(q))
		}
		again, err := apply(question{Op: op, Base: string(file)}, nil, time.Time{})
		if err != nil || !slices.Equal(again.JSON(), file) {
			t.Fatalf("our file is no fixed point (%v):\n%s\nafter %s", err, file, encode(q))
		}
	}
	return answer{Outcome: accepted, File: read.File}
}

// javaCannotWrite recognises a view that Java read, but holds a representation other than SQL.
func javaCannotWrite(a answer) bool {
	return strings.Contains(a.Message, "Cannot serialize unsupported view representation")
}

func clockOf(file object) time.Time {
	stamp, ok := file["last-updated-ms"]
	if !ok {
		log := objects(file["version-log"])
		if len(log) == 0 {
			return time.Now()
		}
		stamp = log[len(log)-1]["timestamp-ms"]
	}
	return time.UnixMilli(long(stamp))
}

// sorted orders the lists that Java keeps in hash tables.
func sorted(file object) object {
	for _, name := range []string{"statistics", "partition-statistics"} {
		if files, ok := file[name].([]any); ok {
			slices.SortStableFunc(files, func(x, y any) int {
				return cmp.Compare(long(x.(object)["snapshot-id"]), long(y.(object)["snapshot-id"]))
			})
		}
	}
	return file
}

type object = map[string]any

func decode(text string) object {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value object
	if err := decoder.Decode(&value); err != nil {
		panic(err)
	}
	return value
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func objects(value any) []object {
	var found []object
	elements, _ := value.([]any)
	for _, element := range elements {
		found = append(found, element.(object))
	}
	return found
}

// long is 0 for anything but an integer.
func long(value any) int64 {
	number, _ := value.(json.Number)
	parsed, _ := number.Int64()
	return parsed
}
