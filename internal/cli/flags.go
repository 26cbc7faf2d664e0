package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

// listFlag adds a flag that may be repeated. Commas in it are plain text.
func listFlag(cmd *cobra.Command, values *[]string, name, usage string) {
	cmd.Flags().StringArrayVar(values, name, nil, usage+" (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
}

// onceFlag adds a flag that refuses a second value. A condition that replaced another would match more than was meant.
func onceFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		if cmd.Flags().Changed(name) {
			return errors.New("it is given twice")
		}
		*value = text
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
}

// onceValue is a string flag that refuses a repeat. Revoking from only the last of two names would leave access behind.
type onceValue struct {
	value *string
	set   bool
}

func (v *onceValue) String() string { return *v.value }

func (*onceValue) Type() string { return "string" }

func (v *onceValue) Set(text string) error {
	if v.set {
		return usagef("give it only once, and run the command again for another")
	}
	*v.value, v.set = text, true
	return nil
}
