package formats

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"fnmflow/artifacts/importer/array"
)

func (s Source) readZip(files *array.Files, data *io.SectionReader) (*array.Array, error) {
	archive, err := zip.NewReader(data, data.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil, array.ErrCutOff // the directory is at the end
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == "xl/workbook.xml" }) {
		return s.readWorkbook(files, data, archive)
	}
	found, err := zipEntries(files, data, archive)
	if err != nil {
		return nil, err
	}
	return found.open(s)
}

// zipEntries lists a PyTorch file or an npz file.
func zipEntries(files *array.Files, data *io.SectionReader, archive *zip.Reader) (entries, error) {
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
	if member.Method != zip.Store {
		return files.Spool(func(w io.Writer) error { return unzipTo(w, member) })
	}
	if err := unzipTo(io.Discard, member); err != nil {
		return nil, err
	}
	offset, err := member.DataOffset()
	return io.NewSectionReader(data, offset, int64(member.UncompressedSize64)), err
}

func unzipTo(w io.Writer, member *zip.File) error {
	stream, err := member.Open()
	if err != nil {
		return damaged(err)
	}
	defer stream.Close()
	_, err = io.Copy(w, stream)
	return damaged(err)
}
