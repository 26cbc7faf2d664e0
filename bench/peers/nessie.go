package peers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tarncatalog/tarn/test/s3test"
)

// nessie is Nessie's server with its Iceberg REST API, on the JDBC2 store. It accepts only object
// stores as warehouses, so its files go to MinIO, which writes them with O_DSYNC.
//
// It serves only a table's current snapshot, however many were added, so its loads and commits do
// not grow with a table's history. It refuses remove-snapshots, and sends no ETag.
//
// Its object cache is on, as by default. Its optional cache of branch heads stays off: with that,
// concurrent writers get a 409 for a requirement that their last acknowledged commit has met.
var nessie = Peer{
	Name: "Nessie", Flushes: true,
	jars: "peer-nessie", mainJar: "nessie-quarkus", oldestJava: 21, prepare: prepareNessie,
}

func prepareNessie(_ context.Context, in setup) (launch, error) {
	s3, err := s3test.Start()
	if errors.Is(err, s3test.ErrMissing) {
		err = fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	if err != nil {
		return launch{}, err
	}
	bucket := "nessie-" + strings.ToLower(rand.Text())
	if err := s3.MakeBucket(bucket); err != nil {
		return launch{}, err
	}

	const s3Options = "nessie.catalog.service.s3.default-options."
	l := launch{args: []string{"-jar", in.jar}, path: "/iceberg", storage: "S3"}
	// Quarkus looks for this file in its working directory.
	return l, writeProperties(filepath.Join(in.dir, "config", "application.properties"), map[string]string{
		"quarkus.http.host":       "127.0.0.1",
		"quarkus.http.port":       strconv.Itoa(in.port),
		"quarkus.management.host": "127.0.0.1",
		"quarkus.management.port": "0",

		"quarkus.log.level":               "WARN",
		"quarkus.http.access-log.enabled": "false",
		"quarkus.otel.sdk.disabled":       "true",

		"nessie.version.store.type":                    "JDBC2",
		"nessie.version.store.persist.jdbc.datasource": "postgresql",
		"quarkus.datasource.postgresql.jdbc.url":       in.jdbcURL,
		"quarkus.datasource.postgresql.jdbc.max-size":  strconv.Itoa(poolSize),

		"nessie.catalog.default-warehouse":             "warehouse",
		"nessie.catalog.warehouses.warehouse.location": "s3://" + bucket + "/",

		s3Options + "endpoint":          s3.Endpoint,
		s3Options + "path-style-access": "true",
		s3Options + "region":            s3test.Region,
		s3Options + "access-key":        "urn:nessie-secret:quarkus:minio",
		"minio.name":                    s3.Keys.AccessKeyID,
		"minio.secret":                  s3.Keys.SecretAccessKey,
	})
}
