package server

import (
	"net/http/httptest"
	"testing"
)

// The protocol's tests cover a listener on a loopback address, over HTTP.
func TestGuardOnOtherListeners(t *testing.T) {
	for _, c := range []struct {
		guard        guard
		host, origin string
		allowed      bool
	}{
		{guard{}, "tarn.example", "", true},
		{guard{}, "tarn.example", "https://TARN.example", true},
		{guard{}, "tarn.example", "https://other.example", false},
		{guard{loopback: true, name: "tarn.test"}, "tarn.test:8181", "", true},
		{guard{loopback: true, name: "tarn.test"}, "other.test:8181", "", false},
		{guard{loopback: true, name: "::1"}, "", "", false},
	} {
		r := httptest.NewRequest("GET", "/", nil)
		if r.Host = c.host; c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		if err := c.guard.check(r); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
