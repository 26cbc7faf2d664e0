//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"
)

// maxRound bounds the disk that a long run needs: each round has a new database.
const maxRound = 250_000

// TestLinearizable checks that three nodes on one database answer as a single
// catalog would, while nodes, connections and the database fail.
func TestLinearizable(t *testing.T) {
	t.Logf("-seed=%d -operations=%d", *seed, *operations)
	random := rand.New(rand.NewPCG(*seed, 0))
	var total int64
	backends := []string{"local", "sql"}
	pairs := (*operations-1)/(2*maxRound) + 1
	for pair := range pairs {
		for _, locks := range backends {
			// Drawn here, so that a round is the same when it is run alone.
			source := rand.NewPCG(random.Uint64(), random.Uint64())
			passed := t.Run(fmt.Sprintf("%d-%s-locks", pair+1, locks), func(t *testing.T) {
				total += runRound(t, locks, (*operations-1)/(2*pairs)+1, rand.New(source))
			})
			if !passed {
				return
			}
		}
	}
	t.Logf("%d operations were linearizable", total)
}

func runRound(t *testing.T, locks string, length int64, random *rand.Rand) (checked int64) {
	r := newRound(t, locks)
	err := r.run(length, random)
	checked, took := r.checked.Load(), time.Since(r.began)
	t.Logf("checked %d operations of %d groups in %v (%.0f a second)\n%scuts: %+v",
		checked, r.groups.Load(), took.Round(time.Millisecond), float64(checked)/took.Seconds(), &r.tally, r.cuts())
	if err != nil {
		dir, saving := r.saveEvidence()
		t.Errorf("with -seed=%d: %v\nThe history and the nodes' logs are in %s", *seed, err, dir)
		must(t, saving)
		return checked
	}

	if made := r.progress.Load(); checked != made || checked < length {
		t.Errorf("checked %d operations of the %d made; want all, and at least %d", checked, made, length)
	}
	if lacking := r.tally.lacking(); len(lacking) > 0 {
		t.Errorf("the round had no case of %q", lacking)
	}
	return checked
}

// What the faults do to clients.
const (
	resent    = "unknown outcome, resent with its key"
	openEnded = "unknown outcome, left open"
	unserved  = "503, or a read cut off"
)

func events() (names []string) {
	for _, fault := range faults {
		names = append(names, fault.name)
	}
	return append(names, resent, openEnded, unserved, outOfRetries)
}

type result struct {
	action    action
	succeeded bool
}

// tally counts results and events.
type tally struct {
	mu     sync.Mutex
	counts map[any]int
}

func (t *tally) add(what any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[any]int{}
	}
	t.counts[what]++
}

func (t *tally) count(what any) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[what]
}

// lacking names the results and events that a round must have had, and this one has not.
func (t *tally) lacking() (names []string) {
	for _, m := range mix {
		if t.count(result{m.action, true}) == 0 {
			names = append(names, fmt.Sprint(m.action, " succeeded"))
		}
		if t.count(result{m.action, false}) == 0 {
			names = append(names, fmt.Sprint(m.action, " refused"))
		}
	}
	for _, event := range events() {
		if event != outOfRetries && t.count(event) == 0 {
			names = append(names, event)
		}
	}
	return names
}

func (t *tally) String() string {
	var text strings.Builder
	for _, m := range mix {
		fmt.Fprintf(&text, "%-18v %6d succeeded %6d refused\n", m.action, t.count(result{m.action, true}), t.count(result{m.action, false}))
	}
	for _, event := range events() {
		fmt.Fprintf(&text, "%s: %d\n", event, t.count(event))
	}
	return text.String()
}
