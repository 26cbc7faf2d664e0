package icebergrest_test

import "testing"

func TestACommitCanAnswerAsALoad(t *testing.T) {
	l := startLake(t)
	l.post(tables, newTable("t")).want(200)
	ana := l.principal("ana", "write", "db")
	plain := l.post(table, commit("", set("k", "a")), ana...).want(200)
	same(t, "what a commit vends unasked", plain.setting("s3.access-key-id")+plain.header.Get("Preference-Applied"), "")

	asLoad := l.post(table, commit("", set("k", "b")), append(ana, "Prefer", "wait=10, Return=Representation")...).want(200)
	same(t, "Preference-Applied", asLoad.header.Get("Preference-Applied"), "return=representation")
	same(t, "Cache-Control", asLoad.header.Get("Cache-Control"), "no-store")
	same(t, "the reply", string(asLoad.body), string(l.get(table, ana...).body))
	l.get(table, append(ana, "If-None-Match", asLoad.tag())...).want(304)

	l.get(table+"?snapshots=refs", append(ana, "If-None-Match", asLoad.tag(), "Prefer", "full-etag")...).want(304)
	refs := l.get(table+"?snapshots=refs", append(ana, "If-None-Match", asLoad.tag())...).want(200)
	l.get(table, append(ana, "If-None-Match", refs.tag(), "Prefer", "full-etag")...).want(200)
	l.get(table+"?snapshots=refs", append(ana, "If-None-Match", plain.tag(), "Prefer", "full-etag")...).want(200)
}
