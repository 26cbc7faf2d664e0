// Package crash tests, on real tarn processes under Linux, that an answer stays
// true through kill -9, SIGTERM and a full disk, and that it follows the flushes.
//
// The tests need strace, and unshare, nsenter and mount from util-linux. Without
// them they skip, unless CI is set: then they fail. The flag -seed picks another
// workload.
package crash
