package formats

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"

	"fnmflow/artifacts/importer/array"
)

// zipEntries lists a PyTorch file or an npz file.
func zipEntries(files *array.Files, data *io.SectionReader) (entries, error) {
	archive, err := zip.NewReader(data, data.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, array.ErrCutOff // the directory is at the end
	}
	if err != nil {
		return nil, err
	}
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		members[member.Name] = member
	}
	unzip := func(name string) (*io.SectionReader, error) {
		if members[name] == nil {
			return nil, fmt.Errorf("is damaged: %q is missing from it", name)
		}
		return unzipMember(files, data, members[name])
	}
	found := entries{}
	for _, member := range archive.File {
		if folder, ok := strings.CutSuffix(member.Name, "/data.pkl"); ok {
			return torchEntries(func(name string) (*io.SectionReader, error) { return unzip(folder + "/" + name) },
				members[folder+"/byteorder"] != nil)
		}
		if member.Name == "xl/workbook.xml" {
			return nil, errors.New("is an Excel workbook; save the sheet as CSV")
		}
		if key, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			found[key] = func() (*array.Array, error) {
				content, err := unzip(member.Name)
				if err != nil {
					return nil, err
				}
				return readNpy(content)
			}
		}
	}
	if len(found) == 0 {
		return nil, unknownArchive(archive)
	}
	return found, nil
}

// unzipMember checks a member's checksum and returns its content, in place if it is not compressed.
func unzipMember(files *array.Files, data *io.SectionReader, member *zip.File) (*io.SectionReader, error) {
	stream, err := member.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer stream.Close()
	copyTo := func(w io.Writer) error {
		_, err := io.Copy(w, stream)
		return damaged(err)
	}
	if member.Method != zip.Store {
		return files.Spool(copyTo)
	}
	if err := copyTo(io.Discard); err != nil {
		return nil, err
	}
	offset, err := member.DataOffset()
	return io.NewSectionReader(data, offset, int64(member.UncompressedSize64)), err
}
