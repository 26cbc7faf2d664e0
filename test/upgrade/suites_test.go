//go:build unix

package upgrade

import (
	"testing"
)

func alone(t testing.TB, client, server build) {
	(&teller{TB: t, turns: []*side{{client, onSQLite(t).start(server)}}}).tell()
}

func TestOldClientWithNewServer(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) { alone(t, old.build, current) })
}

func TestNewClientWithOldServer(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) { alone(t, current, old.build) })
}

// restarts upgrades after a few writes, rolls back after a few more, and so on to the story's end.
func restarts(s *site, older, newer build) {
	const writesPerRun = 5
	only, other := &side{older, s.start(older)}, newer
	(&teller{TB: s.t, turns: []*side{only}, beforeWrite: func(done int) {
		if done > 0 && done%writesPerRun == 0 {
			must(s.t, only.Stop())
			*only, other = side{other, s.start(other)}, only.client
		}
	}}).tell()
	must(s.t, only.Stop())
	s.fsck(older, newer)
}

func TestStopUpgradeStart(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) {
		t.Run("sqlite", func(t *testing.T) { restarts(onSQLite(t), old.build, current) })
		t.Run("postgres", func(t *testing.T) { restarts(onPostgres(t), old.build, current) })
	})
}

// mixed has both builds on one database. Each letter of turns gives a write to the older or the newer.
func mixed(t testing.TB, older, newer build, turns string) {
	s := onPostgres(t)
	sides := map[rune]*side{'o': {older, s.start(older)}}
	sides['n'] = &side{newer, s.start(newer)}
	teller := &teller{TB: t}
	for _, turn := range turns {
		teller.turns = append(teller.turns, sides[turn])
	}
	teller.tell()
	s.fsck(older, newer)
}

func TestBothLiveOnOneDatabase(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) {
		for _, turns := range []string{"on", "no", "oonn"} {
			t.Run(turns, func(t *testing.T) { mixed(t, old.build, current, turns) })
		}
	})
}

func TestNodesAreReplacedUnderLoad(t *testing.T) {
	eachRelease(t, func(t *testing.T, old *release) { rolling(t, old.build, current) })
}
