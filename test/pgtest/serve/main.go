// Command serve runs package pgtest's newest PostgreSQL for tests in other languages, until its input closes.
//
// It prints one line: the URL of an empty database.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/tarncatalog/tarn/test/pgtest"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	s, stop, err := pgtest.Launch(pgtest.Options{})
	if err != nil {
		return err
	}
	defer stop()
	url, err := s.CreateDatabase()
	if err != nil {
		return err
	}
	fmt.Println(url)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
