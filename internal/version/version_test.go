package version

import (
	"runtime/debug"
	"testing"
)

func TestDescribe(t *testing.T) {
	built := func(v string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: v}} }
	for _, tc := range []struct {
		release string
		info    *debug.BuildInfo
		want    string
	}{
		{"v1.2.3", built("v0.1.0"), "v1.2.3"},
		{"", built("v0.1.0+dirty"), "v0.1.0+dirty"},
		{"", built("(devel)"), "devel"},
		{"", built(""), "devel"},
		{"", nil, "devel"},
	} {
		if got := describe(tc.release, tc.info); got != tc.want {
			t.Errorf("describe(%q, %v) = %q, want %q", tc.release, tc.info, got, tc.want)
		}
	}
}
