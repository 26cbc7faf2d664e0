package manual

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/internal/cli"
	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/settings"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

const generatedMark = "<!-- Made by \"make docs\". Edit the help text in the code, or test/manual/reference_test.go. -->\n"

const commandsIntro = `# Commands

This is the text of ~tarn COMMAND --help~, for every command. [Using the command line](cli.md) explains what they have
in common: names, revisions, conflicts, JSON output and exit codes.

`

const settingsIntro = `# Settings

~tarn serve~ needs no settings. Each is a flag, a variable and a key in a YAML or JSON file. A flag beats a variable,
which beats the file. [Running the server](server.md#settings) has the file's form, and the limits on values.

`

func TestReferenceIsCurrent(t *testing.T) {
	for name, want := range map[string]string{"commands.md": commandsPage(), "settings.md": settingsPage()} {
		file := filepath.Join(root, "docs", name)
		want = generatedMark + strings.TrimRight(want, "\n") + "\n"
		if *update {
			must(t, os.WriteFile(file, []byte(want), 0o666))
		}
		got, err := os.ReadFile(file)
		must(t, err)
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("docs/%s is stale; run \"make docs\" (-has +wants):\n%s", name, diff)
		}
	}
}

func settingsPage() string {
	var w strings.Builder
	w.WriteString(strings.ReplaceAll(settingsIntro, "~", "`"))
	w.WriteString("| Flag | Variable | Default | Meaning |\n|---|---|---|---|\n")
	new(server.Settings).Flags().VisitAll(func(f *pflag.Flag) {
		name, fallback, meaning := describe(f)
		fmt.Fprintf(&w, "| %s | `%s` | %s | %s |\n", name, settings.Variable(f.Name), fallback, meaning)
	})
	return w.String()
}

func commandsPage() string {
	var w strings.Builder
	tarn := cli.Commands()
	w.WriteString(strings.ReplaceAll(commandsIntro, "~", "`"))
	w.WriteString("| Command | What it does |\n|---|---|\n")
	for _, cmd := range shown(tarn) {
		fmt.Fprintf(&w, "| [`%s`](#%s) | %s |\n", cmd.Name(), anchor(cmd.CommandPath()), escape(cmd.Short))
	}
	w.WriteString("\nThe commands that talk to a server also take these flags.\n\n")
	writeFlags(&w, tarn.PersistentFlags())
	for _, cmd := range shown(tarn) {
		writeCommand(&w, cmd, "##")
	}
	return w.String()
}

func shown(parent *cobra.Command) (commands []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			commands = append(commands, cmd)
		}
	}
	return commands
}

func writeCommand(w *strings.Builder, cmd *cobra.Command, level string) {
	fmt.Fprintf(w, "%s %s\n\n", level, cmd.CommandPath())
	if cmd.Name() == "completion" { // The help of its subcommands is cobra's own.
		w.WriteString("`tarn completion bash`, `zsh`, `fish` or `powershell` prints a completion script. Its `--help` says where to put it.\n\n")
		return
	}
	if _, arguments, found := strings.Cut(cmd.Use, " "); found {
		fmt.Fprintf(w, "`%s %s`\n\n", cmd.CommandPath(), arguments)
	}
	if cmd.Long == "" {
		writeHelp(w, cmd.Short+".")
	} else {
		writeHelp(w, cmd.Long)
	}
	if cmd.Name() == "serve" {
		w.WriteString("[Settings](settings.md) lists the flags.\n\n")
	} else {
		writeFlags(w, cmd.LocalFlags())
	}
	if cmd.Example != "" {
		fmt.Fprintf(w, "```sh\n%s\n```\n\n", indent.ReplaceAllString(cmd.Example, ""))
	}
	for _, sub := range shown(cmd) {
		writeCommand(w, sub, "###")
	}
}

var indent = regexp.MustCompile(`(?m)^  `)

// writeHelp keeps the layout of a paragraph that has indented lines.
func writeHelp(w *strings.Builder, help string) {
	for paragraph := range strings.SplitSeq(strings.Trim(help, "\n"), "\n\n") {
		if indent.MatchString(paragraph) {
			fmt.Fprintf(w, "```text\n%s\n```\n\n", paragraph)
		} else {
			fmt.Fprintf(w, "%s\n\n", escape(paragraph))
		}
	}
}

func writeFlags(w *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	w.WriteString("| Flag | Default | Meaning |\n|---|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		if name, fallback, meaning := describe(f); !f.Hidden {
			fmt.Fprintf(w, "| %s | %s | %s |\n", name, fallback, meaning)
		}
	})
	w.WriteString("\n")
}

var statedDefault = regexp.MustCompile(` \(default:? ([^()]*)\)$`)

// describe gives a flag's cells. A default that its help states in words moves to that column.
func describe(f *pflag.Flag) (name, fallback, meaning string) {
	value, usage := pflag.UnquoteUsage(f)
	name = "`" + strings.ReplaceAll(strings.TrimSpace("--"+f.Name+" "+value), "|", `\|`) + "`"
	if f.Shorthand != "" {
		name = "`-" + f.Shorthand + "`, " + name
	}
	switch stated := statedDefault.FindStringSubmatch(usage); {
	case stated != nil:
		usage, fallback = strings.TrimSuffix(usage, stated[0]), escape(stated[1])
	case f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" && f.DefValue != "0s" && f.DefValue != "[]":
		fallback = "`" + f.DefValue + "`"
	}
	return name, fallback, escape(strings.ToUpper(usage[:1]) + strings.ReplaceAll(usage[1:], "\n", " "))
}

var (
	markup      = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "|", `\|`, "<", `\<`, "~", `\~`)
	flagOrShell = regexp.MustCompile(`"tarn [a-z -]+"|\B--[a-z][a-z0-9]*(?:-[a-z0-9]+)*|\$[A-Z][A-Z0-9_]+`)
)

// escape makes help text show as it is written, with flags and variables as code.
func escape(text string) string {
	return flagOrShell.ReplaceAllStringFunc(markup.Replace(text), func(found string) string { return "`" + strings.Trim(found, `"`) + "`" })
}
