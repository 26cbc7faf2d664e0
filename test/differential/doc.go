// Package differential compares the metadata engine with Iceberg's Java library.
// Its tests need a JDK and Maven, and run with
//
//	go test -tags differential ./test/differential/ [-seed N] [-rounds N]
package differential
