module fnmflow/internal/compute/_asm

go 1.26.0

require (
	github.com/mmcloughlin/avo v0.6.0
	golang.org/x/mod v0.41.0 // indirect
	golang.org/x/sync v0.24.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.51.0 // indirect
)

require fnmflow v0.0.0

replace fnmflow => ../../..
