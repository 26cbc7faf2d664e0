// Package upgrade runs this tree's binary with older ones, built from the commits in releases.txt.
//
// One story of reads and writes is told with an old client, with an old server, across restarts,
// and with both releases on one database. Two altered builds of this tree show that the last catches
// a field with a second meaning, and that a real step in the stored format shuts an old node out.
package upgrade
