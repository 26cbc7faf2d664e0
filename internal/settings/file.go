package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 1 << 20

// typography finds a no-break space or a curly quote, as pasted from a document,
// before a key or a value. YAML would make it part of a path.
var typography = regexp.MustCompile(`(?m)^[ \t]*(?:"?[\w-]+"?:|-)?[ \t]*([\x{a0}“‘])`)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// plainEscapes rewrites the escapes that JSON has and YAML lacks: "\/" and
// surrogate pairs. Lines stay where they are, and other files stay as they are.
func plainEscapes(content []byte) []byte {
	if !jsontext.Value(bytes.TrimPrefix(content, []byte("\uFEFF"))).IsValid() {
		return content
	}
	return jsonString.ReplaceAllFunc(content, func(quoted []byte) []byte {
		text, _ := jsontext.AppendUnquote(nil, quoted) // It is valid.
		return strconv.AppendQuote(nil, string(text))
	})
}

func fillFromFile(flags *pflag.FlagSet, file string) error {
	pairs, err := readPairs(file)
	if err != nil {
		return fmt.Errorf("config file %s: %w", file, err)
	}
	lines := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		key, name := pairs[i], flagName(pairs[i].Value)
		if earlier, twice := lines[name]; twice {
			return fmt.Errorf("%s:%d: %s is already set on line %d", file, key.Line, name, earlier)
		}
		lines[name] = key.Line
		if err := fillKey(flags, key.Value, pairs[i+1], filepath.Dir(file)); err != nil {
			return fmt.Errorf("%s:%d: %w", file, key.Line, err)
		}
	}
	return nil
}

// readPairs returns the file's keys and values, in turn.
func readPairs(file string) ([]*yaml.Node, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = f.Close() }()
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	if at := typography.FindSubmatchIndex(content); at != nil {
		char, _ := utf8.DecodeRune(content[at[2]:])
		return nil, fmt.Errorf("line %d has %U: retype it as a plain space or quote", 1+bytes.Count(content[:at[2]], []byte("\n")), char)
	}
	var pairs []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(plainEscapes(content))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not YAML or JSON: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		top := document.Content[0]
		if top.Kind != yaml.MappingNode && top.ShortTag() != "!!null" {
			return nil, fmt.Errorf(`line %d: write each setting as "key: value", such as "listen: 127.0.0.1:8181"`, top.Line)
		}
		pairs = append(pairs, top.Content...)
	}
}

func fillKey(flags *pflag.FlagSet, key string, value *yaml.Node, dir string) error {
	flag := flags.Lookup(flagName(key))
	if flag == nil || flag.Name == configFlag {
		if near := closest(names(flags), flagName(key)); near != "" {
			return fmt.Errorf("unknown key %.100q; did you mean %q?", key, near)
		}
		return fmt.Errorf("unknown key %.100q; the keys are %s", key, strings.Join(names(flags), ", "))
	}
	items := []*yaml.Node{value}
	if value = unalias(value); value.Kind == yaml.SequenceNode && isList(flag) {
		items = value.Content
	}
	var values []string
	for _, item := range items {
		if item = unalias(item); item.Kind != yaml.ScalarNode {
			return fmt.Errorf("%s takes plain text here, not a list or a map", flag.Name)
		}
		if item.ShortTag() != "!!null" {
			values = append(values, item.Value)
		}
	}
	return set(flags, flag, values, dir)
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
