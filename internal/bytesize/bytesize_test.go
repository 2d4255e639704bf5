package bytesize

import "testing"

func TestSizesAreReadAndWritten(t *testing.T) {
	for _, c := range []struct {
		text    string
		bytes   Size
		written string
	}{
		{"500M", 500 << 20, "500M"},
		{"16GB", 16 << 30, "16G"},
		{"1T", 1 << 40, "1T"},
		{"2048T", 1 << 51, "2048T"},
		{"1.5 GiB", 3 << 29, "1536M"},
		{"1025k", 1025 << 10, "2M"},
	} {
		got, err := Parse(c.text)
		if err != nil || got != c.bytes || got.String() != c.written {
			t.Errorf("%s is %d bytes, written as %v (%v); want %d and %s", c.text, got, got, err, c.bytes, c.written)
		}
	}
	for _, text := range []string{"", "512", "0M", "-1G", "1e3M", "1,5G", "8X", "9999999T", "1G; rm"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}
