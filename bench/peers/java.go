package peers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var javaVersion = regexp.MustCompile(`version "(\d+)`)

// findJava returns the java in JAVA_HOME, or else the one on the PATH, unless its major version precedes oldest.
func findJava(ctx context.Context, oldest int) (string, error) {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	java, err := exec.LookPath(java)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	out, err := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s -version: %w\n%s", java, err, out)
	}
	var major int
	if match := javaVersion.FindSubmatch(out); match != nil {
		major, _ = strconv.Atoi(string(match[1]))
	}
	if major < oldest {
		return "", fmt.Errorf("%w: it needs Java %d or newer, and %s is older; set JAVA_HOME", ErrNotInstalled, oldest, java)
	}
	return filepath.Abs(java)
}

// findJar returns the path and version of an artifact in .tools/jars/name, in the module that
// holds the working directory.
func findJar(name, artifact string) (path, version string, err error) {
	root, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	dir := filepath.Join(root, ".tools", "jars", name)
	_, unfinished := os.Stat(filepath.Join(dir, ".done"))
	if entries, err := os.ReadDir(dir); err == nil && unfinished == nil {
		jar := regexp.MustCompile(`^` + regexp.QuoteMeta(artifact) + `-([\d.]+)(-\w+)?\.jar$`)
		for _, entry := range entries {
			if match := jar.FindStringSubmatch(entry.Name()); match != nil {
				return filepath.Join(dir, entry.Name()), match[1], nil
			}
		}
	}
	return "", "", fmt.Errorf("%w: found no %s in .tools/jars/%s; run `make peers`", ErrNotInstalled, artifact, name)
}

// jvmFlags keep a JVM's temporary files in dir, and give it a hosts file of its own, so that it
// never asks a name server.
func jvmFlags(dir string) ([]string, error) {
	hostname, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	hosts := filepath.Join(dir, "hosts")
	flags := []string{"-Djava.io.tmpdir=" + dir, "-Djdk.net.hosts.file=" + hosts}
	return flags, os.WriteFile(hosts, []byte("127.0.0.1 localhost "+hostname+"\n"), 0o600)
}

// jdbcURL turns a postgres:// URL into the JDBC driver's form.
func jdbcURL(databaseURL string) (string, error) {
	u, err := url.Parse(databaseURL)
	if err != nil || u.Host == "" || (u.Scheme != "postgres" && u.Scheme != "postgresql") {
		return "", errors.New("the database URL must look like postgres://USER@HOST:PORT/DATABASE")
	}
	query := u.Query()
	if user := u.User.Username(); user != "" {
		query.Set("user", user)
	}
	if password, ok := u.User.Password(); ok {
		query.Set("password", password)
	}
	return "jdbc:postgresql://" + u.Host + u.EscapedPath() + "?" + query.Encode(), nil
}

// writeProperties writes a Java properties file that only its owner can read, as it holds passwords.
func writeProperties(path string, properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", name, escape.Replace(properties[name]))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
