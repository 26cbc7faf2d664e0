package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/tarncatalog/tarn/test/harness"
)

const (
	bareCommand = "serve-bare"
	bareBanner  = "Serving at "
)

// startBare runs this program again as the yardstick for a server. Like that it is a process
// of its own, which shares no scheduler or collector with the clients.
func (b *bench) startBare(original string) (*harness.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return harness.Launch([]string{self, bareCommand, original}, filepath.Join(b.dir, "bare.log"), bareBanner)
}

// serveBare asks the original for each path once. From then on it is the plainest handler: a map lookup, and one Write.
func serveBare(original string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("%shttp://%s\n", bareBanner, listener.Addr())
	var pages sync.Map
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		known, ok := pages.Load(r.RequestURI)
		if !ok {
			fetched, err := fetch(original + r.RequestURI)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			known, _ = pages.LoadOrStore(r.RequestURI, fetched)
		}
		page, header := known.(page), w.Header()
		if header.Set("Etag", page.Tag); page.Tag != "" && r.Header.Get("If-None-Match") == page.Tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		header.Set("Content-Type", "application/json")
		header.Set("Content-Length", strconv.Itoa(len(page.Body)))
		_, _ = w.Write(page.Body)
	}))
}

func fetch(url string) (page, error) {
	resp, err := http.Get(url)
	if err != nil {
		return page{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: status %d", url, resp.StatusCode)
	}
	return page{resp.Header.Get("Etag"), body}, err
}
