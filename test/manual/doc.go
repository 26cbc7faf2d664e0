// Package manual holds the README and docs/ to the product.
//
// Invariant: each shell and Python block is run here, or is listed in pages_test.go with the
// test that runs it or the reason that none can. Whether it is run or not, each tarn command
// that a page shows is one that the program accepts.
package manual
