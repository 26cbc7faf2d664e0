package cli

import (
	"io"

	"github.com/spf13/cobra"
)

// Commands returns a new tree of all the commands, from which the manual is made and against which it is checked.
func Commands() *cobra.Command { return newRootCommand(io.Discard, io.Discard) }
