// Package version names the running build.
package version

import "runtime/debug"

// release is set by the linker:
//
//	go build -ldflags "-X github.com/tarncatalog/tarn/internal/version.release=v1.2.3" ./cmd/tarn
var release string

// String returns the version given to the linker, else the one that the Go
// toolchain recorded, else "devel".
func String() string {
	info, _ := debug.ReadBuildInfo()
	return describe(release, info)
}

func describe(release string, info *debug.BuildInfo) string {
	switch {
	case release != "":
		return release
	case info != nil && info.Main.Version != "" && info.Main.Version != "(devel)":
		// In a clone this holds the commit, and "+dirty" if files were edited.
		return info.Main.Version
	}
	return "devel"
}
