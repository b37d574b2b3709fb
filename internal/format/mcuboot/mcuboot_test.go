package mcuboot

import (
	"archive/zip"
	"bytes"
	"crypto/sha512"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// written is an image laid out byte by byte from MCUboot's design document: a header of 32 bytes for version 1.2.772+5,
// a program of 4, and then its SHA-256 as sha256sum gives it, and a signature.
const written = "3db8f396 00000000 2000 0000 04000000 00000000 01020403 05000000 00000000" + "deadbeef" +
	"0769 2e00" + "1000 2000" + writtenHash + "2200 0200 abcd"

const writtenHash = "26984d4589b066a26055cb5884e1422ecfef1ad2fa1a3a99bf8431931429720a"

func fromHex(t testing.TB, digits string) []byte {
	data, err := ble.ParseHex(digits)
	require.NoError(t, err)
	return data
}

func TestAnImageIsRead(t *testing.T) {
	data := fromHex(t, written)
	image, err := Parse(slices.Concat(data, bytes.Repeat([]byte{0xff}, 100)))
	require.NoError(t, err)
	hash := fromHex(t, writtenHash)
	require.Equal(t, &Image{
		Bytes: data, Version: Version{1, 2, 772, 5}, Hash: hash, InstalledHash: hash, IsSigned: true,
	}, image)
	require.Equal(t, "1.2.772.5", image.Version.String())
}

func TestEveryCutAndEveryChangeToWhatIsHashedIsRefused(t *testing.T) {
	data := Sample(Version{Major: 1}, 50)
	const flagsAt = 16
	for i := range data {
		_, err := Parse(data[:i])
		require.Error(t, err, "cut at %d", i)
		for bit := range 8 {
			changed := slices.Clone(data)
			changed[i] ^= 1 << bit
			image, err := Parse(changed)
			if i == flagsAt && err == nil {
				require.True(t, image.IsEncrypted, "only the device can check that one")
			} else {
				require.Error(t, err, "byte %d, bit %d", i, bit)
			}
		}
	}
}

func TestALongerHashAndACompressedImage(t *testing.T) {
	installed := bytes.Repeat([]byte{7}, 64)
	protected := area(protectedAreaMagic, record{decompressedHashRecord, installed})
	covered, err := binary.Append(nil, binary.LittleEndian,
		header{Magic: imageMagic, HeaderSize: HeaderSize, ProtectedSize: uint16(len(protected))})
	require.NoError(t, err)
	covered = append(covered, protected...)
	hash := sha512.Sum512(covered)

	image, err := Parse(append(covered, area(plainAreaMagic, record{sha512Record, hash[:]})...))
	require.NoError(t, err)
	require.True(t, image.HasHash(hash[:]))
	require.True(t, image.HasHash(installed))
	require.False(t, image.HasHash(nil))
}

func zipOf(t testing.TB, namesAndContents ...string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for pair := range slices.Chunk(namesAndContents, 2) {
		file, err := writer.Create(pair[0])
		require.NoError(t, err)
		_, err = file.Write([]byte(pair[1]))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

var sample = string(Sample(Version{Major: 1}, 10))

func TestAManifestIsReadHoweverItWasSaved(t *testing.T) {
	for _, manifest := range []string{
		`{"format-version": 1, "files": [{"file": "net.bin", "image_index": "1"}, {"file": "app.bin", "image_index": "0"}]}`,
		"\ufeff{\r\n\"files\": [{\"file\": \"app.bin\"},\r\n{\"file\": \"net.bin\", \"image_index\": 1}]}\r\n",
	} {
		net := Sample(Version{Major: 2}, 10)
		parts, err := Open("x.zip", zipOf(t, "manifest.json", manifest, "app.bin", sample, "net.bin", string(net)))
		require.NoError(t, err)
		require.Len(t, parts, 2)
		require.Equal(
			t,
			[]any{0, []byte(sample), 1, net},
			[]any{parts[0].Number, parts[0].Bytes, parts[1].Number, parts[1].Bytes},
		)
	}
}

func TestAWrongFileIsNamed(t *testing.T) {
	listing := func(files string, more ...string) []byte {
		return zipOf(t, append([]string{"manifest.json", `{"files": [` + files + `]}`, "a", sample}, more...)...)
	}
	for message, data := range map[string][]byte{
		`"f" is not a signed MCUboot image: it is empty`: nil,
		"it is Intel HEX":                       []byte(":020000040000FA\r\n"),
		"holds more than one image":             []byte(sample + "\xff\xff" + sample),
		"it is an ELF file":                     []byte("\x7fELF\x01"),
		"lacks the header that signing adds":    make([]byte, 600),
		"is damaged: zip: not a valid zip file": listing(`{"file": "a"}`)[:100],
		"a zip with no manifest.json":           zipOf(t, "build/dfu_application.zip", ""),
		"nRF5 SDK's Secure DFU":                 zipOf(t, "manifest.json", `{"manifest": {"application": {}}}`),
		"its manifest.json cannot be read":      zipOf(t, "manifest.json", "{"),
		"lists 0 files":                         listing(""),
		`"b" cannot be read: file does not`:     listing(`{"file": "b"}`),
		`holds "b", which is damaged`:           listing(`{"file": "b"}`, "b", sample[:40]),
		"unpacks to more than":                  listing(`{"file": "b"}, {"file": "b", "image_index": "1"}`, "b", string(Sample(Version{}, 9<<20))),
		"a wrong image_index":                   listing(`{"file": "a", "image_index": "-1"}`),
		"two files for image 0":                 listing(`{"file": "a"}, {"file": "a", "slot": "1"}`),
		"more than 16 MiB":                      listing(`{"file": "b"}`, "b", string(make([]byte, MaxFileSize+1))),
	} {
		_, err := Open("f", data)
		require.ErrorContains(t, err, message)
		require.Equal(t, ble.ConfigError, ble.AsError(err).Reason)
	}
}

func TestAnAgentReadsOnlyImagesInItsFolder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"APP.BIN", "key.pem"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(sample), 0o600))
	}
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	folder := files.Confined(root, files.Names{})
	data, err := ReadFile(folder, "APP.BIN")
	require.NoError(t, err)
	require.Equal(t, sample, string(data))
	for _, name := range []string{"key.pem", "../app.bin"} {
		_, err = ReadFile(folder, name)
		require.Equal(t, ble.GuardDenied, ble.AsError(err).Reason)
	}
}

func TestVersions(t *testing.T) {
	for text, want := range map[string]string{
		"1.2.3": "1.2.3", "v1.02.3+0": "1.2.3", "1.2.3+4": "1.2.3.4", "255.0.65535.7": "255.0.65535.7",
		"1.2": "", "256.0.0": "", "1.2.3-rc1": "", "": "",
	} {
		var v Version
		if err := v.UnmarshalText([]byte(text)); want == "" {
			require.Error(t, err, text)
		} else {
			require.Equal(t, want, v.String())
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(fromHex(f, written))
	f.Add([]byte(sample))
	f.Add(zipOf(f, "manifest.json", `{"files": [{"file": "a", "slot": "1"}]}`, "a", sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		parts, err := Open("f", data)
		if err != nil {
			require.Equal(t, ble.ConfigError, ble.AsError(err).Reason)
		}
		for _, part := range parts {
			again, err := Parse(part.Bytes)
			require.NoError(t, err)
			require.Equal(t, part.Image, again)
		}
	})
}
