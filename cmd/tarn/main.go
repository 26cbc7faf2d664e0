// Command tarn runs a Tarn catalog and manages what is in it.
package main

import (
	"context"
	"os"

	"github.com/tarncatalog/tarn/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}
