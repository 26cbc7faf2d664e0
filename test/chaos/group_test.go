//go:build linux

package chaos

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/anishathalye/porcupine"

	"github.com/tarncatalog/tarn/test/harness"
)

// A group is retired at either limit, or when its marks run out.
const (
	maxOperations = 250
	maxOpenEnded  = 3 // each one may double the checker's work
)

// mix says how often each action is drawn.
var mix = []struct {
	action
	weight int
}{
	{action{create, namespace}, 6}, {action{drop, namespace}, 6}, {action{alter, namespace}, 1},
	{action{load, namespace}, 5}, {action{head, namespace}, 3}, {action{list, namespace}, 1},
	{action{create, table}, 4}, {action{drop, table}, 5}, {action{alter, table}, 4},
	{action{load, table}, 24}, {action{head, table}, 6}, {action{list, table}, 2},
	{action{rename, table}, 2}, {action{move, table}, 3}, {action{appendTo, table}, 5}, {action{transact, table}, 6},
	{action{create, view}, 2}, {action{drop, view}, 5}, {action{alter, view}, 2},
	{action{load, view}, 10}, {action{head, view}, 4}, {action{list, view}, 1},
	{action{rename, view}, 3}, {action{move, view}, 4},
}

var deck = func() (cards []action) {
	for _, m := range mix {
		cards = append(cards, slices.Repeat([]action{m.action}, m.weight)...)
	}
	return cards
}()

// group is a few names that no other group touches, so its history can be checked alone.
type group struct {
	scope scope

	mu                               sync.Mutex
	guess                            state // steers the draws; the check never sees it
	drawn, marked, flying, openEnded int
	history                          []porcupine.Operation
	notes                            []string // on the operations that the history leaves out
}

func (g *group) retired() bool {
	return g.drawn == maxOperations || g.marked == lastMark || g.openEnded >= maxOpenEnded
}

// draw picks the next operation, unless the group is retired. It favours those that look
// able to succeed, because a race matters only between two that each could have won.
func (g *group) draw(random *rand.Rand) (op operation, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.retired() {
		return op, false
	}
	for op = g.candidate(random); g.guess.refusal(op) != "" && random.IntN(10) > 0; {
		op = g.candidate(random)
	}
	if op.leavesMark() {
		g.marked++
		op.mark = g.marked
	}
	g.drawn++
	g.flying++
	return op, true
}

func (g *group) candidate(random *rand.Rand) operation {
	op := operation{action: deck[random.IntN(len(deck))]}
	if op.kind == namespace || op.verb == list {
		op.target = random.IntN(spaceCount)
		return op
	}
	for {
		op.target, op.second = random.IntN(slotCount), random.IntN(slotCount)
		within := slots[op.target].space == slots[op.second].space
		if op.target != op.second && (op.verb != rename || within) && (op.verb != move || !within) {
			break
		}
	}
	if op.base = g.guess.Slots[op.target].Current; op.verb == transact {
		op.base = g.guess.Slots[op.second].Current
	}
	return op
}

// record adds an operation to the history. One that the server says it did not attempt is
// left out, so if it took effect after all, the history has no way to explain that.
func (g *group) record(c call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.void != "" {
		g.notes = append(g.notes, fmt.Sprintf("%d..%d client %d: %v -> %s\n", c.began, c.ended, c.client, c.op, c.void))
		return
	}
	switch subject := g.guess.subject(c.op); {
	case c.outcome.Unknown:
		g.openEnded++
		c.ended = math.MaxInt64
	case c.outcome.Entry.Kind != "":
		*subject = c.outcome.Entry
	case c.outcome.Refusal == "":
		g.guess.apply(c.op)
	case c.op.reads() && subject.Kind == c.op.kind:
		*subject = entry{}
	}
	g.history = append(g.history, porcupine.Operation{ClientId: c.client, Input: c.op, Call: c.began, Output: c.outcome, Return: c.ended})
}

// finish ends a drawn operation, and reports whether it was the group's last.
func (g *group) finish() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.flying--
	return g.flying == 0 && g.retired()
}

// lastReads look at everything that a group can hold.
var lastReads = func() (reads []operation) {
	for space := range spaceCount {
		for _, a := range []action{{load, namespace}, {list, namespace}, {list, table}, {list, view}} {
			reads = append(reads, operation{action: a, target: space})
		}
	}
	for slot := range slotCount {
		reads = append(reads, operation{action: action{load, table}, target: slot}, operation{action: action{load, view}, target: slot})
	}
	return reads
}()

// check judges a finished group. A check that runs out of time has proved nothing, and fails.
func (g *group) check() error {
	switch porcupine.CheckOperationsTimeout(model, g.history, harness.Patience) {
	case porcupine.Ok:
		return nil
	case porcupine.Illegal:
		return fmt.Errorf("the history of group %s is not linearizable", g.scope)
	}
	return fmt.Errorf("the checker did not finish group %s in %v", g.scope, harness.Patience)
}

// save writes the history into dir, as text and as the checker's picture.
func (g *group) save(dir string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var text strings.Builder
	for _, o := range g.history {
		fmt.Fprintf(&text, "%d..%d client %d: %v -> %v\n", o.Call, o.Return, o.ClientId, o.Input, o.Output)
	}
	text.WriteString("\nLeft out, as having no effect:\n" + strings.Join(g.notes, ""))
	if err := os.WriteFile(filepath.Join(dir, "history.txt"), []byte(text.String()), 0o666); err != nil {
		return err
	}
	_, info := porcupine.CheckOperationsVerbose(model, g.history, harness.Patience)
	return porcupine.VisualizePath(model, info, filepath.Join(dir, "history.html"))
}
