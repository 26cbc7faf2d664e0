package settings_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tarncatalog/tarn/internal/server"
	"github.com/tarncatalog/tarn/internal/settings"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

var typedOnly = cmpopts.IgnoreUnexported(warehouse.S3Settings{})

// fill gives the server's settings a config file in dir, variables and flags.
func fill(t *testing.T, dir, content string, environ []string, args ...string) (s server.Settings, warnings []string, err error) {
	t.Helper()
	file, flags := filepath.Join(dir, "tarn.yaml"), s.Flags()
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	warnings, err = settings.Fill(flags, append(environ, "TARN_CONFIG="+file))
	return s, warnings, err
}

func withDefaults(s server.Settings) server.Settings {
	s.LogLevel, s.LogFormat, s.TokenLifetime = "info", "auto", "1h"
	s.StoreTimeout, s.Reads, s.Locks, s.LockTTL, s.MaxRequests = "3s", "strict", "local", "5s", "1024"
	s.CacheSize = "512MiB"
	return s
}

func TestCommasSplitOnlyLists(t *testing.T) {
	const url = "postgres://u:p@a:5432,b:5432/db"
	for _, c := range []struct {
		file    string
		environ []string
	}{
		{"store: " + url + "\nretry-delays: [1ms, 2ms]", nil},
		{"", []string{"TARN_STORE=" + url, "TARN_RETRY_DELAYS=1ms,2ms"}},
	} {
		got, _, err := fill(t, t.TempDir(), c.file, c.environ)
		if err != nil || got.Store != url || !cmp.Equal(got.RetryDelays, []string{"1ms", "2ms"}) {
			t.Errorf("%q gave %+v, %v", c, got, err)
		}
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	const file = "listen: file:1\ndata: /file\nwarehouse: /file\nallow-location: [/file]\n"
	environ := []string{"TARN_LISTEN=env:1", "TARN_DATA=a=b", "TARN_WAREHOUSE=", "TARN_ALLOW_LOCATION=/e1, /e2,", "LOG_LEVEL=debug"}
	for _, c := range []struct {
		args []string
		want server.Settings
	}{
		{nil, server.Settings{Listen: "env:1", Data: "a=b", Warehouse: "/file", AllowLocation: []string{"/e1", "/e2"}}},
		{
			[]string{"--listen=127.0.0.1:8181", "--warehouse=", "--allow-location=/a,b", "--allow-location=c"},
			server.Settings{Listen: "127.0.0.1:8181", Data: "a=b", AllowLocation: []string{"/a,b", "c"}},
		},
	} {
		got, warnings, err := fill(t, t.TempDir(), file, environ, c.args...)
		if diff := cmp.Diff(withDefaults(c.want), got, typedOnly); diff != "" || err != nil || warnings != nil {
			t.Errorf("with %q: %v %q (-want +got):\n%s", c.args, err, warnings, diff)
		}
	}
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const yaml = "# Note: “quoted”\nlisten: :80\ndata: /é 🦆\nallow-location:\n  - /a\n  - /b\nlog-level:\n"
	const json = "{\n\t\"listen\":\":80\",\n\t\"data\": \"/é 🦆\",\n\t\"allow-location\": [\"/a\", \"/b\"],\n\t\"log-level\": null\n}"
	want := withDefaults(server.Settings{Listen: ":80", Data: "/é 🦆", AllowLocation: []string{"/a", "/b"}})
	for name, content := range map[string]string{
		"plain":        yaml,
		"BOM":          "\uFEFF" + yaml,
		"CRLF":         strings.ReplaceAll(yaml, "\n", " \r\n"),
		"UTF-16LE":     inUTF16(binary.LittleEndian, strings.ReplaceAll(yaml, "\n", "\r\n")),
		"UTF-16BE":     inUTF16(binary.BigEndian, yaml),
		"letter case":  strings.NewReplacer("listen", "Listen", "allow-location", "ALLOW_LOCATION").Replace(yaml),
		"documents":    "---\n" + strings.Replace(yaml, "data", "---\ndata", 1) + "---\n",
		"JSON":         json,
		"JSON, BOM":    "\uFEFF" + json,
		"JSON, UTF-16": inUTF16(binary.LittleEndian, json),
		"JSON, ASCII":  strings.Replace(json, "/é 🦆", `\/\u00e9 \ud83e\udd86`, 1),
	} {
		got, _, err := fill(t, t.TempDir(), content, nil)
		if diff := cmp.Diff(want, got, typedOnly); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestPathsStartFromTheFile(t *testing.T) {
	dir := t.TempDir()
	for value, want := range map[string]string{
		"x": dir + "/x", "./x/": dir + "/x", "007": dir + "/007", "no": dir + "/no", "~x": dir + "/~x", "a,b": dir + "/a,b",
		"/x": "/x", "~/x": "~/x", `"~"`: "~", "file:///x": "file:///x", "file:x": "file:x", "s3://b": "s3://b",
	} {
		got, _, err := fill(t, dir, "warehouse: "+value+"\nallow-location: "+value, nil)
		if err != nil || got.Warehouse != want || !cmp.Equal(got.AllowLocation, []string{want}) {
			t.Errorf("%s gave %+v, %v; want %s", value, got, err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"data: x\nlisen: x":              `tarn.yaml:2: unknown key "lisen"; did you mean "listen"?`,
		"wharehouse: x":                  `did you mean "warehouse"?`,
		"data-dir: x":                    `did you mean "data"?`,
		"allowLocations: x":              `did you mean "allow-location"?`,
		"--listen: x":                    `did you mean "listen"?`,
		"port: 1":                        `unknown key "port"; the keys are admin-secret-file, allow-location, allow-webhook-host, auth, cache-size, data,`,
		"config: other.yaml":             `unknown key "config"`,
		"data: x\n\nDATA: y":             "tarn.yaml:3: data is already set on line 1",
		"data: [x, y]":                   "data takes plain text",
		"listen:\n  port: 1":             "listen takes plain text",
		"allow-location: [[x]]":          "allow-location takes plain text",
		"listen=x":                       `write each setting as "key: value"`,
		"data: 'x":                       "not YAML or JSON",
		"```yaml\ndata: x\n```":          "not YAML or JSON",
		"data: \xe9":                     "UTF-8",
		"listen: x\ndata:\u00a0x":        "line 2 has U+00A0",
		"allow-location:\n  -\u00a0/x":   "line 2 has U+00A0",
		"data: “/x”":                     "line 1 has U+201C",
		"#" + strings.Repeat(" ", 1<<20): "larger than 1 MiB",
	} {
		// A flag does not excuse the file's mistakes.
		if _, _, err := fill(t, t.TempDir(), content, nil, "--data=d"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: %v, want %q", content, err, want)
		}
	}
	dir := t.TempDir()
	for file, want := range map[string]string{dir: "is a directory", dir + "/none": "no such file or directory"} {
		if _, _, err := fill(t, dir, "", nil, "--config", file); err == nil || err.Error() != "config file "+file+": "+want {
			t.Errorf("%s: %v, want %q", file, err, want)
		}
	}
}

func TestMisspeltVariablesWarn(t *testing.T) {
	environ := []string{"TARN_WAREHOSE=x", "TARN_ALLOW_LOCATIONS=x", "TARN_CONFIG_FILE=x", "TARN_SERVER=x", "TARN_PORT=x", "TARN_SERVICE_HOST=x", "TARN_=x"}
	_, warnings, err := fill(t, t.TempDir(), "", environ)
	want := []string{
		"TARN_WAREHOSE is not a setting; did you mean TARN_WAREHOUSE?",
		"TARN_ALLOW_LOCATIONS is not a setting; did you mean TARN_ALLOW_LOCATION?",
		"TARN_CONFIG_FILE is not a setting; did you mean TARN_CONFIG?",
	}
	if diff := cmp.Diff(want, warnings); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{"data: &a x\nallow-location: [*a]", "allow-location: &a [*a]", `{"data":"\ud83e\udd86"}`, "---\n---", "? [a]\n: b"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		if _, _, err := fill(t, dir, content, nil); err != nil && !strings.Contains(err.Error(), "tarn.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
