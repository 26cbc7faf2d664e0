package manual

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tarncatalog/tarn/internal/cli"
)

// prompted finds the commands in a transcript.
var prompted = regexp.MustCompile(`(?m)^\$ (.*)$`)

func TestShownCommandsExist(t *testing.T) {
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			script := b.code
			if b.language != "sh" {
				script = ""
				for _, line := range prompted.FindAllStringSubmatch(b.code, -1) {
					script += line[1] + "\n"
				}
			}
			if err := checkScript(script); err != nil {
				t.Errorf("%s:%d: %v", p.name, b.line, err)
			}
		}
		for _, span := range p.spans {
			if err := checkMention(span); err != nil {
				t.Errorf("%s: `%s`: %v", p.name, span, err)
			}
		}
	}
}

func TestWrongCommandsAreFound(t *testing.T) {
	for script, want := range map[string]string{
		"tarn tabel list":                       "tabel",
		"x=$(tarn table lst)":                   "lst",
		"tarn table list | ./tarn log --nope":   "--nope",
		"sudo -u tarn tarn fsck \\\n  --deeper": "--deeper",
		`tarn table show "$a" b`:                `"b"`,
		"tarn table show":                       "TABLE",
	} {
		if err := checkScript(script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want an error about %s", script, err, want)
		}
	}
	for _, span := range []string{"tarn tabel", "tarn table lst", "tarn gc [--nope N]"} {
		if checkMention(span) == nil {
			t.Errorf("%q was accepted", span)
		}
	}
}

// checkScript parses each call of tarn as the program would, and runs none.
func checkScript(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		if args, found := tarnArguments(call); found {
			if err := checkCall(args); err != nil {
				return fmt.Errorf("tarn %s: %w", strings.Join(args, " "), err)
			}
		}
	}
	return nil
}

// tarnArguments gives "1", which nearly every flag takes, for whatever the shell would compute.
func tarnArguments(call *syntax.CallExpr) (args []string, found bool) {
	config := &expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}
	for _, word := range call.Args {
		arg, err := expand.Literal(config, word)
		if err != nil {
			arg = "1"
		}
		args = append(args, arg)
	}
	if len(args) > 1 && args[0] == "sudo" {
		if args = args[1:]; len(args) > 2 && args[0] == "-u" {
			args = args[2:]
		}
	}
	if len(args) == 0 || path.Base(args[0]) != "tarn" {
		return nil, false
	}
	return args[1:], true
}

func checkCall(args []string) error {
	cmd, rest, err := find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	if cmd.Flags().Changed("help") {
		return nil
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
		return err
	}
	return cmd.ValidateRequiredFlags()
}

var (
	mentionedFlag = regexp.MustCompile(`\B--([a-z][a-z0-9-]*)`)
	lowerCaseWord = regexp.MustCompile(`^[a-z-]+$`)
)

// checkMention checks inline code. Prose leaves arguments out, so only commands and flags count.
func checkMention(span string) error {
	words := strings.Fields(span)
	if len(words) < 2 || words[0] != "tarn" {
		return nil
	}
	n := 1
	for n < len(words) && lowerCaseWord.MatchString(words[n]) && words[n][0] != '-' {
		n++
	}
	cmd, rest, err := find(words[1:n])
	if err != nil {
		return err
	}
	if cmd.HasSubCommands() && len(rest) > 0 {
		return cmd.ValidateArgs(rest)
	}
	for _, flag := range mentionedFlag.FindAllStringSubmatch(span, -1) {
		if cmd.Flag(flag[1]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), flag[0])
		}
	}
	return nil
}

// find takes a new tree, since parsing changes one.
func find(args []string) (*cobra.Command, []string, error) {
	cmd, rest, err := cli.Commands().Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
	}
	return cmd, rest, err
}
