package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The works that have goals.
const (
	loadGoal       = "load-100"
	longLoadGoal   = "load-1000"
	appendGoal     = "append-16x100"
	longAppendGoal = "append-16x1000"
)

const (
	loadTarget    = 0.70 // of the bare handler's rate
	durableTarget = 0.55 // of the rate of durable 8 KB files
	startTarget   = 0.10 // of the lightest peer's time
	idleTarget    = 60e6 // bytes
)

// peerTargets is how many times the fastest peer's rate each work must reach.
var peerTargets = map[string]float64{loadGoal: 5, longLoadGoal: 10, appendGoal: 2, longAppendGoal: 5}

func (c *comparison) goals() (rows []row) {
	for _, r := range c.results {
		own, peer, what := r.attempts[0], r.fastestPeer(false), r.work.About
		switch r.work.Name {
		case loadGoal:
			rows = append(rows, ratioRow(what+", against the limit", own.rate, r.limit, "bare net/http", loadTarget))
		case appendGoal:
			rows = append(rows, ratioRow(what+", against the limit", own.rate, r.limit, "durable 8 KB files", durableTarget))
		}
		if r.sameSize > 0 {
			rows = append(rows, ratioRow(what+", against files of its size", own.rate, r.sameSize, fmt.Sprintf("durable %d KB files", own.bytes/1000), noTarget))
		}
		complete := len(c.absent) == 0 && !slices.ContainsFunc(r.attempts, func(a *attempt) bool { return a.fault != nil })
		if target := peerTargets[r.work.Name]; target > 0 {
			rows = append(rows, peerRow(what+", against the fastest peer", own, peer, target).provided(complete))
			if whole := r.fastestPeer(true); whole != peer {
				rows = append(rows, peerRow(what+", against the fastest that keeps them", own, whole, noTarget))
			}
		}
		if r.work.Name == loadGoal || r.work.Name == appendGoal {
			p99 := row{what: what + ", p99 at half the fastest peer's rate", tarn: millis(own.p99), target: "below the peer's"}
			if peer != nil {
				p99.yardstick, p99.ratio, p99.missed = millis(peer.p99)+", "+peer.name, percentUp(own.p99/peer.p99), own.p99 >= peer.p99
			}
			rows = append(rows, p99.provided(complete))
		}
	}
	own, others := c.entrants[0], c.entrants[1:]
	start := row{what: "Start to ready", tarn: millis(own.ready), target: fmt.Sprintf("%.0f%% or less", 100*startTarget)}
	idle := row{what: "Idle memory", tarn: megabytes(own.idle), target: "under " + megabytes(idleTarget), missed: own.idle >= idleTarget}
	if len(others) > 0 {
		quickest := slices.MinFunc(others, func(a, b *entrant) int { return cmp.Compare(a.ready, b.ready) })
		start.yardstick, start.ratio = millis(quickest.ready)+", "+quickest.name, percentUp(own.ready/quickest.ready)
		start.missed = own.ready > startTarget*quickest.ready
		lightest := slices.MinFunc(others, func(a, b *entrant) int { return cmp.Compare(a.idle, b.idle) })
		idle.yardstick, idle.ratio = megabytes(lightest.idle)+", "+lightest.name, percentUp(own.idle/lightest.idle)
	}
	return append(rows, start.provided(len(c.absent) == 0), idle)
}

// provided counts a goal as missed unless every peer has a figure, since the best might be one that has none.
func (r row) provided(everyPeerRan bool) row {
	if !everyPeerRan {
		r.yardstick, r.missed = strings.TrimSpace(r.yardstick+" (not every peer ran)"), true
	}
	return r
}

func peerRow(what string, own, peer *attempt, target float64) row {
	r := row{what: what, tarn: perSecond(own.rate)}
	if target != noTarget {
		r.target = fmt.Sprintf("%g× or more", target)
	}
	if peer != nil {
		r.yardstick, r.missed = perSecond(peer.rate)+", "+peer.name, own.rate < target*peer.rate
		r.ratio = fmt.Sprintf("%.1f×", math.Floor(10*own.rate/peer.rate)/10) // Rounding up could show a miss as the target.
	}
	return r
}

func percentUp(share float64) string { return fmt.Sprintf("%.0f%%", math.Ceil(100*share)) }
func timesUp(ratio float64) string   { return fmt.Sprintf("%.2f×", math.Ceil(100*ratio)/100) }
func perSecond(rate float64) string  { return fmt.Sprintf("%.0f/s", rate) }
func megabytes(bytes float64) string { return fmt.Sprintf("%.0f MB", bytes/1e6) }

func millis(seconds float64) string {
	if seconds >= 0.1 {
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.2f ms", 1000*seconds)
}
