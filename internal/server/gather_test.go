package server

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/tarncatalog/tarn/internal/api/wire"
)

func TestGatheredRepliesArriveWhole(t *testing.T) {
	content := make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		wire.SendParts(&recorder{ResponseWriter: w, ctx: r.Context()}, []byte("start"), content[:size], nil, []byte("end"))
	}))
	web.Listener, web.Config.ConnContext = shapingListener{TCPListener: web.Listener.(*net.TCPListener)}, withConn
	web.Start()
	defer web.Close()
	// One connection carries them all. The sizes are on each side of net/http's buffers, and of the socket's.
	for _, size := range []int{0, 1, 2040, 2048, 3980, 4096, 6144, 8192, 100_000, len(content), 7} {
		resp, err := web.Client().Get(web.URL + "?" + strconv.Itoa(size))
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		if _ = resp.Body.Close(); err != nil || !bytes.Equal(body, slices.Concat([]byte("start"), content[:size], []byte("end"))) {
			t.Errorf("a body of %d bytes came as %d others (%v)", size, len(body), err)
		}
	}
}

func TestGatheringCopiesOnlyWhatMayChange(t *testing.T) {
	lent, buffer := []byte("0123456789"), []byte("0123")
	g := gathering{lent: [][]byte{lent}}
	g.add(buffer)
	g.add(lent[4:])
	if copy(buffer, "xxxx"); string(bytes.Join(g.parts, nil)) != "0123456789" || len(g.copies) != len(buffer) {
		t.Errorf("it holds %q, and has copied %q", g.parts, g.copies)
	}
}
