package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tarncatalog/tarn/test/harness"
)

const (
	bareCommand = "serve-bare"
	bareBanner  = "Serving at "
)

// page is a reply of Tarn's, for the bare handler to repeat.
type page struct {
	Tag  string
	Body []byte
}

// startBare runs this program again as the yardstick. Like Tarn it is a process
// of its own, which shares no scheduler or collector with the clients.
func (b *bench) startBare(tables []table) (*harness.Process, error) {
	pages := map[string]page{}
	for _, t := range tables {
		pages[t.path] = t.page
	}
	encoded, err := json.Marshal(pages)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(b.dir, "pages.json")
	if err := os.WriteFile(file, encoded, 0o666); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return harness.Launch([]string{self, bareCommand, file}, filepath.Join(b.dir, "bare.log"), bareBanner)
}

// serveBare does the least that net/http allows: a map lookup, and one write.
func serveBare(file string) error {
	encoded, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var pages map[string]page
	if err := json.Unmarshal(encoded, &pages); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("%shttp://%s\n", bareBanner, listener.Addr())
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, header := pages[r.URL.Path], w.Header()
		header.Set("Etag", page.Tag)
		if r.Header.Get("If-None-Match") == page.Tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		header.Set("Content-Type", "application/json")
		header.Set("Content-Length", strconv.Itoa(len(page.Body)))
		_, _ = w.Write(page.Body)
	}))
}
