// Package settings fills a command's flags from the environment and a file.
//
// Invariant: the flag set is the one list of settings. Each flag is also a
// variable and a key, and a flag beats a variable, which beats the file.
package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
)

const (
	envPrefix  = "TARN_"
	configFlag = "config"
	isPath     = "tarn-path"
)

// clientVariables are for the commands that talk to a server, and look like misspelt settings.
var clientVariables = []string{"AUTHOR", "TOKEN", "TOKEN_FILE"}

// AddConfigFlag adds the flag that names the file.
func AddConfigFlag(flags *pflag.FlagSet) {
	flags.String(configFlag, "", "read settings from this YAML or JSON `FILE`")
}

// MarkPath says that a relative value in the file is relative to the file.
func MarkPath(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		_ = flags.SetAnnotation(name, isPath, nil)
	}
}

// IsURL tells a URL from a path.
func IsURL(value string) bool {
	return strings.HasPrefix(value, "file:") || strings.Contains(value, "://")
}

// Fill sets the flags that the command line left alone. It returns a warning for each
// variable that looks like a misspelt setting. That cannot be an error, because other
// programs, Kubernetes among them, set TARN_ variables too.
func Fill(flags *pflag.FlagSet, environ []string) (warnings []string, err error) {
	for _, pair := range environ {
		variable, value, _ := strings.Cut(pair, "=")
		name, ours := strings.CutPrefix(variable, envPrefix)
		if !ours || value == "" || slices.Contains(clientVariables, name) {
			continue
		}
		flag := flags.Lookup(flagName(name))
		if flag == nil {
			if near := closest(append(names(flags), configFlag), flagName(name)); near != "" {
				warnings = append(warnings, fmt.Sprintf("%s is not a setting; did you mean %s?", variable, Variable(near)))
			}
			continue
		}
		values := []string{value}
		if isList(flag) {
			values = strings.Split(value, ",")
		}
		if err := set(flags, flag, values, ""); err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
	}
	if file := flags.Lookup(configFlag).Value.String(); file != "" {
		err = fillFromFile(flags, file)
	}
	return warnings, err
}

// set gives a flag its values, unless it has some already. Relative paths start from dir.
func set(flags *pflag.FlagSet, flag *pflag.Flag, values []string, dir string) error {
	if flag.Changed {
		return nil
	}
	_, path := flag.Annotations[isPath]
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		if path && dir != "" && !filepath.IsAbs(value) && !strings.HasPrefix(value+"/", "~/") && !IsURL(value) {
			value = filepath.Join(dir, value)
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}

func isList(flag *pflag.Flag) bool {
	_, list := flag.Value.(pflag.SliceValue)
	return list
}

func flagName(key string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")
}

// Variable names the variable that sets a flag.
func Variable(flag string) string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func names(flags *pflag.FlagSet) (all []string) {
	flags.VisitAll(func(f *pflag.Flag) { all = append(all, f.Name) })
	return slices.DeleteFunc(all, func(name string) bool { return name == configFlag })
}

// closest returns the known name that typed is probably meant for, or "".
func closest(known []string, typed string) (best string) {
	limit := min(3, (len(typed)+1)/2)
	for _, name := range known {
		distance := levenshtein.ComputeDistance(typed[:min(len(typed), 100)], name)
		if len(typed) > 2 && (strings.HasPrefix(typed, name) || strings.HasPrefix(name, typed)) {
			distance = min(distance, 2)
		}
		if distance <= limit {
			best, limit = name, distance-1
		}
	}
	return best
}
