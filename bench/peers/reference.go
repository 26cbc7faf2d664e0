package peers

import (
	"context"
	_ "embed" // for the launcher's source
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// reference is Iceberg's REST fixture over JdbcCatalog. It has no metadata cache, and its FileIO
// closes a file without syncing it. It appends "--gzip" to the ETag of a compressed answer and then
// does not match that tag, so measure its 304s without compression.
var reference = Peer{Name: "Iceberg reference", jars: "peer-reference", mainJar: "iceberg-core", oldestJava: 17, prepare: prepareReference}

//go:embed reference/Reference.java
var referenceSource []byte

func prepareReference(ctx context.Context, in setup) (launch, error) {
	classPath := filepath.Join(filepath.Dir(in.jar), "*")
	classes := filepath.Join(in.dir, "classes")
	source := filepath.Join(in.dir, "Reference.java")
	if err := os.WriteFile(source, referenceSource, 0o600); err != nil {
		return launch{}, err
	}
	javac, err := exec.LookPath(filepath.Join(filepath.Dir(in.java), "javac"))
	if err != nil {
		return launch{}, fmt.Errorf("%w: it needs a JDK: %w", ErrNotInstalled, err)
	}
	if out, err := exec.CommandContext(ctx, javac, "-proc:none", "-cp", classPath, "-d", classes, source).CombinedOutput(); err != nil {
		return launch{}, fmt.Errorf("javac: %w\n%s", err, out)
	}

	settings := filepath.Join(in.dir, "catalog.properties")
	args := []string{
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		// It would print a stack trace for each transaction whose manifest lists are made up.
		"-Dorg.slf4j.simpleLogger.log.org.apache.iceberg.BaseTransaction=error",
		"-cp", classes + string(os.PathListSeparator) + classPath,
		"Reference", strconv.Itoa(in.port), settings,
	}
	return launch{args: args, storage: "disk"}, writeProperties(settings, map[string]string{
		"uri":                 in.jdbcURL,
		"clients":             strconv.Itoa(poolSize),
		"jdbc.schema-version": "V1",
		"warehouse":           filepath.Join(in.dir, "warehouse"),
		// Hadoop's FileIO, the default, would also write a checksum file and run chmod for each file.
		"io-impl": "org.apache.iceberg.TestTables$LocalFileIO",
	})
}
