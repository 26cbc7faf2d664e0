//go:build differential

package differential

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// A question is one operation, put to both engines.
type question struct {
	Op           string            `json:"op"`
	Base         string            `json:"base,omitempty"`
	BaseFile     string            `json:"base-file,omitempty"`
	Requirements []jsontext.Value  `json:"requirements,omitempty"`
	Updates      []jsontext.Value  `json:"updates,omitempty"`
	UUID         string            `json:"uuid,omitempty"`
	Location     string            `json:"location,omitempty"`
	Schema       jsontext.Value    `json:"schema,omitempty"`
	Spec         jsontext.Value    `json:"spec,omitempty"`
	Order        jsontext.Value    `json:"order,omitempty"`
	Version      jsontext.Value    `json:"version,omitempty"`
	Properties   map[string]string `json:"properties,omitempty"`
}

type outcome string

const (
	accepted   outcome = "accepted"
	unchanged  outcome = "unchanged"
	conflict   outcome = "conflict"
	invalid    outcome = "invalid"
	unreadable outcome = "unreadable" // Java built a file that it cannot read back
)

type answer struct {
	Outcome outcome `json:"outcome"`
	Message string  `json:"message"`
	File    string  `json:"file"`
}

// An oracle is a running Oracle.java.
type oracle struct {
	questions *json.Encoder
	answers   *json.Decoder
}

func startOracle(t *testing.T) *oracle {
	t.Helper()
	cmd := exec.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-OmitStackTraceInFastThrow", "-Xmx512m",
		"-cp", classPath(t), "Oracle.java")
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	if err := cmd.Start(); err != nil {
		t.Fatalf("this test needs a JDK 17 or newer: %v", err)
	}
	t.Cleanup(func() {
		must(t, stdin.Close())
		must(t, cmd.Wait())
	})
	return &oracle{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

// classPath has Maven fetch the jars once for each version of pom.xml.
func classPath(t *testing.T) string {
	t.Helper()
	pom, err := os.ReadFile("pom.xml")
	must(t, err)
	sum := sha256.Sum256(pom)
	dir, err := filepath.Abs(filepath.Join("target", fmt.Sprintf("jars-%x", sum[:6])))
	must(t, err)
	done := filepath.Join(dir, ".done")
	if _, err := os.Stat(done); err != nil {
		output, err := exec.Command("mvn", "--batch-mode", "--quiet", "-DoutputDirectory="+dir,
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies").CombinedOutput()
		if err != nil {
			t.Fatalf("this test needs Maven and a JDK 17 or newer: %v\n%s", err, output)
		}
		must(t, os.WriteFile(done, nil, 0o644))
	}
	return filepath.Join(dir, "*")
}

func (o *oracle) ask(t *testing.T, q question) answer {
	t.Helper()
	must(t, o.questions.Encode(q))
	var a answer
	must(t, o.answers.Decode(&a))
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
