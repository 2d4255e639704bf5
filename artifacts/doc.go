// Package artifacts reads and writes the files that stages pass to each other: data sets (Parquet), models (Arrow
// IPC) and timing side files. It is the only package that knows Arrow. docs/reference/formats.md specifies the formats.
//
// Every write is atomic and gives the same bytes for the same content. Every read checks hashes before it decodes.
// Errors are one line that starts with the file's path.
//
// Where to start:
//   - to read a data set, [Open] and [Dataset.Scan]; to write one, [Create];
//   - for meshes, [OpenWithMeshes] and [Dataset.ReadMesh];
//   - for models, [ReadModel] and [WriteModel];
//   - for a job in parts, [Shard] and [MergeShards].
package artifacts
