package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/tarncatalog/tarn/internal/iceberg"
	"github.com/tarncatalog/tarn/test/harness"
)

const (
	rebaseTarget = 3 // times the rate of a table that does not rebase
	appendsEach  = 10
	// maxAppendRounds is lower than the other parts' rounds, since each takes many seconds.
	maxAppendRounds = 3
)

// appendRun is what test/clients/writers.py reports.
type appendRun struct {
	Rows    []json.RawMessage `json:"rows"`
	Refused int               `json:"refused"`
	Seconds float64           `json:"seconds"`
}

// appends has real PyIceberg writers, with their default retries, append to a table that rebases, and to one that does not.
func (b *bench) appends() (_ []row, err error) {
	if b.tarn, err = harness.Start(harness.Options{Data: filepath.Join(b.dir, "appends"), Log: filepath.Join(b.dir, "appends.log")}); err != nil {
		return nil, err
	}
	defer b.tarn.Kill()
	if _, err := b.tarn.Do(harness.CreateNamespace()); err != nil {
		return nil, err
	}
	fmt.Fprintln(os.Stderr, "Measuring: appends by PyIceberg to one table")
	rates, refused, rounds := map[bool][]float64{}, map[bool]int{}, min(b.rounds, maxAppendRounds)
	for round := range rounds {
		for _, rebase := range []bool{true, false} {
			run, err := b.appendAtOnce(fmt.Sprintf("hot_%d_%t", round, rebase), rebase)
			if err != nil {
				return nil, err
			}
			rates[rebase] = append(rates[rebase], float64(len(run.Rows))/run.Seconds)
			refused[rebase] += run.Refused
		}
	}
	return appendRows(median(rates[true]), median(rates[false]), refused[true], refused[false], rounds*clients*appendsEach), nil
}

func appendRows(on, off float64, failedOn, failedOff, tried int) []row {
	const yardstick = ", without rebasing"
	return []row{{
		what: "Appends that land, from PyIceberg writers on one table", tarn: fmt.Sprintf("%.1f/s", on), yardstick: fmt.Sprintf("%.1f/s", off) + yardstick,
		ratio: fmt.Sprintf("%.1f×", math.Floor(10*on/off)/10), target: fmt.Sprintf("%d× or more", rebaseTarget), missed: on < rebaseTarget*off,
	}, {
		what: "Those that fail, after their retries", tarn: fmt.Sprintf("%d in %d", failedOn, tried), yardstick: fmt.Sprintf("%d in %d", failedOff, tried) + yardstick,
		target: "0", missed: failedOn > 0,
	}}
}

// appendAtOnce makes a table with one snapshot, and lets the writers loose on it.
func (b *bench) appendAtOnce(table string, rebase bool) (run appendRun, err error) {
	create := harness.CreateTable(table, map[string]string{iceberg.RebaseAppends: strconv.FormatBool(rebase)})
	create.Body.(map[string]any)["schema"] = json.RawMessage(`{"type":"struct","fields":[
		{"id":1,"name":"id","type":"long","required":false},{"id":2,"name":"label","type":"string","required":false}]}`)
	if _, err := b.tarn.Do(create); err != nil {
		return run, err
	}
	if _, err := b.runWriters(table, 1, 1); err != nil {
		return run, err
	}
	if run, err = b.runWriters(table, clients, appendsEach); err != nil {
		return run, err
	}
	reply, err := b.tarn.Do(harness.LoadTable(table))
	if err != nil {
		return run, err
	}
	head, err := harness.HeadOf(reply)
	if err == nil && head.Sequence != int64(1+len(run.Rows)) {
		err = fmt.Errorf("the writers count %d appends, and table %s has %d", len(run.Rows), table, head.Sequence-1)
	}
	return run, err
}

func (b *bench) runWriters(table string, writers, appends int) (run appendRun, err error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return run, err
	}
	dir := string(bytes.TrimSpace(root))
	cmd := exec.Command(filepath.Join(dir, ".tools", "venv", "bin", "python"), "-m", "clients.writers",
		"work."+table, strconv.Itoa(writers), strconv.Itoa(appends), fmt.Sprintf(`{"uri":%q}`, b.tarn.URL))
	var log bytes.Buffer // PyIceberg logs every retry.
	cmd.Dir, cmd.Stderr = filepath.Join(dir, "test"), &log
	out, err := cmd.Output()
	if err != nil {
		return run, fmt.Errorf("run PyIceberg, which `make tools` installs: %w\n%s", err, log.Bytes()[max(0, log.Len()-2000):])
	}
	err = json.Unmarshal(out, &run)
	return run, err
}
